//go:build unix

package cmd_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"

	"recached/internal/testtools/sim"
)

func TestTablesFitTheTerminal(t *testing.T) {
	u := newUser(t)
	u.env = []string{"NO_COLOR=1"}
	commands := [][]string{
		{"list"}, {"inspect"}, {"inspect", "--wal", "--sessions"}, {"replay"}, {"explain"}, {"explain", "--key=todo:3"},
	}
	for _, columns := range []uint16{60, 80, 160} {
		for _, command := range commands {
			r := u.onTerminal(columns, append(command, twoTabsDump, recordedAt)...).end()
			r.exits(0).says("\n").omits("\x1b")
			for line := range strings.Lines(r.out) {
				// A suggested command is never wrapped, so that it can be copied.
				isSuggestion := strings.Contains(line, "recached ") && strings.Contains(line, twoTabsDump)
				if lipgloss.Width(line) > int(columns) && !isSuggestion {
					t.Errorf("%v at %d columns printed %q", command, columns, line)
				}
			}
		}
	}
}

func TestWideCharactersStayAligned(t *testing.T) {
	u := newUser(t)
	u.env = []string{"NO_COLOR=1"}
	dump := u.dump(sim.Parse("wal 0 SET 歯医者に電話 v\nwal 1 SET abc v"))
	u.onTerminal(80, "replay", dump).end().exits(0).says("abc           string  v\n歯医者に電話  string  v\n")
}

func TestATerminalGetsColourAndOnlyTheFirstRows(t *testing.T) {
	const green = "\x1b[32m"
	u := newUser(t)
	u.env = []string{"NO_COLOR="}
	dump := u.dump(sim.Large(100, 100))
	showsRows := func(want int, r result) {
		t.Helper()
		got := strings.Count(r.exits(0).out, "SET")
		if got != want {
			t.Errorf("%v showed %d rows, want %d", r.args, got, want)
		}
	}
	showsRows(20, u.onTerminal(120, "inspect", dump).end().says("80 more", "--all", green))
	showsRows(100, u.onTerminal(120, "inspect", dump, "--all").end())
	showsRows(100, u.try("inspect", dump).omits("\x1b"))
}

func TestAChangeAsksOnATerminal(t *testing.T) {
	const ctrlC = "\x03"
	u := newUser(t)
	dump := u.copyOf(twoTabsDump)
	for _, test := range []struct {
		keys             string
		code, writesLeft int
	}{
		{keys: "\n", code: 2, writesLeft: 5},
		{keys: ctrlC, code: 130, writesLeft: 5},
		{keys: "y\n", code: 0, writesLeft: 0},
	} {
		prompt := u.onTerminal(80, "clear", dump)
		prompt.waitForPrompt()
		prompt.press(test.keys)
		prompt.end().exits(test.code)
		left := len(pendingWrites(readDump(dump)))
		if left != test.writesLeft {
			t.Errorf("after %q, %d pending writes are left", test.keys, left)
		}
	}
}

func TestLongWorkShowsProgressAndThenErasesIt(t *testing.T) {
	const progress = "Changing the copy"
	u := newUser(t)
	screen := u.onTerminal(80, "clear", u.copyOf(twoTabs), "--yes", u.fakeBrowser("sleep 1"))
	screen.waitFor(progress)
	screen.end().exits(1).omits(progress)
}
