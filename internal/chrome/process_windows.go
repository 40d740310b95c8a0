package chrome

import (
	"os"
	"syscall"
)

// ownGroup keeps Ctrl-C from the browser.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killGroup fails only if the browser has already gone. Its helpers end with its job object.
func killGroup(leader *os.Process) { _ = leader.Kill() }
