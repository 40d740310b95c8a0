// Package files writes and copies files so that they are on disk when the call returns.
// What it creates is private to the user, since caches hold people's data.
package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file, and fails if the path exists. The file gets its name only once it is whole.
func Create(path string, write func(io.Writer) error) error {
	return CreateWith(path, func(temp string) error { return writeNew(temp, write) })
}

// CreateWith creates a file or a folder, and fails if the path exists.
// build makes it under a temporary name, and it is renamed to path once it is whole.
func CreateWith(path string, build func(temp string) error) error {
	lock, err := AcquireIfPossible(path)
	if err != nil {
		return err
	}
	defer lock.Release()
	if Exists(path) {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	if err := build(lock.Temp()); err != nil {
		return err
	}
	return Rename(lock.Temp(), path)
}

// Replace writes a file beside path, and renames it into place if check, which may be nil, accepts it.
// It keeps the permissions of the file that it replaces. The caller holds a [Lock] that covers path.
func Replace(path string, write func(io.Writer) error, check func(written string) error) error {
	path = Resolve(path)
	if leadsToDeletedFile(path) {
		return errDeleted
	}
	temp := path + tempSuffix
	if err := writeNew(temp, write); err != nil {
		return err
	}
	defer os.Remove(temp)
	if check != nil {
		if err := check(temp); err != nil {
			return err
		}
	}
	if old, err := os.Stat(path); err == nil {
		if err := errors.Join(os.Chmod(temp, old.Mode().Perm()), CopyOwner(temp, old)); err != nil {
			return err
		}
	}
	return Rename(temp, path)
}

var errDeleted = errors.New("it leads to a file that is open but deleted, so it cannot be replaced. Name another file")

// leadsToDeletedFile recognises a link that [Resolve] could not follow although it works, as /dev/stdout is when a
// test runner captures it. A rename would replace the link, and whoever holds the file would get nothing.
func leadsToDeletedFile(resolved string) bool {
	link, linkErr := os.Lstat(resolved)
	_, targetErr := os.Stat(resolved)
	return linkErr == nil && link.Mode()&fs.ModeSymlink != 0 && targetErr == nil
}

// writeNew writes a file that does not exist yet. A failure leaves no file.
func writeNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// Rename is [os.Rename] that also syncs both folders, so that a power cut cannot undo it.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(SyncDir(filepath.Dir(from)), SyncDir(filepath.Dir(to)))
}

// SyncDir puts a directory's entries on disk.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" { // Windows has no such call, and its file system logs renames itself
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Copy copies a file or a directory tree to a path that does not exist, following links.
func Copy(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if !info.IsDir() {
		if err := writeNew(to, func(w io.Writer) error { return copyContent(w, from) }); err != nil {
			return err
		}
		return SyncDir(filepath.Dir(to))
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := Copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return SyncDir(filepath.Dir(to))
}

func copyContent(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Exists is false only if it is certain that nothing is at path. It is true if path cannot be looked at.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
