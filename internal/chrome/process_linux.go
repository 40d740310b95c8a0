package chrome

import "syscall"

// ownGroup keeps Ctrl-C from the browser, and ends the browser if this process is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
