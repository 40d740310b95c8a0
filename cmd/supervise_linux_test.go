package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"recached/idbdump"
	"recached/replay"
)

// dumpOfDocuments returns a dump that is small, but whose documents take 40 MB each once they are parsed.
func (u *user) dumpOfDocuments(count int) string {
	document := "[" + strings.Repeat("1,", 500_000) + "1]"
	var rows []idbdump.Row
	for i := range count {
		frame := replay.Encode("JSET", fmt.Sprint("doc:", i), "$", document)
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: idbdump.Value{Data: frame}})
	}
	return u.dump(readDump(lostEditDump).With(replay.WAL, rows))
}

// childOf returns the id of the one process that a process has started.
func (u *user) childOf(pid int) int {
	u.Helper()
	var children []byte
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		children = append(children, must(os.ReadFile(list))...)
	}
	return must(strconv.Atoi(strings.TrimSpace(string(children))))
}

// askUnderCap runs a change of a dump under a cap, on a terminal, as far as its question.
func (u *user) askUnderCap(dump string) *terminal {
	line := "exec " + underCap(u.T, "1000000000") + "write '" + dump + "' -- SET a b"
	screen := u.startOnTerminal(u.shellCommand(line), 100)
	screen.waitForPrompt()
	return screen
}

func TestWorkThatOutgrowsACapAfterTheReadingIsRefused(t *testing.T) {
	program := underCap(t, "300000000")
	u := newUser(t)
	dump := u.dumpOfDocuments(20)
	defer u.staysUnchanged(dump)()
	u.shell(program + "export '" + dump + "' >/dev/null").exits(0)
	for _, command := range []string{"inspect", "triage", "compact --yes"} {
		u.shell(program+command+" '"+dump+"'").exits(1).says("not enough memory", "limit of 286 MiB")
	}
	u.shell(program+"check --json '"+dump+"'").exits(1).says(`{"error":"there is not enough memory`, `"exit_code":1`)
}

func TestRunningOutOfMemoryInAChangeDoesNotClaimThatNothingChanged(t *testing.T) {
	u := newUser(t)
	u.mayLeaveTempFiles = true
	// With no garbage to reuse, reading the dump again must ask the system for more.
	u.env = []string{"GOGC=off", "GOMEMLIMIT=off"}
	db := readDump(lostEditDump)
	db.Rows(replay.WAL)[1].Value.Data = replay.Encode("SET", "large", strings.Repeat("a", 10<<20))
	screen := u.askUnderCap(u.dump(db))
	nothingMore := unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}
	u.ok(unix.Prlimit(u.childOf(screen.process.Process.Pid), unix.RLIMIT_DATA, &nothingMore, nil))
	screen.press("y\n")
	screen.end().exits(6).says("not enough memory", "not known")
}

func TestUnderACapTheStreamsAndTheExitCodeAreTheSame(t *testing.T) {
	program := underCap(t, "1000000000")
	u := newUser(t)
	dump := "'" + u.copyOf(lostEditDump) + "'"
	for _, line := range []string{
		"check - <" + dump,
		"replay /dev/fd/3 3<" + dump,
		"replay <(cat " + dump + ")",
		"export -o /dev/fd/2 " + dump,
		"get no-such-key " + dump,
		"inspect --no-such-flag",
	} {
		want := u.shell("recached " + line)
		got := u.shell(program + line).exits(want.code)
		if got.out != want.out || got.err != want.err || got.out+got.err == "" {
			t.Errorf("%s printed\n%s%s\nwant\n%s%s", line, got.out, got.err, want.out, want.err)
		}
	}
}

func TestUnderACapAQuestionCanBeAnsweredOrInterrupted(t *testing.T) {
	u := newUser(t)
	dump := u.copyOf(lostEditDump)
	isUnchanged := u.staysUnchanged(dump)

	screen := u.askUnderCap(dump)
	screen.press("\x03")
	screen.end().exits(130).says("nothing was changed")

	screen = u.askUnderCap(dump)
	u.ok(screen.process.Process.Signal(syscall.SIGTERM))
	screen.end().exits(130).says("nothing was changed")
	isUnchanged()

	screen = u.askUnderCap(dump)
	screen.press("y\n")
	screen.end().exits(0).omits("\x00")
	u.run(0, "get", "a", dump).says("b")
}

func TestUnderACapAKillLeavesNoProcessRunning(t *testing.T) {
	program := underCap(t, "1000000000")
	u := newUser(t)
	u.mayLeaveTempFiles = true
	// This input never ends, so only a kill can end the child.
	input, neverWritten, err := os.Pipe()
	u.ok(err)
	defer input.Close()
	defer neverWritten.Close()
	parent := u.shellCommand("exec " + program + "inspect -")
	parent.Stdin = input
	u.ok(parent.Start())
	u.waitUntil("the child reads", func() bool { return tempFilesIn(u.temp) != nil })
	status := fmt.Sprintf("/proc/%d/status", u.childOf(parent.Process.Pid))
	u.ok(parent.Process.Kill())
	_ = parent.Wait() // It was killed.
	u.waitUntil("the child has ended", func() bool {
		text, err := os.ReadFile(status)
		return err != nil || strings.Contains(string(text), "(zombie)")
	})
}
