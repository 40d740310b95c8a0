package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/unpack"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/internal/memory"
)

// These errors also match [ErrUnknownFile].
var (
	errEmptyFile     = fault.Errorf(ErrUnknownFile, "the file is empty")
	errUnrelatedFile = fault.Errorf(ErrUnknownFile, "the file has nothing to do with a cache")
)

// An opening says how a file came to be opened.
type opening struct {
	// inner, if set, is the path inside the file that the user named. The file must then be an archive.
	inner string
	// isLoose is set if a search came across the file. It then fails with errUnrelatedFile, unless it is plainly meant
	// to hold a cache.
	isLoose bool
	// isBesideStore is set for a loose file in a store's own folder. It is opened only as a dump or an archive.
	isBesideStore bool
}

// openPath opens whatever is at a path: a folder, a file or a pipe.
func (f *Found) openPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && folderToSearch(path) != path:
		f.openFolder(ctx, path)
	case err != nil:
		if isInside, err := f.openInsideArchive(ctx, path); isInside {
			return err
		}
		return badPathError(path, err)
	case info.IsDir():
		f.openFolder(ctx, path)
	case info.Mode().IsRegular():
		return f.explainByUnpacking(f.openFile(ctx, path, opening{}), path)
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

func badPathError(path string, cause error) error {
	return fault.Errorf(ErrBadPath, "%s: %w", path, files.Cause(cause))
}

// openFile opens a file as the first archive or format that recognises it.
func (f *Found) openFile(ctx context.Context, path string, how opening) (err error) {
	defer memory.Recover(&err)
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
	kind, isArchive := unpack.KindOf(file)
	switch {
	case isArchive && how.isLoose && isUnrelatedArchive(kind, file):
		return errUnrelatedFile
	case isArchive:
		return f.openArchive(ctx, archiveInFile(ctx, kind, file), how)
	case how.inner != "":
		return badPathError(filepath.Join(path, how.inner), fmt.Errorf("%s is not a folder or an archive", path))
	case how.isBesideStore && !resemblesJSONFormat(file) && !hasJSONName(path):
		return errUnrelatedFile
	}
	err = f.openAsFormat(ctx, file, how.isLoose && !resemblesJSONFormat(file))
	if errors.Is(err, ErrUnknownFile) && unpack.HasArchiveName(path) {
		return fault.Errorf(ErrUnknownFile, "%s is named as an archive, but does not start as one. It may be "+
			"damaged, or one part of several. Unpack it with another program, and name the result", path)
	}
	return err
}

// openAsFormat opens a file as the first format that recognises it. If the file may well be unrelated, it is not
// parsed unless its name suggests it, and a failure to parse it is no problem.
func (f *Found) openAsFormat(ctx context.Context, file driver.Candidate, mayBeUnrelated bool) error {
	var hint error
	for _, format := range formats {
		isLongShot := mayBeUnrelated && format.Resembles != nil
		if isLongShot && !format.HasExtension(file.Path) {
			continue
		}
		stores, err := format.OpenFile(ctx, file)
		switch {
		case isLongShot && err != nil:
		case !errors.Is(err, driver.ErrOtherFormat):
			f.addStores(stores...)
			return err
		case hint == nil && err.Error() != driver.ErrOtherFormat.Error():
			hint = err
		}
	}
	if mayBeUnrelated {
		return errUnrelatedFile
	}
	return unknownFileError(file.Path, hint)
}

// unknownFileError lists what can be read. hint, if not nil, is a format's reason for not taking the file.
func unknownFileError(path string, hint error) error {
	var known []string
	for _, format := range formats {
		known = append(known, format.Description)
	}
	message := fmt.Sprintf("%s is not %s or an archive", path, strings.Join(known, ", "))
	if hint == nil {
		return fault.Errorf(ErrUnknownFile, "%s", message)
	}
	return fault.Errorf(ErrUnknownFile, "%s. %w", message, hint)
}

// maxHeldBytes is the total size of the files whose rows a search keeps in memory, apart from the first. A folder can
// have any number of dumps, and the others are read again when they are needed.
const maxHeldBytes = 16 << 20

// A loadedFile is a store that has read all its rows into memory, as [driver.File] does.
type loadedFile interface {
	Detach() driver.Store
	HeldBytes() int64
	Release()
}

// addStores records stores that were found. If a store is a temporary file whose rows are all in memory, only those
// rows are kept, so that they can still be read after [Found.Close] has deleted the file.
func (f *Found) addStores(stores ...driver.Store) {
	for _, store := range stores {
		file, isLoaded := store.(loadedFile)
		switch {
		case !isLoaded:
		case f.copies.whyReadOnly(store) != "":
			store = file.Detach()
		case f.heldBytes > 0 && f.heldBytes+file.HeldBytes() > maxHeldBytes:
			file.Release()
		default:
			f.heldBytes += file.HeldBytes()
		}
		f.stores = append(f.stores, store)
	}
}
