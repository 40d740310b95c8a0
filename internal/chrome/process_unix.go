//go:build unix

package chrome

import (
	"os"
	"syscall"
)

// killGroup kills the browser and its helper processes. That fails only if they have already ended.
func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
