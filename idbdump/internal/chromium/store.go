package chromium

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/internal/words"
)

// A Store is the IndexedDB storage of one origin in one profile.
type Store struct {
	info driver.Info
	layout
	// profiles are the profiles that use the store. Symbolic links can make that more than one.
	profiles []profilePath
	// onlyFile is the name of the SQLite file that the user asked for, or "" if they named a folder. If it is set,
	// the other databases in the folder are not shown.
	onlyFile string
	// looseFiles are the paths of the store's files, if it is made of LevelDB files that came without their manifest.
	looseFiles []string
	// renamedPart is the folder of blobs or the -wal file, if the last read found one where a browser would not look.
	renamedPart string
	// hasFlatBlobs is [blobFolder.isFlat] of the last read.
	hasFlatBlobs bool
	// lastRead is the state of the files just before the last read. A change is refused if they differ from it.
	lastRead files.Stamp
}

// A format is one of Chromium's two ways to keep a store: LevelDB or SQLite.
type format interface {
	name() string
	// partNames returns the names of the folders of an origin's unpartitioned store. id is scheme_host_port.
	partNames(id string) []string
	// featureFlag returns the value for --enable-features that makes a browser create stores in this format, and
	// keeps it from converting them to the other.
	featureFlag() string
	catalog(s *Store) ([]*idbdump.Database, error)
	// read returns [driver.ErrConcurrentWrite] if a browser's write may have made the result inconsistent.
	read(s *Store, database string, budget *arena.Budget) (*idbdump.Database, error)
	deletedRows(s *Store, database string, skip driver.SkipFunc) ([]idbdump.Remnant, error)
	// invariants describes what a change to one database must leave as it is.
	invariants(s *Store, database string) (invariants, error)
	// otherDatabaseFiles names the files in the store's main folder that belong only to other databases.
	otherDatabaseFiles(s *Store, database string) []string
	// lockFiles are the files that a browser locks while the store is open.
	lockFiles(s *Store) []string
}

// invariants are what changing one database must not alter in its store.
type invariants struct {
	// dataVersion says which versions of V8 and Blink wrote the values, or is 0 if none are written yet.
	// A browser erases a store whose dataVersion is newer than its own.
	dataVersion uint64
	// others maps each other database to a digest of its content.
	others map[string]string
}

// Info returns the store's origin, format and paths.
func (s *Store) Info() driver.Info {
	info := s.info
	info.Format = s.format.name()
	info.Files = s.pathsToWatch()
	info.Lock = s.mainPath()
	info.Profile = s.profile().resolved
	return info
}

// paths returns where to read each of the store's folders, the main one first. If an interrupted swap has moved a
// folder away, its path is inside the swap's folder.
func (s *Store) paths() []string {
	paths := make([]string, len(s.parts))
	current := s.currentSwap()
	for i, part := range s.parts {
		paths[i] = current.pathToRead(part)
	}
	return paths
}

// pathsToWatch returns the paths under which a write would change what is read.
func (s *Store) pathsToWatch() []string {
	if s.looseFiles != nil {
		return s.looseFiles
	}
	if s.onlyFile != "" && s.info.Origin == "" { // the folder is not a store's, and may hold anything
		path := filepath.Join(s.paths()[0], s.onlyFile)
		return []string{path, path + "-wal", path + blobFolderSuffix}
	}
	return s.paths()
}

// Catalog lists the store's databases.
func (s *Store) Catalog(ctx context.Context) ([]*idbdump.Database, error) {
	if !files.Exists(s.paths()[0]) {
		return nil, nil
	}
	return driver.ReadUntilStable(ctx, s.pathsToWatch(), func() ([]*idbdump.Database, bool, error) {
		databases, err := s.format.catalog(s)
		return databases, false, err
	})
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	s.lastRead = files.StampOf(s.pathsToWatch()...)
	db, err := driver.ReadUntilStable(ctx, s.pathsToWatch(), func() (*idbdump.Database, bool, error) {
		db, err := arena.Fill(func(budget *arena.Budget) (*idbdump.Database, error) {
			return s.format.read(s, database, budget)
		})
		return db, err == nil && len(db.Problems()) > 0, err
	})
	if err == nil && s.info.Origin != "" {
		db.Origin = s.info.Origin
	}
	return db, err
}

// DeletedRows implements [driver.Recoverable].
func (s *Store) DeletedRows(database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	rows, err := s.format.deletedRows(s, database, skip)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return rows, err
}

func (s *Store) errNoDatabase(database string) error {
	return fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.mainPath(), database)
}

// errTooDamagedToList says that damage may be hiding a database. It names those of which something is left.
func errTooDamagedToList(damage idbdump.Damage, left ...*idbdump.Database) error {
	if len(left) == 0 {
		return fmt.Errorf("the store is too damaged to list its databases: %s. Copy the whole store again", damage)
	}
	var names []string
	for _, db := range left {
		names = append(names, db.Name)
	}
	return fmt.Errorf("what is left of the store holds only %s, and it may have had other databases: %s. "+
		"Copy the whole store again", words.Some(names), damage)
}

// asDamage turns inferences about the store at path into reports, so that they make a result incomplete.
func asDamage(path string, inferences []string) (damage []idbdump.Damage) {
	for _, inference := range inferences {
		damage = append(damage, idbdump.Damage{File: path, Problem: inference, Inferred: true})
	}
	return damage
}
