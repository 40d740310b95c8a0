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

// bucketID is what a bucket's LevelDB is called, in place of an origin's ID.indexeddb.
const bucketID = "indexeddb"

// A layout is where a browser looks for one store.
type layout struct {
	format format
	// dir is the folder that holds parts.
	dir string
	// parts name the store's directories. The first is the one that a browser looks for.
	parts []string
}

// layoutAt returns the layout whose first part is at path.
func layoutAt(path string, f format) layout {
	name := filepath.Base(path)
	l := layout{format: f, dir: filepath.Dir(path), parts: []string{name}}
	if f == (levelFormat{}) {
		l.parts = append(l.parts, strings.TrimSuffix(name, levelSuffix)+blobSuffix)
	}
	return l
}

// formatAt returns the format of the store that belongs at path, even while a swap has moved it away.
// The name usually tells, but a copy of a store may have any name.
func formatAt(path string) format {
	moved := swap{folder: SwapFolder(path)}.old(filepath.Base(path))
	if strings.HasSuffix(path, levelSuffix) || leveldb.Comparator(moved) == comparator {
		return levelFormat{}
	}
	return sqliteFormat{}
}

func (l layout) live(part string) string { return filepath.Join(l.dir, part) }

// otherFormat returns where a browser keeps the same storage if it uses the other format.
func (l layout) otherFormat() layout {
	switch name := l.parts[0]; {
	case name == bucketID+levelSuffix:
		return layoutAt(l.dir, sqliteFormat{})
	case l.format == levelFormat{}:
		return layoutAt(l.live(strings.TrimSuffix(name, "."+bucketID+levelSuffix)), sqliteFormat{})
	case name == storesFolder:
		return layoutAt(filepath.Join(l.dir, name, bucketID+levelSuffix), levelFormat{})
	default:
		return layoutAt(l.live(levelFormat{}.partNames(name)[0]), levelFormat{})
	}
}

// holdsStore reports whether the first part has any file that can hold rows. A browser also leaves folders without one.
func (l layout) holdsStore() bool {
	entries, err := os.ReadDir(l.live(l.parts[0]))
	if err != nil {
		return files.Exists(l.live(l.parts[0]))
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if l.format == (sqliteFormat{}) {
			return isSQLiteName(entry.Name()) || entry.Name() == sqliteName("")
		}
		return !slices.Contains([]string{"LOCK", "LOG", "LOG.old"}, entry.Name())
	})
}

// giveToOwner gives a tree to the owner of the store's folder, so that a run under sudo locks nobody out.
func (l layout) giveToOwner(path string) error {
	owner, err := os.Stat(l.dir)
	if err != nil {
		return err
	}
	return files.OwnLike(path, owner)
}

func (l layout) copyAsOwner(from, to string) error {
	if err := files.Copy(from, to); err != nil {
		return err
	}
	return l.giveToOwner(to)
}
