package chromium

import (
	"cmp"
	"os/exec"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// CheckDatabase fails unless a browser that is started on a copy of the store would find the database there.
func (s *Store) CheckDatabase(db *idbdump.Database) error {
	origin := cmp.Or(s.info.Origin, db.Origin)
	switch {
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
	return nil
}

// CheckEdit fails if the browser that was named cannot be started, or if starting one could erase other databases.
func (s *Store) CheckEdit(before *idbdump.Database, _ idbdump.Edit, options driver.Options) error {
	if options.Browser != "" {
		if _, err := exec.LookPath(options.Browser); err != nil {
			return fault.Errorf(driver.ErrNeedsOtherBrowser, "the browser cannot be started: %s", err.Error())
		}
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

// sharesFiles reports whether a database lies in the same files as the origin's other databases.
func (s *Store) sharesFiles(database string, mustKeep invariants) bool {
	return len(mustKeep.others) > 0 && len(s.format.otherDatabaseFiles(s, database)) == 0
}
