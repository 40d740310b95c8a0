// Package firefox reads the IndexedDB databases in a Firefox profile on disk.
//
//	storage/default/scheme+++host+port/idb/NAME.sqlite     one file for each database
//	storage/default/scheme+++host+port/idb/NAME.files/N    its values of about 1 MB and more
package firefox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// Table is a table that only Firefox's databases have.
const Table = "object_data"

const storesFolder = "idb"

// A Store is some database files of one origin.
type Store struct {
	site  driver.Info
	paths []string
}

// Recognise returns the store that a directory with these entries is, or nil.
func Recognise(dir string, entries []fs.DirEntry) *Store {
	var paths []string
	for _, entry := range entries {
		// A name starts with a hash in decimal, which no other SQLite file in a profile does.
		if name := entry.Name(); strings.HasSuffix(name, ".sqlite") && name[0] >= '0' && name[0] <= '9' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) == 0 || filepath.Base(dir) != storesFolder && !btree.HasTable(paths[0], Table) {
		return nil
	}
	return Open(dir, paths...)
}

// Open returns the store that consists of these files.
func Open(path string, paths ...string) *Store {
	s := &Store{site: driver.Info{Format: "Firefox", Path: path, Profile: profileOf(path)}, paths: paths}
	for _, path := range paths {
		s.site.Files = append(s.site.Files, path, path+"-wal", valuesFolder(path))
		if s.site.Origin != "" {
			continue
		}
		if f, err := openFile(path); err == nil { // Catalog reports a failure
			f.Close()
			s.site.Origin, s.site.Partition = f.DB.Origin, f.partition
		}
	}
	return s
}

func valuesFolder(path string) string { return strings.TrimSuffix(path, ".sqlite") + ".files" }

// Info describes the store.
func (s *Store) Info() driver.Info { return s.site }

// Catalog lists the databases.
func (s *Store) Catalog(ctx context.Context) ([]*idbdump.Database, error) {
	return driver.ReadUntilStable(ctx, s.site.Files, func() (databases []*idbdump.Database, _ bool, failure error) {
		for _, path := range s.paths {
			if f, err := openFile(path); err != nil {
				failure = err
			} else if f.Close(); f.DB.Version > 0 {
				databases = append(databases, f.DB)
			}
		}
		return databases, false, failure
	})
}

func (s *Store) open(database string) (*file, error) {
	failure := fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.site.Path, database)
	for _, path := range s.paths {
		f, err := openFile(path)
		if err != nil {
			failure = err
			continue
		}
		if f.DB.Name == database {
			return f, nil
		}
		f.Close()
	}
	return nil, failure
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	return driver.ReadUntilStable(ctx, s.site.Files, func() (*idbdump.Database, bool, error) {
		f, err := s.open(database)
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
func (s *Store) DeletedRows(database string, skip driver.SkipFunc) (remnants []idbdump.Remnant, _ error) {
	f, err := s.open(database)
	if errors.Is(err, idbdump.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("look for lost rows: %w", err)
	}
	defer f.Close()
	kept := arena.New(new(arena.Budget))
	f.ScanAllPages(func(r *btree.Record) {
		if name, known := f.StoreNames[r.Int(rowStore)]; known && r.Len() == rowColumns && r.Blob(rowKey) != nil && kept.Err() == nil {
			found := idbdump.Remnant{Store: name, Row: f.row(r, &f.DB.Store(name).Schema, kept)}
			if found.File, found.Offset = r.Where(); found.Key != "" && !skip(name, found.Row) {
				remnants = append(remnants, found)
			}
		}
	})
	return remnants, kept.Err()
}
