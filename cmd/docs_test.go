//go:build unix

package cmd_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"recached/internal/files"
	"recached/internal/testtools/sim"
)

var update = flag.Bool("update", false, "rewrite the output in the docs' console blocks")

// TestTheDocsShowRealOutput runs each console block on a terminal of 80 columns, in a copy of the fixtures.
func TestTheDocsShowRealOutput(t *testing.T) {
	block, ran := regexp.MustCompile("(?s)```console\n.*?```"), 0
	for _, page := range append(must(filepath.Glob("../docs/*.md")), "../README.md") {
		u := newUser(t)
		u.env = []string{"NO_COLOR=1", "PROGRAM=" + must(os.Executable())}
		for _, name := range []string{"lost-edit", "lost-edit.json", "holdsend"} {
			u.ok(files.Copy("../fixtures/"+name, filepath.Join(u.home, "fixtures", name)))
		}
		text := string(must(os.ReadFile(page)))
		current := block.ReplaceAllStringFunc(text, func(old string) string {
			fresh := "```console\n"
			for line := range strings.Lines(old) {
				if typed, isCommand := strings.CutPrefix(line, "$ "); isCommand {
					command := exec.Command("bash", "-c", `recached() { "$PROGRAM" "$@"; }; `+typed)
					command.Env, command.Dir = u.environment(), u.home
					_, screen := u.attach(command, 80).end()
					fresh += line + strings.ReplaceAll(screen, files.Resolve(u.home), "~")
					ran++
				}
			}
			return fresh + "```"
		})
		if *update {
			u.ok(os.WriteFile(page, []byte(current), 0o600))
		} else if current != text {
			t.Errorf("%s is stale; run `go test ./cmd -run TheDocs -update`", page)
		}
	}
	if ran == 0 {
		t.Error("no command was run")
	}
}

func TestTheDocsHaveEveryFinding(t *testing.T) {
	docs := string(must(os.ReadFile("../docs/findings.md"))) + string(must(os.ReadFile("../docs/holdsend.md")))
	var ids []string
	for _, hazard := range sim.Hazards() {
		ids = append(ids, strings.Fields(hazard.Finding)[0])
	}
	for _, path := range append(must(filepath.Glob("../inspect/find_*.go")), "../inspect/holdsend/check.go") {
		for _, match := range regexp.MustCompile(`(?:ID:|const id\b.*?=) "([a-z-]+)"`).FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			ids = append(ids, match[1])
		}
	}
	for _, id := range ids {
		if !strings.Contains(docs, "| `"+id+"` |") {
			t.Errorf("the docs have no entry for %s", id)
		}
	}
}
