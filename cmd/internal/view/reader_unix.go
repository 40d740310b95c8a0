//go:build unix

package view

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasLostReader reports whether a pipe's reader has gone, without writing to it.
func HasLostReader(file *os.File) bool {
	// macOS reports nothing unless an event is asked for.
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
