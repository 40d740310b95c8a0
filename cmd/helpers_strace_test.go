//go:build linux

package cmd_test

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"recached/internal/testtools/rig"
)

// renameCalls are the system calls that rename a file.
const renameCalls = "rename,renameat,renameat2"

// A step is the moment just before recached makes a certain system call.
type step struct {
	name string
	// calls names the system calls, joined by commas.
	calls string
	// path is the file that the call is about. If it is empty, any file counts.
	path string
}

// renameOf returns the step of renaming a file from or to a path.
func renameOf(path string) step {
	return step{name: "renaming " + path, calls: renameCalls, path: path}
}

// withFault returns a recached process, not yet started, in which strace injects a fault at a step.
// The fault is in the syntax of strace's --inject, such as "error=EIO".
func (u *user) withFault(at step, fault string, args ...string) *exec.Cmd {
	u.Helper()
	rig.RequireProgram(u.T, "strace")
	flags := []string{
		"--follow-forks", "--detach-on=execve", "--quiet=all", "--output=/dev/null", "--inject=" + at.calls + ":" + fault,
	}
	if at.path != "" {
		flags = append(flags, "--trace-path="+at.path)
	}
	command := exec.Command("strace", slices.Concat(flags, []string{must(os.Executable())}, args)...)
	command.Env = u.environment()
	return command
}

// runWithFault runs such a process to its end.
func (u *user) runWithFault(at step, fault string, args ...string) result {
	u.Helper()
	return u.runProcess(u.withFault(at, fault, args...))
}

// killAt runs recached, and kills it at a step.
func (u *user) killAt(at step, args ...string) {
	u.Helper()
	u.mayLeaveTempFiles = true
	command := u.withFault(at, "signal=KILL", args...)
	r := u.runProcess(command)
	if command.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		u.Fatalf("the change never came to the step %q:\n%s%s", at.name, r.out, r.err)
	}
}

// killAfter runs recached, and kills it after a delay.
func (u *user) killAfter(delay time.Duration, args ...string) {
	u.mayLeaveTempFiles = true
	command := u.command(args...)
	u.ok(command.Start())
	time.Sleep(delay)
	_ = command.Process.Kill() // It may have ended already.
	_ = command.Wait()
}
