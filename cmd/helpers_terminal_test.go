//go:build unix

package cmd_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/creack/pty"
)

// A terminal is a pseudo-terminal on which recached is running.
type terminal struct {
	*user
	process *exec.Cmd
	device  *os.File
	// screen is all that has been read from the device so far.
	screen []byte
}

// onTerminal starts recached on a terminal of that width.
func (u *user) onTerminal(columns uint16, args ...string) *terminal {
	return u.startOnTerminal(u.command(args...), columns)
}

func (u *user) startOnTerminal(command *exec.Cmd, columns uint16) *terminal {
	command.Env = append(command.Env, "TERM=xterm-256color", "CI=")
	device := must(pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: columns}))
	watchdog := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() })
	u.Cleanup(func() {
		watchdog.Stop()
		device.Close()
	})
	return &terminal{user: u, process: command, device: device}
}

// waitFor reads the screen until it shows a text.
func (t *terminal) waitFor(text string) {
	t.Helper()
	chunk := make([]byte, 4096)
	for !strings.Contains(string(t.screen), text) {
		n, err := t.device.Read(chunk)
		t.screen = append(t.screen, chunk[:n]...)
		if err != nil {
			t.Fatalf("%q never showed:\n%s", text, t.screen)
		}
	}
}

// waitForPrompt reads the screen until recached asks whether to make a change.
func (t *terminal) waitForPrompt() {
	t.Helper()
	t.waitFor("[y/N]")
}

func (t *terminal) press(keys string) { must(t.device.WriteString(keys)) }

// erasedProgress matches the lines of a spinner, up to the code that erases the last of them.
// Its second group is the character after that, which is none of the spinner's Braille dots.
var erasedProgress = regexp.MustCompile(`(\r\x1b\[2K[^\r]*)*?\r\x1b\[2K($|[^⠀-⣿])`)

// end waits for recached to exit. The result's output is what stays on the screen.
func (t *terminal) end() result {
	t.Helper()
	rest, _ := io.ReadAll(t.device) // Reading a terminal always ends in an error.
	_ = t.process.Wait()            // The exit code says how it ended.
	screen := strings.ReplaceAll(string(t.screen)+string(rest), "\r\n", "\n")
	t.ok(crashIn(screen))
	return result{
		user: t.user,
		args: t.process.Args[1:],
		code: t.process.ProcessState.ExitCode(),
		out:  erasedProgress.ReplaceAllString(screen, "$2"),
	}
}
