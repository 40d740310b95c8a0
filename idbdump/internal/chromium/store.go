package chromium

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"recached/idbdump"
	"recached/idbdump/internal/place"
	"recached/internal/fault"
	"recached/internal/files"
)

// A Store is the IndexedDB storage of one origin in one profile.
type Store struct {
	site place.Site
	layout
	// profiles are the profiles that use the store, each first without links and then as its path was given.
	profiles []string
	// only, if set, is the one SQLite file that the user named.
	only string
	// asRead is how the files were when they were last read.
	asRead files.Stamp
}

// A format reads a store from the paths of its parts.
type format interface {
	name() string
	// layout returns the parts of a first-party store.
	layout(id string) []string
	// feature is the flag under which a browser keeps this format and creates it.
	feature() string
	catalog(s *Store) ([]*idbdump.Database, error)
	// read returns [place.ErrRaced] if a browser's write may have made the result inconsistent.
	read(s *Store, database string) (*idbdump.Database, error)
	remnants(s *Store, database string, skip place.Skip) ([]idbdump.Remnant, error)
	// surroundings describes what a change to one database must leave as it is.
	surroundings(s *Store, database string) (surroundings, error)
	// apart names the entries of the first part that hold only other databases.
	apart(s *Store, database string) []string
	// lockFiles are the files that a browser locks while the store is open.
	lockFiles(s *Store) []string
}

type surroundings struct {
	// dataVersion is the V8 and Blink format stamp, or 0 if there is none yet.
	dataVersion uint64
	// others maps each other database to a digest of its content.
	others map[string]string
}

// Site describes the store.
func (s *Store) Site() place.Site {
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
	return place.Settled(ctx, s.paths(), func() ([]*idbdump.Database, bool, error) {
		databases, err := s.format.catalog(s)
		return databases, false, err
	})
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	s.asRead = files.StampOf(s.paths()...)
	db, err := place.Settled(ctx, s.paths(), func() (*idbdump.Database, bool, error) {
		db, err := s.format.read(s, database)
		return db, err == nil && len(db.Problems()) > 0, err
	})
	if err == nil && s.site.Origin != "" {
		db.Origin = s.site.Origin
	}
	return db, err
}

// Remnants implements [place.Quarry].
func (s *Store) Remnants(database string, skip place.Skip) ([]idbdump.Remnant, error) {
	remnants, err := s.format.remnants(s, database, skip)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return remnants, err
}

func (s *Store) missing(database string) error {
	return fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.live(s.parts[0]), database)
}

func unattributed(damage idbdump.Damage) error {
	return fmt.Errorf("the store is too damaged to list its databases: %s; copy the store again, whole", damage)
}
