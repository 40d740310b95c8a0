package chromium

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/leveldb"
	"recached/idbdump/internal/salvage"
	"recached/internal/fault"
	"recached/internal/files"
)

// CheckDatabase fails unless a browser that is started on a copy of the store would find the database there.
func (s *Store) CheckDatabase(db *idbdump.Database) error {
	origin := cmp.Or(s.info.Origin, db.Origin)
	switch {
	case s.looseFiles != nil:
		return fault.Errorf(idbdump.ErrUsage, "%s is only part of a store, and a browser could not open it", s.info.Path)
	case s.sharesFolder():
		return fault.Errorf(idbdump.ErrUsage,
			"%s holds other files beside the store's own, and a change would replace the whole folder", s.mainPath())
	case s.renamedPart != "":
		return fault.Errorf(idbdump.ErrUsage,
			"part of %s is in %s, where a browser would not find it", s.info.Path, s.renamedPart)
	case len(db.Damage) > 0 && (salvage.IsNumbered(db.Name) || isSQLiteName(db.Name)):
		return fault.Errorf(idbdump.ErrUsage,
			"the name of this database is lost, and the app would not find its rows under the name %q", db.Name)
	case origin == "":
		return fault.Errorf(idbdump.ErrUsage,
			"the origin of %s is not known from its path. Name the whole profile instead", s.info.Path)
	case s.onlyFile != "" && s.onlyFile != sqliteName(db.Name):
		return fault.Errorf(idbdump.ErrUsage,
			"%s does not have the file name that a browser gives this database. Name the profile instead", s.info.Path)
	case !devtools.CanOpenBlank(origin):
		return driver.UsageError(driver.ErrNeedsRunningBrowser, "the storage of %s can be changed only while its own "+
			"browser or app is running, because it is not an http or https origin", origin)
	}
	if stray := s.strayFile(db.Name); stray != "" {
		return fault.Errorf(idbdump.ErrUsage, "%s may hold writes, and a change could lose it. "+
			"Give it the name that the browser gave it, or move it out of the store's folder", stray)
	}
	return nil
}

// CheckEdit fails if the browser that was named cannot be started, if starting one could erase other databases, or if
// the backup would be replaced together with the store.
func (s *Store) CheckEdit(before *idbdump.Database, _ idbdump.Edit, options driver.Options) error {
	if options.Browser != "" {
		if _, err := exec.LookPath(options.Browser); err != nil {
			return fault.Errorf(driver.ErrNeedsOtherBrowser, "the browser cannot be started: %s", err.Error())
		}
	}
	// Prepare checks the profile, but a store that was copied out of one has none.
	holdsBackup := func(dir string) bool { return files.Inside(options.KeepIn, dir) }
	if options.KeepIn != "" && slices.ContainsFunc(s.paths(), holdsBackup) {
		return driver.UsageError(driver.ErrNeedsOtherBackup, "the backup would lie inside the store that is replaced")
	}
	if len(before.Damage) == 0 {
		return nil
	}
	mustKeep, err := s.format.invariants(s, before.Name)
	if err != nil {
		return err
	}
	if s.sharesFiles(before.Name, mustKeep) {
		return fault.Errorf(driver.ErrNeedsFreshStore, "the store is damaged and also holds other databases, "+
			"which a browser could erase on opening it. Save the cache as a dump, and load that into another profile")
	}
	return nil
}

// sharesFolder reports whether the store is a renamed LevelDB folder with more in it than LevelDB's own files.
func (s *Store) sharesFolder() bool {
	if s.format != (levelDBFormat{}) || strings.HasSuffix(s.mainPart(), bucketStoreName+levelDBSuffix) {
		return false
	}
	entries, _ := os.ReadDir(s.mainPath()) // reading the store reports a failure
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.IsDir() || !leveldb.IsUsualName(entry.Name())
	})
}

// strayFile returns a file in the store's folder that may hold rows of a database under a name that no browser gives
// it, or "".
func (s *Store) strayFile(database string) string {
	dir := s.paths()[0]
	entries, _ := os.ReadDir(dir) // reading the store reports a failure
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isOfLevelDB := s.format == levelDBFormat{} && !leveldb.IsUsualName(entry.Name()) && isLooseFile(path)
		isOfSQLite := s.format == sqliteFormat{} && isForeignToSQLite(entry) &&
			(hashIn(path) == sqliteName(database) || btree.IsWAL(path))
		if isOfLevelDB || isOfSQLite {
			return path
		}
	}
	return ""
}

// sharesFiles reports whether a database lies in the same files as the origin's other databases.
func (s *Store) sharesFiles(database string, mustKeep invariants) bool {
	return len(mustKeep.others) > 0 && len(s.format.otherDatabaseFiles(s, database)) == 0
}
