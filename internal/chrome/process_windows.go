package chrome

import (
	"os"
	"syscall"
)

// ownProcessGroup starts the browser in a process group of its own, so that Ctrl-C does not reach it.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup kills the browser, which fails only if it has already ended. Windows then ends its helper processes.
func killGroup(leader *os.Process) { _ = leader.Kill() }
