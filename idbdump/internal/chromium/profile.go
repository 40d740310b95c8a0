package chromium

import (
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/chrome"
	"recached/internal/fault"
	"recached/internal/files"
)

// A profilePath is the folder of a profile, in two spellings. A browser's lock may be found by either.
type profilePath struct {
	// resolved has no symbolic links in it.
	resolved string
	// asNamed is the path by which the store was found, with any symbolic links left in it.
	asNamed string
}

// profileOf returns the profile that a store lies in, going by the names in its path, or "".
func profileOf(store string) string {
	for _, dir := range []string{store, filepath.Dir(store)} {
		if filepath.Base(dir) != storesFolder {
			continue
		}
		parent := filepath.Dir(dir)
		if buckets := filepath.Dir(parent); filepath.Base(buckets) == bucketsFolder {
			return filepath.Dir(buckets)
		}
		return parent
	}
	return ""
}

// addProfileOf records the profile that a path to the store leads through.
func (s *Store) addProfileOf(path string) {
	profile := profileOf(files.Absolute(path))
	if profile != "" {
		s.profiles = append(s.profiles, profilePath{resolved: files.Resolve(profile), asNamed: profile})
	}
}

// addProfileIfLinked records a profile whose IndexedDB folder is a link to the folder that the store lies in.
func (s *Store) addProfileIfLinked(profile string) {
	stores := filepath.Join(profile, storesFolder)
	if files.Resolve(stores) != s.dir || s.profile().resolved == files.Resolve(profile) {
		return
	}
	path := filepath.Join(stores, s.mainPart())
	if len(s.profiles) == 0 {
		s.info.Path = path
	}
	s.addProfileOf(path)
}

// profile returns the first profile that uses the store. Its paths are empty if the store lies in none.
func (s *Store) profile() profilePath {
	if len(s.profiles) == 0 {
		return profilePath{}
	}
	return s.profiles[0]
}

// checkClosed fails with [idbdump.ErrBusy] if a browser is running on the profile or has the store open.
func (s *Store) checkClosed() error {
	for _, profile := range s.profiles {
		for _, path := range []string{profile.resolved, profile.asNamed} {
			// The lock is in the user-data folder. That is the profile's parent,
			// or the profile itself in an app that has only one, such as an Electron app.
			for _, userData := range []string{path, filepath.Dir(path)} {
				if evidence := chrome.InUse(userData); evidence != "" {
					return errInUse(evidence)
				}
			}
		}
	}
	for _, path := range s.format.lockFiles(s) {
		if files.InUse(path) {
			return errInUse(path + " is locked")
		}
	}
	return nil
}

func errInUse(evidence string) error {
	err := fault.Errorf(idbdump.ErrBusy, "the profile is in use (%s). Close the browser to change its files", evidence)
	return fault.Mark(err, driver.ErrNeedsRunningBrowser)
}
