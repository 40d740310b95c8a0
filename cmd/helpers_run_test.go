package cmd_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"recached/cmd"
	"recached/idbdump"
)

var update = flag.Bool("update", false, "rewrite the output shown in the transcripts and the docs")

// Environment variables that the test binary reads.
const (
	// actAsRecached makes it act as recached, so that every test runs a real process.
	actAsRecached = "RECACHED_TEST_AS_PROGRAM"
	// stopTheClock makes that process take recordedTime for the present, so that its output is the same every day.
	stopTheClock = "RECACHED_TEST_STOP_THE_CLOCK"
)

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(actAsRecached) == "":
		os.Exit(m.Run())
	case os.Getenv(stopTheClock) == "":
		os.Exit(cmd.Supervise())
	}
	env := cmd.Environment{
		Stdin:  os.Stdin,
		Stdout: os.Stdout,
		Stderr: os.Stderr,
		Getenv: os.Getenv,
		Now:    func() time.Time { return recordedTime },
	}
	os.Exit(cmd.Run(context.Background(), env, os.Args[1:]...))
}

// programVariables are the environment variables that the test binary needs in order to act as recached.
func programVariables() []string {
	return []string{
		actAsRecached + "=1",
		"PROGRAM=" + must(os.Executable()),
		// Under -race, each process would otherwise sleep for a second before it exits.
		"GORACE=atexit_sleep_ms=0",
	}
}

// defineRecached goes before a bash command line, and makes the word recached run the test binary.
const defineRecached = `recached() { "$PROGRAM" "$@"; }; `

// A user runs recached with a home folder and a temporary folder that no other test shares.
type user struct {
	*testing.T
	home, temp string
	// env holds extra environment variables, as NAME=value.
	env   []string
	stdin io.Reader
	// mayLeaveTempFiles is set after recached was killed. Its temporary files stay until the next confirmed change.
	mayLeaveTempFiles bool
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

// ok ends the test if there is an error.
func (u *user) ok(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// waitUntil polls a condition, and ends the test if it is still false after a minute.
func (u *user) waitUntil(what string, condition func() bool) {
	u.Helper()
	giveUpAt := time.Now().Add(time.Minute)
	for !condition() {
		if time.Now().After(giveUpAt) {
			u.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (u *user) environment() []string {
	folders := []string{"HOME=" + u.home, "TMPDIR=" + u.temp, "XDG_STATE_HOME=", "XDG_CONFIG_HOME=",
		"XDG_DATA_HOME=", "CHROME_CONFIG_HOME=", "CHROME_USER_DATA_DIR="}
	return slices.Concat(os.Environ(), programVariables(), folders, u.env)
}

// command returns a recached process that has not been started.
func (u *user) command(args ...string) *exec.Cmd {
	command := exec.Command(must(os.Executable()), args...)
	command.Env = u.environment()
	command.Stdin = u.stdin
	return command
}

// shellCommand returns a bash process for a command line, which has not been started.
func (u *user) shellCommand(line string) *exec.Cmd {
	command := exec.Command("bash", "-c", defineRecached+line)
	command.Env = u.environment()
	command.Dir = u.home
	return command
}

// run runs recached, and ends the test unless it exits with that code.
func (u *user) run(code int, args ...string) result {
	u.Helper()
	return u.try(args...).exits(code)
}

// try runs recached, and accepts any exit code.
func (u *user) try(args ...string) result {
	u.Helper()
	return u.runProcess(u.command(args...))
}

// shell runs a command line in bash, as a user does with one that recached suggested.
func (u *user) shell(line string) result {
	u.Helper()
	return u.runProcess(u.shellCommand(line))
}

// runProcess runs a process to its end, and checks that it neither crashed nor left temporary files.
func (u *user) runProcess(command *exec.Cmd) result {
	u.Helper()
	r := u.inBackground(command)()
	u.leftNoTempFiles()
	return r
}

// inBackground starts a process, and returns the function that waits for its result.
func (u *user) inBackground(command *exec.Cmd) (wait func() result) {
	u.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	u.ok(command.Start())
	return func() result {
		u.Helper()
		_ = command.Wait() // The exit code says how it ended.
		u.ok(crashIn(stderr.String()))
		return result{
			user: u,
			args: command.Args[1:],
			code: command.ProcessState.ExitCode(),
			out:  stdout.String(),
			err:  stderr.String(),
		}
	}
}

// crashIn returns an error if a process's standard error shows a panic or a data race.
func crashIn(stderr string) error {
	for _, sign := range []string{"goroutine ", "internal error", "DATA RACE"} {
		if strings.Contains(stderr, sign) {
			return errors.New("recached crashed: " + stderr)
		}
	}
	return nil
}

// tempFilesIn returns an error if a temporary folder is not empty.
func tempFilesIn(folder string) error {
	left := must(os.ReadDir(folder))
	if len(left) > 0 {
		return fmt.Errorf("temporary files were left: %v", left)
	}
	return nil
}

func (u *user) leftNoTempFiles() {
	u.Helper()
	if !u.mayLeaveTempFiles {
		u.ok(tempFilesIn(u.temp))
	}
}

// A result is the exit code, standard output and standard error of a process that has ended.
type result struct {
	*user
	args     []string
	code     int
	out, err string
}

// exits ends the test unless the exit code is one of these.
func (r result) exits(codes ...int) result {
	r.Helper()
	if !slices.Contains(codes, r.code) {
		r.Fatalf("%.200q exited with %d, want %v\n%.2000s%.2000s", r.args, r.code, codes, r.out, r.err)
	}
	return r
}

// says checks that each text was printed, on either stream.
func (r result) says(texts ...string) result {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(r.out+r.err, text) {
			r.Errorf("the output lacks %q:\n%.3000s%.3000s", text, r.out, r.err)
		}
	}
	return r
}

// omits checks that none of the texts was printed, on either stream.
func (r result) omits(texts ...string) result {
	r.Helper()
	for _, text := range texts {
		if strings.Contains(r.out+r.err, text) {
			r.Errorf("the output has %q:\n%.3000s%.3000s", text, r.out, r.err)
		}
	}
	return r
}

// suggested returns the last command line in the output that starts with those words.
func (r result) suggested(start string) string {
	r.Helper()
	output := r.out + r.err
	at := strings.LastIndex(output, start)
	if at < 0 {
		r.Fatalf("the output does not suggest %q:\n%s", start, output)
	}
	line, _, _ := strings.Cut(output[at:], "\n")
	return line
}

// decode parses the standard output as JSON.
func decode[T any](r result) (value T) {
	r.Helper()
	r.ok(json.Unmarshal([]byte(r.out), &value))
	return value
}

// export returns the rows of a source as recached reads them.
func (u *user) export(args ...string) *idbdump.Database {
	u.Helper()
	r := u.run(0, append([]string{"export"}, args...)...)
	return must(idbdump.Read(strings.NewReader(r.out)))
}

// A checkReport is the JSON that check prints.
type checkReport struct {
	Findings []struct {
		ID       string `json:"id"`
		Severity string `json:"severity"`
		Fix      string `json:"fix"`
	} `json:"findings"`
}

// problems returns the ids of the errors and warnings, and the exit code that check owes for them.
func (report checkReport) problems() (ids []string, exitCode int) {
	for _, finding := range report.Findings {
		if finding.Severity != "info" {
			ids = append(ids, finding.ID)
			exitCode = 3
		}
	}
	return ids, exitCode
}

// findings runs check, and returns the ids of the errors and warnings.
func (u *user) findings(args ...string) []string {
	u.Helper()
	r := u.try(append([]string{"check", "--json"}, args...)...)
	ids, exitCode := decode[checkReport](r).problems()
	r.exits(exitCode)
	return ids
}

// A changeReport is the JSON that a command prints after it has changed a cache.
type changeReport struct {
	Changed bool   `json:"changed"`
	Backup  string `json:"backup"`
	Kept    string `json:"kept"`
	Undo    string `json:"undo"`
}

// changedJSON is in the JSON of a command that did change a cache.
const changedJSON = `"changed":true`

// change runs a command with --yes, and checks that it changed the cache.
func (u *user) change(args ...string) changeReport {
	u.Helper()
	r := u.run(0, slices.Concat(args, []string{"--yes", "--json"})...)
	return decode[changeReport](r.says(changedJSON))
}

// changesNothing runs a command with --yes, and checks that it found nothing to do and saved no backup.
func (u *user) changesNothing(args ...string) {
	u.Helper()
	r := u.run(0, slices.Concat(args, []string{"--yes", "--json"})...)
	report := decode[changeReport](r)
	if report.Changed || report.Backup != "" {
		u.Errorf("%q changed something: %s", args, r.out)
	}
}

// runSuggested runs a command line that recached printed, with --yes, and checks that it changed the cache.
func (u *user) runSuggested(line string) changeReport {
	u.Helper()
	return decode[changeReport](u.shell(line + " --yes --json").exits(0).says(changedJSON))
}
