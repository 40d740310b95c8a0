package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/chromium"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/dumpfile"
	"recached/idbdump/internal/firefox"
	"recached/idbdump/internal/mobile"
	"recached/idbdump/internal/playwright"
	"recached/internal/fault"
	"recached/internal/files"
)

// maxFile bounds a dump or a stream. Base64 makes a dump a third larger than its rows.
const maxFile = 2 * arena.MaxTotal

var errUnknownFile = errors.New("it is no dump, zip, Playwright storage state or cache database")

func (f *Found) openPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && chromium.StandIn(path) != "":
		f.searchFolder(ctx, chromium.StandIn(path))
	case err != nil:
		return fault.Errorf(ErrBadPath, "%s: %w", path, files.Cause(err))
	case info.IsDir():
		f.searchFolder(ctx, path)
	case info.Mode().IsRegular():
		return f.openFile(ctx, path)
	default:
		pipe, err := os.Open(path)
		if err != nil {
			return err
		}
		defer pipe.Close()
		return f.openStream(ctx, pipe, path)
	}
	return nil
}

// openStream keeps a stream in a scratch file, since telling formats apart reads it more than once.
func (f *Found) openStream(ctx context.Context, r io.Reader, name string) error {
	scratch, err := f.scratch()
	if err != nil {
		return err
	}
	path := filepath.Join(scratch, "stream")
	spool, err := os.Create(path)
	if err != nil {
		return err
	}
	defer spool.Close()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(spool, io.LimitReader(r, maxFile+1))
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done(): // a read of a terminal cannot be interrupted
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	f.standIn(path, name, "what was read from "+name+" cannot be changed in place")
	if err := f.openFile(ctx, path); err != nil {
		return fault.Errorf(err, "%s", f.shown(err.Error()))
	}
	return nil
}

func (f *Found) scratch() (string, error) {
	dir, remove, err := files.Scratch("")
	if err != nil {
		return "", err
	}
	f.cleanUp = append(f.cleanUp, remove)
	return dir, nil
}

// standIn records that a scratch path stands for what the user named.
func (f *Found) standIn(scratch, name, readOnly string) {
	outer := f.shown
	f.shown = func(text string) string { return outer(strings.ReplaceAll(text, scratch, name)) }
	f.readOnly = readOnly
}

func (f *Found) openFile(ctx context.Context, path string) error {
	file, size, err := files.OpenRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, len(btree.Magic))
	read, _ := file.ReadAt(head, 0) // a shorter file is told apart below
	switch {
	case size == 0:
		return fmt.Errorf("%s is empty; export or copy it again", path)
	case strings.HasPrefix(string(head[:read]), "PK"):
		return f.openZip(ctx, path)
	case string(head) == btree.Magic:
		return f.openSQLite(ctx, path)
	case size > maxFile:
		return fmt.Errorf("%s is larger than the limit of %d GiB", path, maxFile>>30)
	}
	dump, err := dumpfile.Open(ctx, path)
	if err == nil {
		f.addFile(dump, dump.File)
		return nil
	}
	if !errors.Is(err, idbdump.ErrNotDump) {
		return fmt.Errorf("%s: %w", path, err)
	}
	origins, failure := playwright.Read(path, io.NewSectionReader(file, 0, size))
	if f.places = append(f.places, origins...); errors.Is(failure, playwright.ErrOther) {
		return fmt.Errorf("%s: %w (%w); for a browser's own files, name their folder", path, errUnknownFile, err)
	}
	return failure
}

func (f *Found) openSQLite(ctx context.Context, path string) error {
	switch resolved := files.Resolve(path); {
	case mobile.Is(resolved):
		file, err := mobile.Open(ctx, path)
		if err != nil {
			return err
		}
		f.addFile(file, file.File)
	case btree.HasTable(resolved, firefox.Table):
		f.places = append(f.places, firefox.Open(path, resolved))
	case btree.HasTable(resolved, "indexed_db_metadata"):
		f.places = append(f.places, chromium.OpenFile(ctx, path))
	default:
		return fmt.Errorf("%s: %w: it is a SQLite file with no readable tables of one; if a -wal file belongs to it, copy that too", path, errUnknownFile)
	}
	return nil
}

// addFile adds a dump or a mobile file. A scratch copy of one keeps the rows that were read, since it goes when f is closed.
func (f *Found) addFile(p driver.Store, file *driver.File) {
	if f.readOnly != "" {
		p = &file.InMemory
	}
	f.places = append(f.places, p)
}
