package chromium

import (
	"context"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/leveldb"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/files"
)

const (
	storesFolder  = "IndexedDB"
	bucketsFolder = "WebStorage"
	comparator    = "idb_cmp1"
)

// Recognise returns the store that a directory with these entries is, or nil.
// The folder of an unfinished swap stands for a store that the swap has moved away.
func Recognise(ctx context.Context, dir string, entries []fs.DirEntry) *Store {
	has := func(match func(name string) bool) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return match(e.Name()) })
	}
	if original, isSwap := strings.CutSuffix(dir, swapSuffix); isSwap {
		l := layoutAt(original, formatAt(original))
		if l.holdsStore() || l.otherFormat().holdsStore() || !files.Exists(filepath.Join(dir, journalName)) {
			return nil
		}
		return newStore(ctx, original, l.format)
	}
	if l := layoutAt(dir, formatAt(dir)); l.format == (levelFormat{}) && l.swap().halfDone() {
		return nil // a browser left the folder without a store, and the swap's folder stands for it
	}
	switch {
	case strings.HasSuffix(dir, "indexeddb"+levelSuffix),
		has(func(name string) bool { return name == "CURRENT" }) && leveldb.Comparator(dir) == comparator:
		return newStore(ctx, dir, levelFormat{})
	case has(isSQLiteName):
		return newStore(ctx, dir, sqliteFormat{})
	}
	return nil
}

// SwapFolder returns the folder through which the store at path is swapped.
func SwapFolder(path string) string { return path + swapSuffix }

// StandIn returns the folder to search for a store that is not at path because a swap was killed, or "".
// That is the swap's own, unless a browser has since made a store in the other format.
func StandIn(path string) string {
	path = filepath.Clean(path)
	if !files.Exists(path + swapSuffix) {
		return ""
	}
	if other := layoutAt(path, formatAt(path)).otherFormat(); other.holdsStore() {
		return other.live(other.parts[0])
	}
	return path + swapSuffix
}

// IsWorkFolder reports whether a directory holds a store's blobs or a swap's copies, and no store of its own.
func IsWorkFolder(dir string) bool {
	return strings.HasSuffix(dir, swapSuffix) || strings.HasSuffix(dir, "indexeddb"+blobSuffix)
}

// OpenFile returns the store that holds only the database in one SQLite file.
func OpenFile(ctx context.Context, path string) *Store {
	s := newStore(ctx, filepath.Dir(files.Resolve(path)), sqliteFormat{})
	s.onlyFile, s.site.Path = filepath.Base(files.Resolve(path)), path
	s.addPath(filepath.Dir(path))
	return s
}

// NewStore returns the first-party store of an origin in a profile, whether or not it exists yet.
// A new store takes the SQLite format only in a profile that uses no other, since a browser
// without that format deletes such a store.
func NewStore(ctx context.Context, profile, origin string, existing []*Store) *Store {
	var chosen format = levelFormat{}
	dir := filepath.Join(profile, storesFolder)
	for _, s := range existing {
		if s.site.Origin == origin && s.site.Partition == "" && s.dir == files.Resolve(dir) {
			return s
		}
	}
	if len(existing) > 0 && !slices.ContainsFunc(existing, func(s *Store) bool { return s.format == chosen }) {
		chosen = sqliteFormat{}
	}
	return newStore(ctx, filepath.Join(dir, chosen.partNames(identifier(origin))[0]), chosen)
}

func newStore(ctx context.Context, path string, f format) *Store {
	resolved := files.Resolve(path)
	name := filepath.Base(resolved)
	s := &Store{layout: layoutAt(resolved, f)}
	s.site.Path = path
	s.addPath(path)
	s.addPath(resolved)
	id, bucket := name, filepath.Dir(s.dir)
	if f == (levelFormat{}) {
		id = strings.TrimSuffix(strings.TrimSuffix(name, levelSuffix), ".indexeddb")
	} else if name == storesFolder {
		bucket = s.dir
	}
	if filepath.Base(filepath.Dir(bucket)) == bucketsFolder {
		s.site.Origin, s.site.Partition = bucketOwner(ctx, bucket)
	} else {
		s.site.Origin = originOf(id)
	}
	if f == (sqliteFormat{}) && files.Exists(filepath.Join(s.dir, levelFormat{}.partNames(id)[0])) {
		s.site.Warnings = []string{"this origin also has a LevelDB store; the browser uses that one and deletes this SQLite store"}
	}
	return s
}

// bucketOwner looks up whose storage a numbered bucket is. Without the profile's list, only its number is known.
func bucketOwner(ctx context.Context, bucket string) (origin, partition string) {
	partition = "^bucket-" + filepath.Base(bucket)
	_ = sqlitecopy.With(filepath.Join(filepath.Dir(bucket), "QuotaManager"), func(db sqlitecopy.Querier) error {
		var id, key, name string
		return sqlitecopy.Each(ctx, db, "SELECT id, storage_key, name FROM buckets", func() error {
			if id == filepath.Base(bucket) {
				origin, partition = driver.SplitStorageKey(key)
				if name != "_default" {
					partition += "^bucket-" + name
				}
			}
			return nil
		}, &id, &key, &name)
	})
	return origin, partition
}

// originOf decodes scheme_host_port, and returns "" for any other name.
func originOf(id string) string {
	scheme, rest, _ := strings.Cut(id, "_")
	cut := strings.LastIndexByte(rest, '_')
	if cut < 0 {
		return ""
	}
	host, port := rest[:cut], rest[cut+1:]
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return ""
	}
	if strings.HasPrefix(host, "[") {
		host = strings.ReplaceAll(host, "_", ":")
	}
	if port != "0" {
		host += ":" + port
	}
	return scheme + "://" + host
}

// identifier is the inverse of originOf.
func identifier(origin string) string {
	address, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	host, port := address.Host, "0"
	if address.Port() != "" {
		host, port = strings.TrimSuffix(host, ":"+address.Port()), address.Port()
	}
	return address.Scheme + "_" + strings.ReplaceAll(host, ":", "_") + "_" + port
}
