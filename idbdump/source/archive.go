package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/driver"
)

// These limits keep a huge or malicious archive from filling the disk or taking very long.
const (
	maxUnpackedBytes  = 4 << 30
	maxArchiveEntries = 500_000
	// maxArchiveDepth is how deeply archives may be nested. With 1, an archive in an archive is not opened.
	maxArchiveDepth = 1
	// If an archive holds no store and has fewer entries than smallArchiveEntries, its files are tried one by one, in
	// case one of them is a dump.
	smallArchiveEntries = 100
)

// An archive says how one kind of archive is recognised and unpacked.
type archive struct {
	// description names it in messages, as in "a zip".
	description string
	// extension is how the name of such a file usually ends. An archive is recognised whatever its name.
	extension string
	matches   func(file driver.Candidate) bool
	// unpack writes the archive's regular files under dir, and nothing outside it.
	// It keeps to maxUnpackedBytes and maxArchiveEntries.
	unpack func(ctx context.Context, file driver.Candidate, dir string) (unpacked, error)
}

// unpacked says what came out of an archive.
type unpacked struct {
	// files are the paths of the files that were written.
	files []string
	// entries counts all of the archive's entries, including its folders.
	entries int
	// warnings name the entries that were left out because they are unsafe.
	warnings []string
}

// openArchive unpacks an archive into a temporary folder, and searches that like any other folder.
func (f *Found) openArchive(ctx context.Context, kind archive, file driver.Candidate) error {
	if f.archiveDepth == maxArchiveDepth {
		return unknownFileError(file.Path, nil)
	}
	f.archiveDepth++
	defer func() { f.archiveDepth-- }()
	dir, err := f.makeTempDir()
	if err != nil {
		return err
	}
	content, err := kind.unpack(ctx, file, dir)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	f.warnings = append(f.warnings, content.warnings...)
	f.showAs(dir, file.Path)
	f.whyReadOnly = kind.description + " is never changed. To change its files, unpack it and name the folder"
	f.searchFolder(ctx, dir)
	f.create = nil
	if f.query.WholeArchive || len(f.stores) == 0 && content.entries < smallArchiveEntries {
		f.openSingleFiles(ctx, content.files)
	}
	return nil
}

// openSingleFiles opens the unpacked files that a search of folders does not look at, such as dumps.
func (f *Found) openSingleFiles(ctx context.Context, paths []string) {
	for _, path := range paths {
		if f.query.WholeArchive && isNamedAsArchive(path) {
			f.Problems = append(f.Problems,
				errors.New(f.userPaths(path)+" is an archive in an archive, and was not opened. Unpack the outer one"))
		}
		if !isNamedAsSingleFile(path) {
			continue
		}
		err := f.openFile(ctx, path)
		if err != nil && !errors.Is(err, ErrUnknownFile) || errors.Is(err, errEmptyFile) {
			f.Problems = append(f.Problems, errors.New(f.userPaths(err.Error())))
		}
	}
}

func isNamedAsSingleFile(path string) bool {
	return slices.ContainsFunc(formats, func(format driver.Format) bool {
		return format.ArchiveExtension != "" && strings.EqualFold(format.ArchiveExtension, filepath.Ext(path))
	})
}

func isNamedAsArchive(path string) bool {
	return slices.ContainsFunc(archives, func(kind archive) bool {
		return strings.EqualFold(kind.extension, filepath.Ext(path))
	})
}
