package chromium

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/leveldb"
	"recached/internal/files"
)

const (
	defaultProfile = "Default"
	storesFolder   = "IndexedDB"
	bucketsFolder  = "WebStorage"
	// bucketStoreName is the name, before the extension, of a LevelDB store in a storage bucket (WebStorage/N).
	// Outside a bucket, the name starts with the origin: scheme_host_port.indexeddb.
	bucketStoreName = "indexeddb"
	// comparator is the name of the key order that Chromium records in each of its IndexedDB LevelDBs.
	comparator = "idb_cmp1"
)

// A layout is the set of folders in which a browser looks for one store.
type layout struct {
	format format
	// dir is the parent of the store's folders.
	dir string
	// parts are the names of the store's folders. The first is the main part: if it is missing, the browser
	// takes it that there is no store. A LevelDB store has a second part, for its blobs.
	parts []string
}

// layoutAt returns the layout of the store whose main folder is at path.
func layoutAt(path string, f format) layout {
	name := filepath.Base(path)
	l := layout{format: f, dir: filepath.Dir(path), parts: []string{name}}
	if f == (levelDBFormat{}) {
		l.parts = append(l.parts, strings.TrimSuffix(name, levelDBSuffix)+blobSuffix)
	}
	return l
}

// formatAt returns the format of the store at path, even if an unfinished swap has moved the store away. The
// folder's name usually shows the format, but a user's copy of a store may have any name.
func formatAt(path string) format {
	moved := swap{folder: path + swapSuffix}.oldPath(filepath.Base(path))
	if strings.HasSuffix(path, levelDBSuffix) || leveldb.Comparator(moved) == comparator {
		return levelDBFormat{}
	}
	return sqliteFormat{}
}

func (l layout) mainPart() string { return l.parts[0] }

// livePath returns the path at which the browser looks for one of the store's folders, given its name.
func (l layout) livePath(part string) string { return filepath.Join(l.dir, part) }

// mainPath returns the path at which the browser looks for the store's main folder, which holds the rows.
func (l layout) mainPath() string { return l.livePath(l.mainPart()) }

// otherFormat returns where a browser keeps the same origin's store if it uses the other format.
func (l layout) otherFormat() layout {
	name := l.mainPart()
	switch {
	case name == bucketStoreName+levelDBSuffix:
		return layoutAt(l.dir, sqliteFormat{})
	case l.format == levelDBFormat{}:
		id := strings.TrimSuffix(name, "."+bucketStoreName+levelDBSuffix)
		return layoutAt(l.livePath(id), sqliteFormat{})
	case name == storesFolder:
		return layoutAt(filepath.Join(l.dir, name, bucketStoreName+levelDBSuffix), levelDBFormat{})
	default:
		return layoutAt(l.livePath(levelDBFormat{}.partNames(name)[0]), levelDBFormat{})
	}
}

// holdsStore reports whether the store's main folder has a file that can hold rows.
// The folder alone proves nothing, since a browser also leaves folders with no such file.
func (l layout) holdsStore() bool {
	entries, err := os.ReadDir(l.mainPath())
	if err != nil {
		return files.Exists(l.mainPath())
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if l.format == (sqliteFormat{}) {
			return isSQLiteName(entry.Name()) || entry.Name() == sqliteName("")
		}
		return !slices.Contains([]string{"LOCK", "LOG", "LOG.old"}, entry.Name())
	})
}

// giveToOwner makes the owner of l.dir the owner of everything under path.
// Otherwise a run under sudo would leave files that the user's browser cannot open.
func (l layout) giveToOwner(path string) error {
	owner, err := os.Stat(l.dir)
	if err != nil {
		return err
	}
	return files.CopyOwner(path, owner)
}

func (l layout) copyAsOwner(from, to string) error {
	if err := files.Copy(from, to); err != nil {
		return err
	}
	return l.giveToOwner(to)
}
