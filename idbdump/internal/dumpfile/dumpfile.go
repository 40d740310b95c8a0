// Package dumpfile is a dump file as a place that can be changed.
package dumpfile

import (
	"context"
	"io"
	"os"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// Format is the name of the format, as users see it.
const Format = "dump file"

// A File is a dump.
type File struct{ *driver.File }

// Open reads the dump at path.
func Open(ctx context.Context, path string) (*File, error) {
	resolved := files.Resolve(path)
	file, err := driver.OpenFile(ctx, driver.Info{Format: Format, Path: path}, []string{resolved},
		func(context.Context) (*idbdump.Database, error) { return read(path) })
	return &File{file}, err
}

// Prepare has nothing to check: no program keeps a dump open.
func (*File) Prepare(context.Context, driver.Options) (driver.Status, error) {
	return driver.Status{}, nil
}

// Apply writes the changed dump beside the file, reads it back, and renames it into place.
func (f *File) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, _ driver.Options) error {
	after, err := edit.Apply(before)
	if err != nil {
		return err
	}
	defer f.Forget()
	return files.Replace(f.Description.Path, func(w io.Writer) error { return idbdump.Write(w, after) }, func(written string) error {
		got, err := read(written)
		if err != nil {
			return err
		}
		if err := driver.CheckResult(got, after); err != nil {
			return err
		}
		if f.Changed() {
			return fault.Errorf(idbdump.ErrBusy, "%s changed after it was read; run the command again", f.Description.Path)
		}
		return ctx.Err()
	})
}

func read(path string) (*idbdump.Database, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return idbdump.Read(file)
}
