package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/internal/memory"
)

// A Stamp records the names, sizes and times of some files. Compare two with == to see whether any was written.
type Stamp struct {
	// Bytes is their total size.
	Bytes   int64
	listing string
}

// StampOf returns the stamp of every file under paths. Missing paths count as empty.
func StampOf(paths ...string) Stamp {
	var stamp Stamp
	var listing strings.Builder
	add := func(name string, info fs.FileInfo) {
		if info.Mode().IsRegular() {
			stamp.Bytes += info.Size()
			fmt.Fprintln(&listing, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			continue
		}
		add(root, info)
		if !info.IsDir() {
			continue
		}
		// A file that vanishes or cannot be listed shows as a difference, so errors need no report.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil {
				if info, err := entry.Info(); err == nil {
					add(name, info)
				}
			}
			return nil
		})
	}
	stamp.listing = listing.String()
	return stamp
}

// SameContent reports whether two folders have the same files, byte for byte. It does not look in subfolders.
func SameContent(a, b string) bool {
	left, errLeft := os.ReadDir(a)
	right, errRight := os.ReadDir(b)
	if errLeft != nil || errRight != nil {
		return false
	}
	return slices.EqualFunc(left, right, func(x, y fs.DirEntry) bool {
		first, errFirst := os.ReadFile(filepath.Join(a, x.Name()))
		second, errSecond := os.ReadFile(filepath.Join(b, x.Name()))
		return x.Name() == y.Name() && errFirst == nil && errSecond == nil && bytes.Equal(first, second)
	})
}

// ReadLimited reads a whole regular file of at most limit bytes. It reuses buffer if that is large enough.
func ReadLimited(path string, limit int64, buffer []byte) ([]byte, error) {
	file, size, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	buffer = memory.Resize(buffer, int(size))
	_, err = file.ReadAt(buffer, 0)
	return buffer, err
}

// OpenRegular opens a file and returns its size. It refuses pipes and devices, which could block.
func OpenRegular(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// Cause returns what went wrong with a file, without the path that the caller already names.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
