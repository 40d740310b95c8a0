//go:build unix && !linux

package chrome

import "syscall"

// ownGroup keeps Ctrl-C from the browser.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
