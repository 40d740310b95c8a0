//go:build unix

package cmd_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"

	"recached/idbdump"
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

func TestATerminalGetsAWholeValueLaidOutAndEscaped(t *testing.T) {
	u := newUser(t)
	u.env = []string{"NO_COLOR=1"}
	long := strings.Repeat("x", 5000)
	for want, command := range map[string][]string{
		"\n\none\n\\x1b[2Jtwo \\\\n\n": {"SET", "k", "one\n\x1b[2Jtwo \\n"},
		"\n{\n  \"n\": 1.50\n}\n":      {"SET", "k", `{"n":1.50}`},
		"00000000  89 50 4e 47":        {"SET", "k", "\x89PNG"},
		long:                           {"SET", "k", long},
		"\n1  b\n2  \"\"\n":            {"RPUSH", "k", "b", ""},
		"\n名前  1\nid    7\n":           {"ZADD", "k", "1", "名前", "7", "id"},
	} {
		db := sim.Empty().With("wal", []idbdump.Row{{Key: sim.WALKey(sim.Start, "A", 0), Value: sim.Frame(command...)}})
		u.onTerminal(80, "get", "k", u.dump(db)).end().exits(0).says(want).omits("\x1b")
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
