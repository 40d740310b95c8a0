//go:build unix

package cmd_test

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"recached/cmd"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/files"
)

// docPages returns the paths of the README and of every page under docs/.
func docPages() []string {
	pages := []string{"../README.md"}
	err := filepath.WalkDir("../docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	})
	return must(pages, err)
}

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	shellBlock   = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell)\n(.*?)^ *```$")
)

// TestTheDocsShowRealOutput runs each console block on a terminal of 80 columns.
// The blocks of one page run in order, in one copy of the fixtures.
func TestTheDocsShowRealOutput(t *testing.T) {
	blocks := 0
	for _, page := range docPages() {
		written := must(os.ReadFile(page))
		found := len(consoleBlock.FindAll(written, -1))
		blocks += found
		if found != strings.Count(string(written), "```console") {
			t.Errorf("%s has a console block that is indented or not closed, so it cannot be checked", page)
		}
		if found == 0 {
			continue
		}
		u := newUser(t)
		u.env = []string{"NO_COLOR=1"}
		u.ok(files.Copy("../fixtures", filepath.Join(u.home, "fixtures")))
		// The examples' server has run what the real one had in the incident that the walk-through shows.
		server := u.serverOf(readIncident("reconnected"))
		printed := consoleBlock.ReplaceAllFunc(written, func(block []byte) []byte {
			const shownURL = "ws://localhost:6380"
			block = u.runConsoleBlock(bytes.ReplaceAll(block, []byte(shownURL), []byte(server.URL)))
			return bytes.ReplaceAll(block, []byte(server.URL), []byte(shownURL))
		})
		difference := diff.Diff(page, written, "printed", printed)
		switch {
		case len(difference) == 0:
		case *update:
			u.ok(os.WriteFile(page, printed, 0o600))
		default:
			t.Errorf("the output differs; if the new output is right, run the test with -update\n%s", difference)
		}
	}
	if blocks == 0 {
		t.Error("the docs have no console block")
	}
}

// runConsoleBlock runs each line that starts with "$ ", and returns the block with what those lines print.
func (u *user) runConsoleBlock(block []byte) []byte {
	printed := []byte("```console\n")
	for line := range strings.Lines(string(block)) {
		typed, isCommand := strings.CutPrefix(line, "$ ")
		if !isCommand {
			continue
		}
		// An example may show a refusal or a finding. Exit code 1 would mean that the example is broken.
		r := u.startOnTerminal(u.shellCommand(typed), 80).end().exits(0, 2, 3, 4)
		printed = append(printed, line+strings.ReplaceAll(r.out, files.Resolve(u.home), "~")...)
	}
	return append(printed, "```"...)
}

func TestTheDocsAndTheHelpUseOnlyRealCommandsAndFlags(t *testing.T) {
	examples := map[string]string{}
	for _, page := range docPages() {
		text := string(must(os.ReadFile(page)))
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			examples[page] += block[1]
		}
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			for _, typed := range regexp.MustCompile(`(?m)^\$ .*\n`).FindAllString(block[1], -1) {
				examples[page] += typed
			}
		}
	}
	root := cmd.Root()
	for _, command := range append(root.Commands(), root) {
		examples["the help of "+command.CommandPath()] = command.Example
	}

	checked := 0
	for where, text := range examples {
		for _, args := range recachedCommandsIn(text) {
			checked++
			if err := parseCommandLine(args); err != nil {
				t.Errorf("%s: recached %s: %v", where, strings.Join(args, " "), err)
			}
		}
	}
	if checked < len(root.Commands())/2 {
		t.Errorf("only %d commands were found", checked)
	}
}

// recachedCall matches a call of recached in shell code. Its group is the arguments, up to a pipe or the like.
var recachedCall = regexp.MustCompile(`(?m)(?:^[ $]*|[|;&(] *|\b[A-Z_]+=\S* +)(?:recached|go run \.) ` +
	`((?:'[^'\n]*'|"[^"\n]*"|[^'"\n|;&<>#)])*)`)

// recachedCommandsIn returns the arguments of each call of recached in some shell code. It runs none of the code.
func recachedCommandsIn(code string) (commands [][]string) {
	word := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	unquote := strings.NewReplacer(`'`, "", `"`, "")
	for _, call := range recachedCall.FindAllStringSubmatch(strings.ReplaceAll(code, "\\\n", " "), -1) {
		var args []string
		for _, arg := range word.FindAllString(call[1], -1) {
			args = append(args, unquote.Replace(arg))
		}
		commands = append(commands, args)
	}
	return commands
}

// parseCommandLine has cobra read a command line, with each command's work taken out.
func parseCommandLine(args []string) error {
	root := cmd.Root()
	for _, command := range root.Commands() {
		if command.Runnable() {
			command.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	if len(args) > 1 && args[0] == "help" {
		args = []string{args[1], "--help"} // "help" itself accepts a topic that does not exist.
	}
	root.SetArgs(args)
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	return root.Execute()
}

func TestTheDocsCheckNoticesAWrongExample(t *testing.T) {
	for code, wantValid := range map[string]bool{
		`  recached inspect --key 'a|b' dump.json > out.txt  # --nonsense`: true,
		"recached check \\\n  --nonsense":                                  false,
		"cat dump.json | recached insect -":                                false,
		"$ TMPDIR=/big recached compact --at yesterday":                    false,
		"go run . help nonsense":                                           false,
	} {
		commands := recachedCommandsIn(code)
		if len(commands) != 1 {
			t.Fatalf("%q: found the commands %q", code, commands)
		}
		err := parseCommandLine(commands[0])
		if (err == nil) != wantValid {
			t.Errorf("%q: got the error %v", code, err)
		}
	}
}

func TestTheDocsHaveEveryFinding(t *testing.T) {
	page := string(must(os.ReadFile("../docs/findings.md")))
	for _, definition := range slices.Concat(inspect.Definitions(), holdsend.Definitions()) {
		if !strings.Contains(page, definition.ID) {
			t.Errorf("docs/findings.md has no entry for %s; run `go run ./man`", definition.ID)
		}
	}
}
