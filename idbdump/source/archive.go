package source

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/unpack"
)

// maxArchiveDepth is how deeply archives may be nested. A compressed tar counts as one.
const maxArchiveDepth = 5

const (
	archiveIsReadOnly = "an archive is never changed. To change its files, unpack it and name the result"
	flatIsReadOnly    = "these files have backslashes in their names, so no browser can use them. " +
		"To change them, unpack their zip again with a program that makes folders"
)

// An archive is something to unpack.
type archive struct {
	path        string
	whyReadOnly string
	unpack      func(dir string, budget *unpack.Budget) (unpack.Result, error)
}

func archiveInFile(ctx context.Context, kind unpack.Kind, file driver.Candidate) archive {
	return archive{file.Path, archiveIsReadOnly, func(dir string, budget *unpack.Budget) (unpack.Result, error) {
		return kind.Unpack(ctx, file, dir, budget)
	}}
}

// archiveOfFlatFiles treats the files of a folder that have flat names (see [unpack.IsFlatName]) as one archive.
func archiveOfFlatFiles(ctx context.Context, paths []string) archive {
	folder := filepath.Dir(paths[0])
	return archive{folder, flatIsReadOnly, func(dir string, budget *unpack.Budget) (unpack.Result, error) {
		return unpack.FlatFiles(ctx, paths, dir, budget)
	}}
}

// openArchive unpacks an archive into a temporary folder, and searches that like any other folder.
func (f *Found) openArchive(ctx context.Context, packed archive, how opening) error {
	copies := &f.copies
	switch {
	case copies.depth <= 1:
		copies.wentTooDeep = false
	case copies.wentTooDeep: // that has been reported, and each further level may multiply the archives
		return nil
	case copies.depth == maxArchiveDepth:
		copies.wentTooDeep = true
		return fmt.Errorf("%s lies deeper than the limit of %d archives in one another, so the archives around it "+
			"were not all opened. Unpack the outer ones", packed.path, maxArchiveDepth)
	}
	copied, err := copies.add(packed.path, packed.whyReadOnly)
	if err != nil {
		return err
	}
	storesBefore := len(f.stores)
	budgetBefore := *copies.budget
	copies.depth++
	err = f.unpackAndOpen(ctx, packed, copied, how)
	copies.depth--

	// A folder of many archives must not fill the disk. So those that are kept share one budget, and the others
	// give back what they took. One inside another gives back nothing, or there would be no end to the work.
	if !slices.ContainsFunc(f.stores[storesBefore:], needsItsFiles) {
		os.RemoveAll(copied.dir)
		if copies.depth == 0 {
			*copies.budget = budgetBefore
		}
	}
	return err
}

// needsItsFiles is false for a JSON file, whose rows are all in memory.
func needsItsFiles(store driver.Store) bool { return len(store.Info().Files) > 0 }

func (f *Found) unpackAndOpen(ctx context.Context, packed archive, copied *tempCopy, how opening) error {
	result, err := packed.unpack(copied.dir, f.copies.budget)
	if err != nil {
		return fmt.Errorf("%s: %w", packed.path, err)
	}
	copied.file = result.File
	copied.failures = result.Failures
	if copied.file != "" {
		return f.explainByUnpacking(f.openFile(ctx, copied.file, how), copied.file)
	}
	if reason := copied.failures[copied.dir]; reason != "" {
		f.addProblem(fmt.Errorf("only part of %s could be unpacked, so a cache in it may be missed: %s",
			packed.path, reason))
	}
	f.reportLinksToStores(copied, how.inner)
	return f.openPath(ctx, filepath.Join(copied.dir, how.inner))
}

// reportLinksToStores tells of the symbolic links that stand in for a store, or for a browser's folder of stores.
// They are not unpacked, so the search would pass them by. inner is the part of the archive that is searched.
func (f *Found) reportLinksToStores(copied *tempCopy, inner string) {
	for _, path := range slices.Sorted(maps.Keys(copied.failures)) {
		name, parent := filepath.Base(path), filepath.Base(filepath.Dir(path))
		holdsStores := name == "IndexedDB" || name == "idb" || parent == "IndexedDB" && filepath.Ext(name) != ".blob"
		if holdsStores && !isReachable(path) && isAtOrBelow(path, filepath.Join(copied.dir, inner)) {
			f.addProblem(notUnpackedError(path, copied.failures[path]))
		}
	}
}

// explainByUnpacking replaces the error from opening a file, if the real cause is that it could not be unpacked.
func (f *Found) explainByUnpacking(err error, path string) error {
	if reason := f.copies.whyNotUnpacked(path); err != nil && reason != "" {
		return notUnpackedError(path, reason)
	}
	return err
}

func notUnpackedError(path, reason string) error {
	return fmt.Errorf("%s could not be unpacked: %s", path, reason)
}

// openInsideArchive opens a path that leads into an archive, such as profile.zip/Default. That is how the path of
// a cache in an archive is shown. It returns false for any other path that does not exist.
func (f *Found) openInsideArchive(ctx context.Context, path string) (bool, error) {
	outer := filepath.Clean(path)
	var how opening
	for !isReachable(outer) && outer != filepath.Dir(outer) {
		how.inner = filepath.Join(filepath.Base(outer), how.inner)
		outer = filepath.Dir(outer)
	}
	if !filepath.IsLocal(how.inner) {
		return false, nil
	}
	if info, err := os.Stat(outer); err == nil && info.Mode().IsRegular() {
		return true, f.openFile(ctx, outer, how)
	}
	if flat := flatFilesIn(outer); len(flat) > 0 {
		return true, f.openArchive(ctx, archiveOfFlatFiles(ctx, flat), how)
	}
	return false, nil
}

// isReachable is false for a path that leads through a file, as well as for one that is missing.
func isReachable(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func flatFilesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // the caller reports that the path cannot be opened
	for _, entry := range entries {
		if isFlatFile(entry) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
