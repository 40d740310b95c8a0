package chrome

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ownGroup keeps Ctrl-C from the browser, and ends the browser if this process is killed.
func ownGroup() *syscall.SysProcAttr {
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
