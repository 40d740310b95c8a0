//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
)

// triaged is the part of triage's JSON that the tests look at.
type triaged struct {
	Caches []struct {
		Path     string   `json:"path"`
		Findings []string `json:"findings"`
		Pending  int      `json:"pending"`
		Check    string   `json:"check"`
	} `json:"caches"`
	Unreadable []struct {
		Path string `json:"path"`
	} `json:"unreadable"`
}

func (u *user) triage(args ...string) (result triaged) {
	u.Helper()
	u.ok(json.Unmarshal([]byte(u.run(3, append([]string{"triage", "--json"}, args...)...).out), &result))
	return result
}

func TestTriageAgreesWithTheCheckThatItSuggests(t *testing.T) {
	u := newUser(t)
	caches := u.triage(must(filepath.Abs(recorded)), simAt).Caches
	if len(caches) < 30 {
		t.Fatalf("found only %d caches", len(caches))
	}
	for _, cache := range caches {
		var checked struct {
			Findings []struct {
				ID       string `json:"id"`
				Severity string `json:"severity"`
			} `json:"findings"`
			Pending int `json:"pending"`
		}
		u.ok(json.Unmarshal([]byte(u.shell(cache.Check+" --json").out), &checked))
		var want []string
		for _, finding := range checked.Findings {
			if finding.Severity != "info" && !slices.Contains(want, finding.ID) {
				want = append(want, finding.ID)
			}
		}
		if !slices.Equal(cache.Findings, want) || cache.Pending != checked.Pending {
			t.Errorf("triage has %+v, and check has %+v", cache, checked)
		}
	}
}

func TestTriageMissesNothingInAZip(t *testing.T) {
	u := newUser(t)
	folder := u.copyOf("../fixtures/lost-edit")
	dump := must(os.ReadFile(lostEditDump))
	const dumps = 120
	for i := range dumps {
		u.ok(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".json")), dump, 0o600))
	}
	u.ok(os.WriteFile(filepath.Join(folder, "inner.zip"), []byte("PK\x03\x04"), 0o600))
	zipped := u.zipOf(folder, func(name string) string { return name })
	result := u.triage(zipped)
	if len(result.Caches) != dumps+1 || len(result.Unreadable) != 1 {
		t.Errorf("got %d caches, and %+v", len(result.Caches), result.Unreadable)
	}
	u.run(3, "triage", zipped).says("inner.zip", "cut short")
	for _, cache := range []int{0, dumps} { // a dump and the profile
		u.shell(result.Caches[cache].Check).says("outbox-id-order")
	}
}

func TestNoFileStopsTriage(t *testing.T) {
	u := newUser(t)
	folder := u.TempDir()
	at := func(name string) string { return filepath.Join(folder, name) }
	zipped := must(os.ReadFile(u.zipOf("../fixtures/lost-edit", func(name string) string { return name })))
	u.ok(os.WriteFile(at("good\x1b[2J.zip"), zipped, 0o600))
	u.ok(os.WriteFile(at("half.zip"), zipped[:len(zipped)/2], 0o600))
	u.ok(os.WriteFile(at("empty.json"), nil, 0o600))
	u.ok(syscall.Mkfifo(at("pipe"), 0o600))
	u.ok(os.Symlink("nowhere", at("dangling")))
	u.ok(os.Symlink(".", at("loop")))

	result := u.triage(folder)
	var unreadable []string
	for _, file := range result.Unreadable {
		unreadable = append(unreadable, filepath.Base(file.Path))
	}
	if got := strings.Join(unreadable, " "); got != "dangling empty.json half.zip pipe" {
		t.Errorf("the unreadable files are %s", got)
	}
	if len(result.Caches) != 1 || result.Caches[0].Path != at("good\x1b[2J.zip") {
		t.Errorf("the caches are %+v", result.Caches)
	}
	u.run(3, "triage", folder).omits("\x1b")
}
