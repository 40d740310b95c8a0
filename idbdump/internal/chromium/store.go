package chromium

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// A Store is the IndexedDB storage of one origin in one profile.
type Store struct {
	site driver.Info
	layout
	// profiles are the profiles that use the store, each first without links and then as its path was given.
	profiles []string
	// only, if set, is the one SQLite file that the user named.
	onlyFile string
	// asRead is how the files were when they were last read.
	asRead files.Stamp
}

// A format reads a store from the paths of its parts.
type format interface {
	name() string
	// partNames returns the parts of a first-party store.
	partNames(id string) []string
	// featureFlag is the flag under which a browser keeps this format and creates it.
	featureFlag() string
	catalog(s *Store) ([]*idbdump.Database, error)
	// read returns [driver.ErrConcurrentWrite] if a browser's write may have made the result inconsistent.
	read(s *Store, database string) (*idbdump.Database, error)
	deletedRows(s *Store, database string, skip driver.SkipFunc) ([]idbdump.Remnant, error)
	// invariants describes what a change to one database must leave as it is.
	invariants(s *Store, database string) (invariants, error)
	// otherDatabaseFiles names the entries of the first part that hold only other databases.
	otherDatabaseFiles(s *Store, database string) []string
	// lockFiles are the files that a browser locks while the store is open.
	lockFiles(s *Store) []string
}

type invariants struct {
	// dataVersion is the V8 and Blink format stamp, or 0 if there is none yet.
	dataVersion uint64
	// others maps each other database to a digest of its content.
	others map[string]string
}

// Info describes the store.
func (s *Store) Info() driver.Info {
	site := s.site
	site.Format, site.Files, site.Lock = s.format.name(), s.paths(), s.lockPath()
	site.Profile = s.Profile()
	return site
}

func (s *Store) lockPath() string { return s.live(s.parts[0]) }

// paths returns where each part is, which an unfinished swap may have moved.
func (s *Store) paths() []string {
	paths := make([]string, len(s.parts))
	swap := s.swap()
	for i, part := range s.parts {
		paths[i] = swap.locate(part)
	}
	return paths
}

// Catalog lists the store's databases.
func (s *Store) Catalog(ctx context.Context) ([]*idbdump.Database, error) {
	if !files.Exists(s.paths()[0]) {
		return nil, nil
	}
	return driver.ReadUntilStable(ctx, s.paths(), func() ([]*idbdump.Database, bool, error) {
		databases, err := s.format.catalog(s)
		return databases, false, err
	})
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	s.asRead = files.StampOf(s.paths()...)
	db, err := driver.ReadUntilStable(ctx, s.paths(), func() (*idbdump.Database, bool, error) {
		db, err := s.format.read(s, database)
		return db, err == nil && len(db.Problems()) > 0, err
	})
	if err == nil && s.site.Origin != "" {
		db.Origin = s.site.Origin
	}
	return db, err
}

// DeletedRows implements [driver.Recoverable].
func (s *Store) DeletedRows(database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	remnants, err := s.format.deletedRows(s, database, skip)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return remnants, err
}

func (s *Store) errNoDatabase(database string) error {
	return fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.live(s.parts[0]), database)
}

func errTooDamagedToList(damage idbdump.Damage) error {
	return fmt.Errorf("the store is too damaged to list its databases: %s; copy the store again, whole", damage)
}
