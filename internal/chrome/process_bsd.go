//go:build unix && !linux

package chrome

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// ownProcessGroup starts the browser in a process group of its own, so that Ctrl-C does not reach it.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// programOf returns the name of the program that a process runs, or "" if it has ended.
func programOf(pid int) string {
	program, err := exec.Command("/bin/ps", "-o", "comm=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return ""
	}
	return filepath.Base(string(program))
}
