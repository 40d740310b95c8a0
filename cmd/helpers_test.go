package cmd_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"recached/cmd"
	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
)

const (
	// asProgram makes the test binary act as recached, so that every test runs a real process.
	asProgram = "RECACHED_TEST_AS_PROGRAM"

	recorded = "../fixtures/recorded/"
	// recordedAt is the clock of the recorded states, and simAt that of the caches from package sim.
	recordedAt = "--at=2027-01-15T08:00:00Z"
	simAt      = "--at=2025-03-14T10:00:00Z"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cmd.Main())
	}
	os.Exit(m.Run())
}

// A user has a home and a temporary folder of their own.
type user struct {
	*testing.T
	home, temp string
	env        []string
	stdin      io.Reader
	// afterKill allows scratch files, which only a change with consent removes.
	afterKill bool
}

func newUser(t *testing.T) *user {
	t.Helper()
	return &user{T: t, home: t.TempDir(), temp: t.TempDir()}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (u *user) ok(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) environment() []string {
	return append(append(os.Environ(), asProgram+"=1", "HOME="+u.home, "TMPDIR="+u.temp, "XDG_STATE_HOME=", "XDG_CONFIG_HOME="), u.env...)
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.Command(must(os.Executable()), args...)
	command.Env, command.Stdin = u.environment(), u.stdin
	return command
}

type result struct {
	*user
	code     int
	out, err string
}

func (u *user) try(args ...string) result {
	u.Helper()
	return u.finish(u.command(args...))
}

// finish runs a command, and checks what holds for every run.
func (u *user) finish(command *exec.Cmd) result {
	u.Helper()
	var out, err bytes.Buffer
	command.Stdout, command.Stderr = &out, &err
	if failure := command.Run(); command.ProcessState == nil {
		u.Fatal(failure)
	}
	if strings.Contains(err.String(), "goroutine ") || strings.Contains(err.String(), "internal error") {
		u.Fatalf("%v crashed: %s", command.Args[1:], &err)
	}
	u.leftNoScratch()
	return result{u, command.ProcessState.ExitCode(), out.String(), err.String()}
}

func (u *user) leftNoScratch() {
	u.Helper()
	if left := must(os.ReadDir(u.temp)); len(left) > 0 && !u.afterKill {
		u.Fatalf("scratch files were left: %v", left)
	}
}

// run fails the test unless recached exits with that code.
func (u *user) run(code int, args ...string) result {
	u.Helper()
	r := u.try(args...)
	if r.code != code {
		u.Fatalf("%q exited %d, want %d\n%.2000s%.2000s", args, r.code, code, r.out, r.err)
	}
	return r
}

func (r result) says(parts ...string) result {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(r.out+r.err, part) {
			r.Errorf("the output lacks %q:\n%.3000s%.3000s", part, r.out, r.err)
		}
	}
	return r
}

func (r result) omits(parts ...string) result {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(r.out+r.err, part) {
			r.Errorf("the output has %q:\n%.3000s%.3000s", part, r.out, r.err)
		}
	}
	return r
}

func decode[T any](r result) (value T) {
	r.Helper()
	r.ok(json.Unmarshal([]byte(r.out), &value))
	return value
}

func (u *user) export(args ...string) *idbdump.Database {
	u.Helper()
	return must(idbdump.Read(strings.NewReader(u.run(0, append([]string{"export"}, args...)...).out)))
}

func readDump(path string) *idbdump.Database {
	return must(idbdump.Read(bytes.NewReader(must(os.ReadFile(path)))))
}

func (u *user) file(name string, content []byte) string {
	u.Helper()
	path := filepath.Join(u.TempDir(), name)
	u.ok(os.WriteFile(path, content, 0o600))
	return path
}

func (u *user) dump(db *idbdump.Database) string {
	u.Helper()
	var text bytes.Buffer
	u.ok(idbdump.Write(&text, db))
	return u.file("dump.json", text.Bytes())
}

func (u *user) copyOf(path string) string {
	u.Helper()
	copied := filepath.Join(u.TempDir(), filepath.Base(path))
	u.ok(files.Copy(path, copied))
	return copied
}

func (u *user) sameRows(got, want *idbdump.Database) {
	u.Helper()
	if got.Digest() == want.Digest() {
		return
	}
	for _, store := range want.Stores {
		for a, b := range idbdump.Pairs(got.Rows(store.Name), store.Rows) {
			if a == nil || b == nil || !a.Value.Equal(b.Value) {
				u.Fatalf("%s: got row %.200v, want %.200v", store.Name, a, b)
			}
		}
	}
	u.Fatalf("got version %d with %d stores, want %d with %d", got.Version, len(got.Stores), want.Version, len(want.Stores))
}

// frozen fails the test if any name, byte or time under path differs when the returned function is called.
func (u *user) frozen(path string) func() {
	fingerprint := func() string {
		var listing strings.Builder
		u.ok(filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
			if fmt.Fprintln(&listing, name); err == nil && entry.Type().IsRegular() {
				fmt.Fprintln(&listing, sha256.Sum256(must(os.ReadFile(name))), must(entry.Info()).ModTime())
			}
			return err
		}))
		return listing.String()
	}
	before := fingerprint()
	return func() {
		u.Helper()
		if fingerprint() != before {
			u.Errorf("%s was changed", path)
		}
	}
}

// installed skips the test if err says that a program is missing.
func (u *user) installed(err error) {
	u.Helper()
	rig.Require(u.T, err)
}

func (u *user) needsChromium() {
	u.Helper()
	rig.RequireChromium(u.T)
}

// A browser is a running Chromium with a profile of its own.
type browser struct {
	*rig.Chromium
	u        *user
	site     *rig.Site
	userData string
}

func (u *user) site() *rig.Site {
	rig.SkipIfShort(u.T)
	site := rig.NewSite()
	u.Cleanup(site.Close)
	return site
}

func (u *user) startBrowser(userData string, format rig.Format, flags ...string) *browser {
	u.Helper()
	site := u.site()
	chromium, err := rig.StartChromium(u.Context(), site, userData, format, flags...)
	u.installed(err)
	u.Cleanup(chromium.Kill)
	return &browser{chromium, u, site, userData}
}

// browserWith starts a browser with one tab, in which it has written a database.
func (u *user) browserWith(db *idbdump.Database, format rig.Format) (*browser, tab) {
	u.Helper()
	b := u.startBrowser(u.TempDir(), format)
	opened := b.open(db.Origin)
	opened.load(db)
	return b, opened
}

func (b *browser) open(origin string) tab {
	return tab{must(b.Open(b.u.Context(), origin, false)), b.u}
}
func (b *browser) cdp() string { return "--cdp=" + b.Port }

func (u *user) profileWith(format rig.Format, databases ...*idbdump.Database) string {
	u.Helper()
	userData := u.TempDir()
	u.installed(rig.MakeProfile(u.Context(), u.site(), userData, format, databases...))
	return userData
}

// browserReads returns a database as a real Chromium reads it from a copy of a profile.
func (u *user) browserReads(userData string, format rig.Format, origin, name string) *idbdump.Database {
	u.Helper()
	copied := u.TempDir()
	u.ok(files.Copy(filepath.Join(userData, "Default", "IndexedDB"), filepath.Join(copied, "Default", "IndexedDB")))
	b := u.startBrowser(copied, format)
	defer b.Kill()
	return b.open(origin).rows(name)
}

type tab struct {
	*rig.Page
	u *user
}

func (t tab) eval(script string) string {
	t.u.Helper()
	value, err := t.Eval(t.u.Context(), script)
	t.u.ok(err)
	return value
}

func (t tab) load(db *idbdump.Database)          { t.u.ok(t.Load(t.u.Context(), db)) }
func (t tab) rows(name string) *idbdump.Database { return must(t.Rows(t.u.Context(), name)) }
func (t tab) close()                             { t.u.ok(t.Close(context.Background())) }

func eachFormat(t *testing.T, test func(u *user, format rig.Format)) {
	for _, format := range rig.Formats {
		t.Run(string(format), func(t *testing.T) { test(newUser(t), format) })
	}
}

// findings returns the ids of the errors and warnings.
func (u *user) findings(args ...string) (ids []string) {
	u.Helper()
	r := u.try(append([]string{"check", "--json"}, args...)...)
	for _, f := range decode[struct {
		Findings []struct {
			ID       string `json:"id"`
			Severity string `json:"severity"`
		} `json:"findings"`
	}](r).Findings {
		if f.Severity != "info" {
			ids = append(ids, f.ID)
		}
	}
	if want := 3 * min(len(ids), 1); r.code != want {
		u.Errorf("check exited %d with the findings %v", r.code, ids)
	}
	return ids
}

// shell runs a command line that recached suggested.
func (u *user) shell(line string) result {
	u.Helper()
	command := exec.Command("bash", "-c", `recached() { "$PROGRAM" "$@"; }; `+line)
	command.Env, command.Dir = append(u.environment(), "PROGRAM="+must(os.Executable())), u.home
	return u.finish(command)
}

// A changeReport is the JSON of a command that changes a cache.
type changeReport struct {
	Changed  bool     `json:"changed"`
	Cautions []string `json:"cautions"`
	Backup   string   `json:"backup"`
	Kept     string   `json:"kept"`
	Undo     string   `json:"undo"`
}

func (u *user) change(args ...string) changeReport {
	u.Helper()
	return decode[changeReport](u.run(0, append(args, "--yes", "--json")...))
}

func (u *user) awaitFile(path string) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); !files.Exists(path); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("%s never appeared", path)
		}
	}
}
