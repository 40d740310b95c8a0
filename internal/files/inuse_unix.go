//go:build unix

package files

import (
	"syscall"
)

// InUse reports whether another process holds a record lock on a file, as LevelDB and SQLite do
// while it is open. It takes no lock itself.
func InUse(path string) bool {
	file, _, err := OpenRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
}
