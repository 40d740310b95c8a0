package memory

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// stderrVariable tells a child which file descriptor is the user's standard error. Descriptor 2 is its crash log.
const stderrVariable = "RECACHED_CHILD_STDERR"

// outOfMemory matches what Go prints when the system refuses it memory, or the stack for a thread.
var outOfMemory = regexp.MustCompile(
	`fatal error: .*(out of memory|cannot allocate memory|cannot map pages)|runtime/cgo: pthread_create failed`)

// RunInChild runs this program again, with the same arguments and streams, if ulimit -v or ulimit -d is set.
// Any allocation can then fail, and only another process can replace Go's crash with a message and an exit code.
// The first of the signals in passOn that arrives is sent to the child.
//
// It returns false if the caller must do the work: without such a limit, in the child, or if no child can be started.
func RunInChild(passOn []os.Signal) (_ Exit, ran bool) {
	if descriptor, err := strconv.Atoi(os.Getenv(stderrVariable)); err == nil {
		becomeChild(descriptor)
		return Exit{}, false
	}
	_, limitsAddressSpace := resourceLimit(unix.RLIMIT_AS)
	_, limitsData := resourceLimit(unix.RLIMIT_DATA)
	if !limitsAddressSpace && !limitsData {
		return Exit{}, false
	}
	var log strings.Builder
	status, err := runChild(&log, passOn)
	if err != nil {
		return Exit{}, false
	}
	return exitOf(status, log.String()), true
}

func becomeChild(stderr int) {
	_ = os.Unsetenv(stderrVariable) // it fails only for an invalid name
	syscall.CloseOnExec(stderr)
	crashLog = os.Stderr
	os.Stderr = os.NewFile(uintptr(stderr), os.Stderr.Name())
}

// runChild fails only if the child was not started.
func runChild(log io.Writer, passOn []os.Signal) (status syscall.WaitStatus, err error) {
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// The child inherits this copy under its own number, so it cannot hide a file that was named as /dev/fd/3.
	stderr, err := unix.Dup(unix.Stderr)
	if err != nil {
		return 0, err
	}
	defer unix.Close(stderr)
	child := exec.Cmd{
		Path: program, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: log,
		Env:         append(os.Environ(), stderrVariable+"="+strconv.Itoa(stderr)),
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	// Linux sends that signal when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, passOn...)
	defer signal.Stop(interrupts)
	if err := child.Start(); err != nil {
		return 0, err
	}
	go func() { _ = child.Process.Signal(<-interrupts) }() // it fails only if the child has ended
	_ = child.Wait()                                       // the status says more than the error
	status, _ = child.ProcessState.Sys().(syscall.WaitStatus)
	return status, nil
}

// exitOf passes on what the child's crash log holds, unless that is a lack of memory.
func exitOf(status syscall.WaitStatus, log string) Exit {
	exit := Exit{Code: status.ExitStatus(), InChange: strings.Contains(log, changeNote)}
	if status.Signaled() {
		exit.Code = 128 + int(status.Signal()) // as a shell reports it
	}
	if exit.Code != 0 && outOfMemory.MatchString(log) {
		exit.Err = systemLimit().refusal()
		return exit
	}
	_, _ = os.Stderr.WriteString(strings.ReplaceAll(log, changeNote, "")) // there is nowhere to report a failure
	return exit
}
