package chromium

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/files"
)

// checkClosed fails with [idbdump.ErrBusy] if a browser runs on the profile or has the store open.
func (s *Store) checkClosed() error {
	locks, sign := s.format.lockFiles(s), ""
	if profile := s.Profile(); profile != "" {
		// An app with one profile keeps it in the user-data directory itself.
		for _, userData := range []string{profile, filepath.Dir(profile)} {
			locks = append(locks, filepath.Join(userData, "lockfile")) // on Windows
			if singleton := filepath.Join(userData, "SingletonLock"); files.Running(singletonPid(singleton)) {
				sign = fmt.Sprintf("%s names the running process %d", singleton, singletonPid(singleton))
			}
		}
	}
	for _, path := range locks {
		if files.Locked(path) {
			sign = path + " is locked"
		}
	}
	if sign != "" {
		return fault.Errorf(idbdump.ErrBusy, "the profile is in use (%s); close the browser, or change the cache through it with --cdp", sign)
	}
	return nil
}

// singletonPid returns the process on this host that a link to "host-pid" names, or 0.
func singletonPid(link string) int {
	owner, _ := os.Readlink(link) // a browser that exits removes it
	host, _ := os.Hostname()
	digits, here := strings.CutPrefix(owner, host+"-")
	if pid, err := strconv.Atoi(digits); here && err == nil {
		return pid
	}
	return 0
}
