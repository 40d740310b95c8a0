//go:build unix

package chrome

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// browserNames are parts of what the programs of the Chromium family are called.
var browserNames = []string{"chrom", "edge", "brave", "vivaldi", "opera", "electron", "headless"}

// InUse returns the sign that a browser runs on a user-data directory, or "" if there is none.
// It judges as Chromium's process_singleton_posix.cc does: first by the socket, then by SingletonLock,
// a link to "host-pid" that stays behind when the browser is killed.
func InUse(userData string) string {
	lock := filepath.Join(userData, "SingletonLock")
	owner, _ := os.Readlink(lock) // a browser that exits removes it
	cut := strings.LastIndexByte(owner, '-')
	if cut <= 0 {
		return ""
	}
	host := owner[:cut]
	pid, _ := strconv.Atoi(owner[cut+1:]) // 0 is no process
	if listens(userData) {
		return fmt.Sprintf("%s names the running process %d", lock, pid)
	}
	if here, _ := os.Hostname(); host != here {
		return fmt.Sprintf("%s names the computer %q, whose browser cannot be seen from here; delete that file if this is a copy of the profile", lock, host)
	}
	if pid > 0 && isBrowser(pid) {
		return fmt.Sprintf("%s names the running process %d", lock, pid)
	}
	return ""
}

// listens reports whether the directory's browser answers on its socket. That also finds an app
// of any name, and a browser in a sandbox with process ids of its own.
func listens(userData string) bool {
	socket, err := os.Readlink(filepath.Join(userData, "SingletonSocket"))
	if err != nil || !filepath.IsAbs(socket) {
		return false
	}
	// The cookie tells this browser's socket from a later one under the same path.
	ours, _ := os.Readlink(filepath.Join(userData, "SingletonCookie"))
	theirs, _ := os.Readlink(filepath.Join(filepath.Dir(socket), "SingletonCookie"))
	if ours == "" || ours != theirs {
		return false
	}
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

// isBrowser is false for a process that has ended, and for another program that has been given its id.
func isBrowser(pid int) bool {
	program := strings.ToLower(programOf(pid))
	return slices.ContainsFunc(browserNames, func(name string) bool { return strings.Contains(program, name) })
}
