//go:build unix

package cmd_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/creack/pty"

	"recached/internal/testtools/sim"
)

// A terminal is recached running on a pseudo-terminal.
type terminal struct {
	*user
	process *exec.Cmd
	keys    *os.File
	screen  []byte
}

func (u *user) onTerminal(columns uint16, args ...string) *terminal {
	return u.attach(u.command(args...), columns)
}

func (u *user) attach(command *exec.Cmd, columns uint16) *terminal {
	command.Env = append(command.Env, "TERM=xterm-256color", "CI=")
	keys := must(pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: columns}))
	watchdog := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() })
	u.Cleanup(func() { watchdog.Stop(); keys.Close() })
	return &terminal{user: u, process: command, keys: keys}
}

func (t *terminal) await(text string) {
	t.Helper()
	for chunk := make([]byte, 4096); !strings.Contains(string(t.screen), text); {
		n, err := t.keys.Read(chunk)
		if t.screen = append(t.screen, chunk[:n]...); err != nil {
			t.Fatalf("%q never showed:\n%s", text, t.screen)
		}
	}
}

func (t *terminal) send(keys string) { must(t.keys.WriteString(keys)) }

// end returns the exit code, and the screen without any progress that was erased.
func (t *terminal) end() (int, string) {
	rest, _ := io.ReadAll(t.keys) // a terminal ends in an error
	_ = t.process.Wait()
	screen := strings.ReplaceAll(string(t.screen)+string(rest), "\r\n", "\n")
	return t.process.ProcessState.ExitCode(), regexp.MustCompile(`(\r\x1b\[2K[^\r]*)*?\r\x1b\[2K($|[^⠀-⣿])`).ReplaceAllString(screen, "$2")
}

func TestTablesFitTheTerminal(t *testing.T) {
	u, dump := newUser(t), recorded+"profiles/two-tabs.dump.json"
	u.env = []string{"NO_COLOR=1"}
	for _, columns := range []uint16{60, 80, 160} {
		for _, command := range [][]string{{"inspect"}, {"inspect", "--wal", "--sessions"}, {"replay"}, {"explain"}, {"explain", "--key=todo:3"}, {"list"}} {
			_, screen := u.onTerminal(columns, append(command, dump, recordedAt)...).end()
			for line := range strings.Lines(screen) {
				if lipgloss.Width(line) > int(columns) && !strings.HasPrefix(line, "See: ") || strings.Contains(line, "\x1b") {
					t.Errorf("%v at %d columns printed %q", command, columns, line)
				}
			}
		}
	}
}

func TestWideCharactersStayAligned(t *testing.T) {
	u := newUser(t)
	u.env = []string{"NO_COLOR=1"}
	_, screen := u.onTerminal(80, "replay", u.dump(sim.Parse("wal 0 SET 歯医者に電話 v\nwal 1 SET abc v"))).end()
	if !strings.Contains(screen, "abc           string  v\n歯医者に電話  string  v\n") {
		t.Errorf("got\n%s", screen)
	}
}

func TestATerminalGetsTheFirstRows(t *testing.T) {
	u := newUser(t)
	u.env = []string{"NO_COLOR="}
	dump := u.dump(sim.Large(100, 100))
	_, first := u.onTerminal(120, "inspect", dump).end()
	_, all := u.onTerminal(120, "inspect", dump, "--all").end()
	piped := u.run(0, "inspect", dump).omits("\x1b").out
	if strings.Count(first, "SET") != 20 || !strings.Contains(first, "80 more; add --all") || strings.Count(all, "SET") != 100 || strings.Count(piped, "SET") != 100 {
		t.Errorf("got\n%s", first)
	}
	if !strings.Contains(first, "\x1b[32m") {
		t.Errorf("a colour terminal got no colour: %q", first)
	}
}

func TestAChangeAsksOnATerminal(t *testing.T) {
	u := newUser(t)
	dump := u.copyOf(recorded + "profiles/two-tabs.dump.json")
	for _, c := range []struct {
		keys          string
		code, pending int
	}{{"\n", 2, 5}, {"\x03", 130, 5}, {"y\n", 0, 0}} {
		session := u.onTerminal(80, "clear", dump)
		session.await("Go ahead? [y/N]")
		session.send(c.keys)
		if code, screen := session.end(); code != c.code || len(frames(readDump(dump))) != c.pending {
			t.Errorf("after %q: exit code %d\n%s", c.keys, code, screen)
		}
	}
}

func TestLongWorkShowsProgress(t *testing.T) {
	u := newUser(t)
	session := u.onTerminal(80, "clear", u.copyOf(recorded+"profiles/two-tabs"), "--yes", u.browserScript("sleep 1"))
	session.await("Changing the copy in browser…")
	if _, screen := session.end(); strings.Contains(screen, "Changing") {
		t.Errorf("the progress was not erased:\n%s", screen)
	}
}
