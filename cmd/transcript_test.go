//go:build unix

package cmd_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"recached/cmd"
	"recached/internal/files"
	"recached/internal/testtools/standin"
)

// TestScript runs the transcripts in testdata/script. In a transcript, a command is followed by all that it prints:
//
//	exits 2 recached clear dump.json
//	  #| a line of standard output
//	  #! a line of standard error
//	says --yes
//
// The -update flag rewrites the lines of output and nothing else, so exit codes and checks such as "says" still hold.
// The present time is always recordedTime. docs/development.md lists the commands that a transcript can use.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                "testdata/script",
		RequireUniqueNames: true,
		Setup:              startTranscript,
		Cmds:               transcriptCommands(),
	})
}

func TestEveryCommandHasAScript(t *testing.T) {
	for _, command := range cmd.Root().Commands() {
		if command.Runnable() && !files.Exists("testdata/script/"+command.Name()+".txtar") {
			t.Errorf("testdata/script has no %s.txtar", command.Name())
		}
	}
}

// The prefixes of the lines of output in a transcript. To testscript, such a line is a comment.
const (
	stdoutPrefix = "  #|"
	stderrPrefix = "  #!"
)

// A transcript is the state of one running file of testdata/script.
type transcript struct {
	*testscript.TestScript
	// outputs holds what each command printed that is not marked "quietly", in order, with the prefixes.
	outputs []string
	// fingerprints holds the fingerprint of each path that was given to "watch".
	fingerprints map[string]string
	// standIn is nil until the transcript starts a server.
	standIn *standin.Server
}

// transcriptKey is the key of the *transcript among testscript's values.
type transcriptKey struct{}

func startTranscript(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, programVariables()...)
	env.Setenv("HOME", home)
	env.Setenv("RECORDED", files.Absolute(recorded))
	env.Setenv(stopTheClock, "1")
	env.Setenv("SIM_AT", simAt)
	env.Setenv("IN_AN_HOUR", fmt.Sprint(recordedTime.Add(time.Hour).UnixMilli()))
	env.Setenv("APP_LEVELDB", appLevelDB)
	env.Setenv("APP_BLOBS", appBlobs)
	env.Setenv("APP_SQLITE", appSQLite)
	env.Setenv("LOCALHOST_LEVELDB", localhostLevelDB)
	env.Setenv("FIREFOX_SQLITE", firefoxSQLite)

	script := &transcript{fingerprints: map[string]string{}}
	env.Values[transcriptKey{}] = script
	name := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
	env.Defer(func() {
		if err := script.compareOutputs("testdata/script/" + name + ".txtar"); err != nil {
			env.T().(testing.TB).Error(err)
		}
	})
	return os.Mkdir(home, 0o700)
}

// showsOutput matches a line of a transcript that is followed by its output.
var showsOutput = regexp.MustCompile(`^(exits \d+ )?(recached|shell)\s`)

// compareOutputs compares the output in a transcript's file with what was printed. Under -update, it rewrites the file.
func (s *transcript) compareOutputs(path string) error {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return err
	}
	old := archive.Comment
	archive.Comment = []byte(withOutputs(string(old), s.outputs))
	difference := diff.Diff(path, old, "printed", archive.Comment)
	switch {
	case len(difference) == 0:
		return nil
	case *update:
		return os.WriteFile(path, txtar.Format(archive), 0o600)
	}
	return fmt.Errorf("the output differs; if the new output is right, run the test with -update\n%s", difference)
}

// withOutputs returns a script in which each command is followed by its new output.
// If the script ended early, the commands that did not run keep the output that they have.
func withOutputs(script string, outputs []string) string {
	var updated strings.Builder
	replacing := true
	for line := range strings.Lines(script) {
		isOutput := strings.HasPrefix(line, stdoutPrefix) || strings.HasPrefix(line, stderrPrefix)
		if isOutput && replacing {
			continue
		}
		updated.WriteString(line)
		if showsOutput.MatchString(line) {
			replacing = len(outputs) > 0
			if replacing {
				updated.WriteString(outputs[0])
				outputs = outputs[1:]
			}
		}
	}
	return updated.String()
}

// runLine carries out a line of the form "[quietly] [exits CODE] recached ARGS...", or one with "shell LINE".
func (s *transcript) runLine(words []string) {
	quietly := words[0] == "quietly"
	if quietly {
		words = words[1:]
	}
	wantCode := 0
	if words[0] == "exits" {
		wantCode = s.number(words[1])
		words = words[2:]
	}
	var code int
	switch words[0] {
	case "recached":
		code = s.runRecached(words[1:]...)
	case "shell":
		code = s.runProcess("bash", "-c", defineRecached+strings.Join(words[1:], " "))
	default:
		s.Fatalf("expected recached or shell, and found %s", words[0])
	}
	if !quietly {
		output := prefixLines(stdoutPrefix, s.ReadFile("stdout")) + prefixLines(stderrPrefix, s.ReadFile("stderr"))
		s.outputs = append(s.outputs, s.withPlaceholders(output))
	}
	if code != wantCode {
		s.Fatalf("the exit code is %d, want %d", code, wantCode)
	}
}

func (s *transcript) runRecached(args ...string) (exitCode int) {
	return s.runProcess(s.Getenv("PROGRAM"), args...)
}

// runProcess runs a program to its end, and checks that it neither crashed nor left temporary files.
func (s *transcript) runProcess(program string, args ...string) (exitCode int) {
	err := s.Exec(program, args...)
	s.Check(crashIn(s.ReadFile("stderr")))
	s.Check(tempFilesIn(s.Getenv("TMPDIR")))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	s.Check(err)
	return 0
}

func prefixLines(prefix, text string) string {
	var prefixed strings.Builder
	for line := range strings.Lines(text) {
		prefixed.WriteString(prefix)
		if line != "\n" {
			prefixed.WriteString(" " + strings.TrimSuffix(line, "\n"))
		}
		prefixed.WriteString("\n")
	}
	return prefixed.String()
}

var (
	backupName   = regexp.MustCompile(`(\d{8}T\d{6}Z-\S+?)-[0-9a-zA-Z]+\.json`)
	loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// withPlaceholders replaces what differs from run to run: folders, ports and the random part of a backup's name.
func (s *transcript) withPlaceholders(output string) string {
	for _, variable := range []string{"HOME", "WORK", "RECORDED"} {
		output = strings.ReplaceAll(output, s.Getenv(variable), "$"+variable)
	}
	output = backupName.ReplaceAllString(output, "${1}-<random>.json")
	return loopbackPort.ReplaceAllString(output, "127.0.0.1:<port>")
}

// number parses a decimal number, or a hexadecimal one that starts with 0x.
func (s *transcript) number(text string) int {
	n, err := strconv.ParseInt(text, 0, 0)
	s.Check(err)
	return int(n)
}

func TestAnUpdateRewritesOnlyTheOutputOfCommandsThatRan(t *testing.T) {
	const script = "recached list\n  #| old\nsays a\nquietly recached check\nexits 2 shell x\nrecached diff\n  #! kept\n"
	const want = "recached list\nsays a\nquietly recached check\nexits 2 shell x\n  #! new\nrecached diff\n  #! kept\n"
	got := withOutputs(script, []string{"", "  #! new\n"})
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
