package driver

import (
	"context"
	"os"

	"recached/idbdump"
	"recached/internal/files"
)

// A LoadFunc reads the whole database from a file.
type LoadFunc func(context.Context) (*idbdump.Database, error)

// A File is a store that is one file with one database. It keeps the rows in memory,
// and reads them again when the file has changed.
type File struct {
	InMemory
	load  LoadFunc
	paths []string
	// lastStamp and lastInfo are from just before the last read. Together they show a write or a replaced file.
	lastStamp files.Stamp
	lastInfo  os.FileInfo
	// keepsNoRows is set by [File.Release].
	keepsNoRows bool
}

// OpenFile reads a database with load. The first path is the file itself, and any others are its journals.
func OpenFile(ctx context.Context, info Info, paths []string, load LoadFunc) (*File, error) {
	info.Single = true
	info.Lock = paths[0]
	f := &File{InMemory: InMemory{Description: info}, load: load, paths: paths}
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	f.Description.Origin = f.Databases[0].Origin
	return f, nil
}

// Read returns the database as it is in the file at present.
func (f *File) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	if f.keepsNoRows {
		f.Invalidate()
		defer f.Release()
	}
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	return f.InMemory.Read(ctx, database)
}

// HeldBytes is the size of the file whose rows are in memory.
func (f *File) HeldBytes() int64 { return f.lastStamp.Bytes }

// Release frees the rows. From then on, each read goes to the file, and nothing of it is kept but its catalog.
func (f *File) Release() {
	f.keepsNoRows = true
	db := f.Databases[0]
	catalog := &idbdump.Database{Origin: db.Origin, Name: db.Name, Version: db.Version}
	for _, store := range db.Stores {
		store.Rows = nil
		catalog.Stores = append(catalog.Stores, store)
	}
	f.Databases = []*idbdump.Database{catalog}
}

// Detach returns a store of the rows in memory, which can still be read after the file has been deleted.
func (f *File) Detach() Store { return &f.InMemory }

// Invalidate makes the next read go to the file. Call it after a write, which may leave the size and time the same.
func (f *File) Invalidate() { f.lastInfo = nil }

// Changed reports whether the file was written or replaced after it was last read.
func (f *File) Changed() bool {
	current, err := os.Stat(f.paths[0])
	return err != nil || !os.SameFile(current, f.lastInfo) || files.StampOf(f.paths...) != f.lastStamp
}

func (f *File) refresh(ctx context.Context) error {
	if !f.Changed() {
		return nil
	}
	stamp := files.StampOf(f.paths...)
	info, err := os.Stat(f.paths[0])
	if err != nil {
		return err
	}
	db, err := f.load(ctx)
	if err != nil {
		return err
	}
	f.Databases = []*idbdump.Database{db}
	f.lastStamp = stamp
	f.lastInfo = info
	return nil
}
