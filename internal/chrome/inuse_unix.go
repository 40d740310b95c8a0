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

// InUse returns the evidence, as a message, that a browser is running on a user-data folder, or "" if none is.
//
// A running browser keeps SingletonLock, a symbolic link to "host-pid". A killed browser leaves it behind,
// so this checks as Chromium's process_singleton_posix.cc does: first the browser's socket, then its process.
func InUse(userData string) string {
	lock := filepath.Join(userData, "SingletonLock")
	owner, _ := os.Readlink(lock) // there is no link after the browser has exited
	cut := strings.LastIndexByte(owner, '-')
	if cut <= 0 {
		return ""
	}
	host := owner[:cut]
	pid, _ := strconv.Atoi(owner[cut+1:]) // a failure gives 0, which is no process
	if answersOnSocket(userData) {
		return fmt.Sprintf("%s names the running process %d", lock, pid)
	}
	thisHost, _ := os.Hostname()
	if host != thisHost {
		return fmt.Sprintf("%s names the computer %q, and whether a browser still runs there cannot be checked. "+
			"Delete that file if this is a copy of the profile", lock, host)
	}
	if pid > 0 && isBrowser(pid) {
		return fmt.Sprintf("%s names the running process %d", lock, pid)
	}
	return ""
}

// answersOnSocket reports whether the folder's browser accepts a connection. Unlike a look at the process,
// this also works for an Electron app of any name, and for a browser in a sandbox that has its own process ids.
func answersOnSocket(userData string) bool {
	socket, err := os.Readlink(filepath.Join(userData, "SingletonSocket"))
	if err != nil || !filepath.IsAbs(socket) {
		return false
	}
	// Another browser may have reused the socket's path. The socket belongs to our folder only if the two
	// SingletonCookie links, here and beside the socket, are the same.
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
