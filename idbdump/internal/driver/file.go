package driver

import (
	"context"
	"os"

	"recached/idbdump"
	"recached/internal/files"
)

// A File is a place whose one database is read whole, and read again once the file has changed.
type File struct {
	InMemory
	load   func(context.Context) (*idbdump.Database, error)
	paths  []string
	stamp  files.Stamp
	asRead os.FileInfo
}

// OpenFile reads the database in paths with load. The first path is the file itself, and the others its journals.
func OpenFile(ctx context.Context, site Info, paths []string, load func(context.Context) (*idbdump.Database, error)) (*File, error) {
	site.Single, site.Lock = true, paths[0]
	f := &File{InMemory: InMemory{Description: site}, load: load, paths: paths}
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	f.Description.Origin = f.Databases[0].Origin
	return f, nil
}

// Read returns the database as the file now has it.
func (f *File) Read(ctx context.Context, database string) (*idbdump.Database, error) {
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	return f.InMemory.Read(ctx, database)
}

// Forget makes the next read go to the file. A quick write need not change a file's size or time.
func (f *File) Forget() { f.asRead = nil }

// Changed reports whether the file was written or replaced after it was last read.
func (f *File) Changed() bool {
	now, err := os.Stat(f.paths[0])
	return err != nil || !os.SameFile(now, f.asRead) || files.StampOf(f.paths...) != f.stamp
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
	f.Databases, f.stamp, f.asRead = []*idbdump.Database{db}, stamp, info
	return nil
}
