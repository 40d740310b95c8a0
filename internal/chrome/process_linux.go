package chrome

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ownProcessGroup starts the browser in a process group of its own, so that Ctrl-C does not reach it.
// The browser is killed if this process dies.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// programOf returns the name of the program that a process runs, or "" if it has ended.
func programOf(pid int) string {
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	if errors.Is(err, fs.ErrPermission) { // another user's process shows only its short name
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		return string(name)
	}
	if err != nil {
		return ""
	}
	return filepath.Base(program)
}
