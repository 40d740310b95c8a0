package chromium

import (
	"path/filepath"

	"recached/internal/files"
)

// profileOf returns the profile that a store's path lies in, going by the names in it, or "".
func profileOf(store string) string {
	for _, dir := range []string{store, filepath.Dir(store)} {
		if filepath.Base(dir) != storesFolder {
			continue
		}
		if buckets := filepath.Dir(filepath.Dir(dir)); filepath.Base(buckets) == bucketsFolder {
			return filepath.Dir(buckets)
		}
		return filepath.Dir(dir)
	}
	return ""
}

// addPath records the profile that a path to the store leads through. Links can give a store several.
func (s *Store) addPath(path string) {
	if profile := profileOf(files.Absolute(path)); profile != "" {
		s.profiles = append(s.profiles, files.Resolve(profile), profile)
	}
}

// NoteProfile records that a profile uses the store, if its IndexedDB folder is a link to where the store lies.
func (s *Store) NoteProfile(profile string) {
	stores := filepath.Join(profile, storesFolder)
	if files.Resolve(stores) != s.dir || s.Profile() == files.Resolve(profile) {
		return
	}
	path := filepath.Join(stores, s.parts[0])
	if s.Profile() == "" {
		s.site.Path = path
	}
	s.addPath(path)
}

// NamedProfile is [Store.Profile] with the links that led to it, which may be all that ties it to its browser's lock.
func (s *Store) NamedProfile() string {
	if len(s.profiles) == 0 {
		return ""
	}
	return s.profiles[1]
}

// Profile returns the profile directory that the store lies in, or "" if it lies in none.
func (s *Store) Profile() string {
	if len(s.profiles) == 0 {
		return ""
	}
	return s.profiles[0]
}
