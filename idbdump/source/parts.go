package source

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// A Part is a file or a folder that can be searched by itself, as a Query.Path.
type Part struct {
	Path string
	// Incidental is set for a file that nobody is likely to have put there as a cache, such as a hidden file or one of a
	// browser's own. It is not worth a message if it fails with [ErrUnknownFile], or holds no cache.
	Incidental bool
	// Err is set if the path cannot be searched at all.
	Err error
}

// Parts divides all that lies at a path into profiles, stores and single files. Searching each by itself finds every
// cache, including the dumps and archives that a search of the whole folder passes over, and needs memory for only one
// at a time. A few caches, such as a mobile file inside a profile, may be found through two parts.
func Parts(ctx context.Context, path string) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() || folderToSearch(path) != path {
			yield(Part{Path: path})
			return
		}
		walker := &partWalker{folderSearch: new(Found).newFolderSearch(), yield: yield}
		walker.divide(ctx, path, surroundings{})
	}
}

type partWalker struct {
	*folderSearch
	yield   func(Part) bool
	stopped bool
}

// surroundings say what a folder lies in.
type surroundings struct {
	// inPart is set if a folder above is a part, whose search finds the stores in this one.
	inPart bool
	// inBrowser is set if a folder above belongs to a browser.
	inBrowser bool
}

func (w *partWalker) add(part Part) { w.stopped = w.stopped || !w.yield(part) }

func (w *partWalker) divide(ctx context.Context, dir string, within surroundings) {
	resolved := files.Resolve(dir)
	if w.visited[resolved] {
		return
	}
	w.visited[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		if !within.inPart { // otherwise the search of that part reports it
			w.add(Part{Path: dir, Err: unlistedFolderError(err)})
		}
		return
	}
	match := w.matchFolder(ctx, driver.Folder{Path: dir, Entries: entries})
	if !within.inPart && (match.Store != nil || match.IsProfile || match.BelongsToBrowser) {
		w.add(Part{Path: dir})
		within.inPart = true
	}
	if match.Store != nil || match.SkipAll {
		return
	}
	within.inBrowser = within.inBrowser || match.BelongsToBrowser
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case w.stopped || ctx.Err() != nil:
			return
		case isOurOwn(path) || isMacMetadata(entry.Name()+"/") || slices.Contains(match.SkipFolders, entry.Name()):
		case isFolder(path, entry):
			w.divide(ctx, path, within)
		case !within.inBrowser:
			w.addFile(path, entry, isHiddenOrSidecar(entry.Name()))
		case isNamedAsSingleFile(path) || isNamedAsArchive(path):
			w.addFile(path, entry, true)
		}
	}
}

func (w *partWalker) addFile(path string, entry fs.DirEntry, isIncidental bool) {
	part := Part{Path: path, Incidental: isIncidental}
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		part.Err = fmt.Errorf("%s is not a regular file: %w", entry.Name(), ErrUnknownFile)
	}
	w.add(part)
}

// isHiddenOrSidecar recognises the files that an operating system or SQLite puts beside the user's own.
func isHiddenOrSidecar(name string) bool {
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return strings.HasPrefix(name, ".") || slices.ContainsFunc([]string{"-wal", "-shm", "-journal"}, hasSuffix)
}
