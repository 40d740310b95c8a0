package chromium

import (
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/chrome"
	"recached/internal/fault"
	"recached/internal/files"
)

// checkClosed fails with [idbdump.ErrBusy] if a browser runs on the profile or has the store open.
func (s *Store) checkClosed() error {
	for _, profile := range s.profiles {
		// An app with one profile keeps it in the user-data directory itself.
		for _, userData := range []string{profile, filepath.Dir(profile)} {
			if sign := chrome.InUse(userData); sign != "" {
				return inUse(sign)
			}
		}
	}
	for _, path := range s.format.lockFiles(s) {
		if files.Locked(path) {
			return inUse(path + " is locked")
		}
	}
	return nil
}

func inUse(sign string) error {
	err := fault.Errorf(idbdump.ErrBusy, "the profile is in use (%s). Close the browser to change its files", sign)
	return fault.Mark(err, driver.ErrNeedsRunningBrowser)
}
