// Package firefox reads the IndexedDB databases in a Firefox profile on disk.
//
//	storage/default/scheme+++host+port/idb/NAME.sqlite     one SQLite file for each database
//	storage/default/scheme+++host+port/idb/NAME.files/N    one file for each value of about 1 MB or more
//
// Four tables of the SQLite file are read: "database" has the name, origin and version, "object_store" and
// "object_store_index" list the object stores and their indexes, and "object_data" holds all rows.
// A value is serialized by SpiderMonkey, Firefox's JavaScript engine, and then compressed with Snappy.
package firefox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// Table is the table that holds the rows. Only Firefox's databases have one of this name.
const Table = "object_data"

// storeFolderName is the name of the folder in which Firefox keeps an origin's databases.
const storeFolderName = "idb"

// A Store is the database files of one origin, or just the one that the user named.
type Store struct {
	info  driver.Info
	paths []string
}

// Recognise returns the store in dir, given the entries of dir. It returns nil if dir has no Firefox database.
func Recognise(dir string, entries []fs.DirEntry) *Store {
	var paths []string
	for _, entry := range entries {
		// A database's file name starts with a digit, unlike that of any other SQLite file in a profile.
		name := entry.Name()
		if strings.HasSuffix(name, ".sqlite") && name[0] >= '0' && name[0] <= '9' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) == 0 || filepath.Base(dir) != storeFolderName && !btree.HasTable(paths[0], Table) {
		return nil
	}
	return Open(dir, paths...)
}

// Open returns a store of the given database files. path is the folder or the file that is shown to the user.
func Open(path string, databasePaths ...string) *Store {
	info := driver.Info{Format: "Firefox", Path: path, Profile: profileOf(path)}
	for _, database := range databasePaths {
		info.Files = append(info.Files, database, database+"-wal", valuesFolder(database))
		if info.Origin != "" {
			continue
		}
		f, err := openFile(database)
		if err != nil {
			continue // Catalog reports it
		}
		f.Close()
		info.Origin = f.DB.Origin
		info.Partition = f.partition
	}
	return &Store{info: info, paths: databasePaths}
}

// valuesFolder returns the folder that holds the large values of the database file at path.
func valuesFolder(path string) string { return strings.TrimSuffix(path, ".sqlite") + ".files" }

// Info returns the store's origin, format and paths.
func (s *Store) Info() driver.Info { return s.info }

// Catalog lists the databases, without their rows. If a file is unreadable, it returns the others and an error.
func (s *Store) Catalog(ctx context.Context) ([]*idbdump.Database, error) {
	return driver.ReadUntilStable(ctx, s.info.Files, func() (databases []*idbdump.Database, _ bool, failure error) {
		for _, path := range s.paths {
			f, err := openFile(path)
			if err != nil {
				failure = err
				continue
			}
			f.Close()
			if f.DB.Version > 0 { // version 0 means that creating the database never finished
				databases = append(databases, f.DB)
			}
		}
		return databases, false, failure
	})
}

// openDatabase opens the file that holds the database of that name.
func (s *Store) openDatabase(name string) (*file, error) {
	failure := fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.info.Path, name)
	for _, path := range s.paths {
		f, err := openFile(path)
		if err != nil {
			failure = err // this file may be the one, so do not claim that the database is missing
			continue
		}
		if f.DB.Name == name {
			return f, nil
		}
		f.Close()
	}
	return nil, failure
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	return driver.ReadUntilStable(ctx, s.info.Files, func() (*idbdump.Database, bool, error) {
		f, err := s.openDatabase(database)
		if err != nil {
			return nil, false, err
		}
		defer f.Close()
		err = f.loadRows()
		if f.CheckpointedSinceOpen() {
			return nil, false, driver.ErrConcurrentWrite
		}
		return f.DB, len(f.DB.Problems()) > 0, err
	})
}

// DeletedRows implements [driver.Recoverable].
func (s *Store) DeletedRows(database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	f, err := s.openDatabase(database)
	if errors.Is(err, idbdump.ErrMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for lost rows: %w", err)
	}
	defer f.Close()
	return f.searchAllPages(skip)
}
