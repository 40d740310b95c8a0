package btree

import (
	"context"
	"errors"
	"fmt"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// A Reader is a [Database] whose name, version and object stores have been read, with the functions that read its rows.
type Reader struct {
	*Database
	// LoadRows gives each object store in DB its rows, and checks the rest of the file for damage.
	LoadRows func(*arena.Budget) error
	// DecodeOldRow decodes a record from a page that may belong to any table, or to none. The row's key is "" if the
	// record is not a row of an object store.
	DecodeOldRow func(r *Record, kept *arena.Arena) (store string, row idbdump.Row)
}

// A Store is a [driver.Store] of SQLite files that each hold one database. A browser may be writing to them.
type Store struct {
	Description driver.Info
	Paths       []string
	// Open opens one of the paths.
	Open func(path string) (Reader, error)
}

// Info returns the store's origin, format and paths.
func (s *Store) Info() driver.Info { return s.Description }

// Catalog lists the databases, without their rows. If a file is unreadable, it returns the others and an error.
func (s *Store) Catalog(ctx context.Context) ([]*idbdump.Database, error) {
	list := func() (databases []*idbdump.Database, _ bool, failure error) {
		for _, path := range s.Paths {
			f, err := s.Open(path)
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
	}
	return driver.ReadUntilStable(ctx, s.Description.Files, list)
}

// openDatabase opens the file that holds the database of that name.
func (s *Store) openDatabase(name string) (Reader, error) {
	failure := fault.Errorf(idbdump.ErrMissing, "%s holds no database named %q", s.Description.Path, name)
	for _, path := range s.Paths {
		f, err := s.Open(path)
		if err != nil {
			failure = err // this file may be the one, so do not claim that the database is missing
			continue
		}
		if f.DB.Name == name {
			return f, nil
		}
		f.Close()
	}
	return Reader{}, failure
}

// Read decodes one database.
func (s *Store) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	return driver.ReadUntilStable(ctx, s.Description.Files, func() (*idbdump.Database, bool, error) {
		db, err := arena.Fill(func(budget *arena.Budget) (*idbdump.Database, error) { return s.read(database, budget) })
		return db, err == nil && len(db.Problems()) > 0, err
	})
}

func (s *Store) read(database string, budget *arena.Budget) (*idbdump.Database, error) {
	f, err := s.openDatabase(database)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = f.LoadRows(budget)
	if f.CheckpointedSinceOpen() {
		return nil, driver.ErrConcurrentWrite
	}
	return f.DB, err
}

// DeletedRows implements [driver.Recoverable]. It searches every page of the file, including old and free ones.
func (s *Store) DeletedRows(database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	f, err := s.openDatabase(database)
	if errors.Is(err, idbdump.ErrMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for lost rows: %w", err)
	}
	defer f.Close()
	var rows []idbdump.Remnant
	kept := arena.New(new(arena.Budget))
	f.ScanAllPages(func(r *Record) {
		if kept.Err() != nil {
			return
		}
		store, row := f.DecodeOldRow(r, kept)
		if row.Key != "" && !skip(store, row) {
			path, offset := r.Where()
			rows = append(rows, idbdump.Remnant{Store: store, Row: row, File: path, Offset: offset})
		}
	})
	return rows, kept.Err()
}
