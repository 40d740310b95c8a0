// Package dumpfile is a dump file as a place that can be changed.
package dumpfile

import (
	"context"
	"io"
	"os"

	"recached/idbdump"
	"recached/idbdump/internal/place"
	"recached/internal/fault"
	"recached/internal/files"
)

// A File is a dump that has been read.
type File struct {
	place.Held
	asRead files.Stamp
}

// Read reads the dump at path from r.
func Read(path string, r io.Reader) (*File, error) {
	stamp := files.StampOf(path)
	db, err := idbdump.Read(r)
	if err != nil {
		return nil, err
	}
	site := place.Site{Origin: db.Origin, Format: "dump file", Path: path, Single: true}
	return &File{place.Held{Where: site, Databases: []*idbdump.Database{db}}, stamp}, nil
}

// Prepare has nothing to check: a dump is never in use.
func (*File) Prepare(context.Context, place.Options) (place.Traits, error) {
	return place.Traits{}, nil
}

// Apply writes the changed dump beside the file, reads it back, and renames it into place.
func (f *File) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, _ place.Options) error {
	after, err := edit.Apply(before)
	if err != nil {
		return err
	}
	return files.Replace(f.Where.Path, func(w io.Writer) error { return idbdump.Write(w, after) }, func(written string) error {
		got, err := ReadPath(written)
		if err == nil {
			err = place.Confirm(got, after)
		}
		if err == nil && files.StampOf(f.Where.Path) != f.asRead {
			err = fault.Errorf(idbdump.ErrBusy, "%s changed after it was read; run the command again", f.Where.Path)
		}
		if err != nil {
			return err
		}
		return ctx.Err()
	})
}

// ReadPath reads a dump file.
func ReadPath(path string) (*idbdump.Database, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return idbdump.Read(file)
}
