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

	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// errEmptyFile also matches [ErrUnknownFile].
var errEmptyFile = fault.Errorf(ErrUnknownFile, "the file is empty")

// openPath opens whatever is at a path: a folder, a file or a pipe.
func (f *Found) openPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && folderToSearch(path) != path:
		f.searchFolder(ctx, path)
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

// openStream saves a stream in a temporary file and opens that, because each format reads from the start.
func (f *Found) openStream(ctx context.Context, r io.Reader, name string) error {
	dir, err := f.makeTempDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "stream")
	saved, err := os.Create(path)
	if err != nil {
		return err
	}
	defer saved.Close()
	// A read from a terminal cannot be cancelled, so it is left behind in a goroutine if ctx ends.
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(saved, io.LimitReader(r, driver.MaxTextSize+1))
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	f.showAs(path, name)
	f.whyReadOnly = "what was read from " + name + " cannot be changed in place"
	return f.withUserPaths(f.openFile(ctx, path))
}

// openFile opens a file as the first archive or format that recognises it.
func (f *Found) openFile(ctx context.Context, path string) error {
	content, size, err := files.OpenRegular(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if size == 0 {
		return fault.Errorf(errEmptyFile, "%s is empty. Save or copy it again", path)
	}
	head := make([]byte, driver.HeadSize)
	length, _ := content.ReadAt(head, 0) // the file may be shorter, and a format reports any other failure
	file := driver.Candidate{Path: path, Size: size, Head: string(head[:length]), Content: content}
	for _, kind := range archives {
		if kind.matches(file) {
			return f.openArchive(ctx, kind, file)
		}
	}
	var hint error
	for _, format := range formats {
		stores, err := format.OpenFile(ctx, file)
		if !errors.Is(err, driver.ErrOtherFormat) {
			f.addStores(stores...)
			return err
		}
		if hint == nil && err.Error() != driver.ErrOtherFormat.Error() {
			hint = err
		}
	}
	return unknownFileError(path, hint)
}

// unknownFileError lists what can be read. hint, if not nil, is a format's reason for not taking the file.
func unknownFileError(path string, hint error) error {
	var known []string
	for _, format := range formats {
		known = append(known, format.Description)
	}
	for _, kind := range archives {
		known = append(known, kind.description)
	}
	last := len(known) - 1
	message := fmt.Sprintf("%s is not %s or %s", path, strings.Join(known[:last], ", "), known[last])
	if hint == nil {
		return fault.Errorf(ErrUnknownFile, "%s", message)
	}
	return fault.Errorf(ErrUnknownFile, "%s. %w", message, hint)
}

// addStores records stores that were found. If a store is a temporary file whose rows are all in memory, only those
// rows are kept, so that they can still be read after [Found.Close] has deleted the file.
func (f *Found) addStores(stores ...driver.Store) {
	for _, store := range stores {
		if file, ok := store.(interface{ Detach() driver.Store }); ok && f.whyReadOnly != "" {
			store = file.Detach()
		}
		f.stores = append(f.stores, store)
	}
}
