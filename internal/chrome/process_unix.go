//go:build unix

package chrome

import (
	"os"
	"syscall"
)

// killGroup fails only if the group has already gone.
func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
