package chromium

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/internal/files"
)

const (
	levelSuffix = ".leveldb"
	blobSuffix  = ".blob"
)

// levelFormat is the LevelDB format. Its parts are the LevelDB and the blob directory.
type levelFormat struct{}

func (levelFormat) name() string        { return "Chromium LevelDB" }
func (levelFormat) featureFlag() string { return "IdbSqliteOnDiskRollout:stage/UseLevelDbOnly" }

func (levelFormat) partNames(id string) []string {
	return []string{id + ".indexeddb" + levelSuffix, id + ".indexeddb" + blobSuffix}
}

func (levelFormat) otherDatabaseFiles(*Store, string) []string { return nil }

func (levelFormat) lockFiles(s *Store) []string { return []string{filepath.Join(s.paths()[0], "LOCK")} }

func (levelFormat) catalog(s *Store) ([]*idbdump.Database, error) {
	view, err := openLevel(s.paths()[0])
	if err != nil {
		return nil, err
	}
	defer view.Close()
	var databases []*idbdump.Database
	for _, db := range view.databases() {
		databases = append(databases, db.export(s.paths()[0]))
	}
	if len(view.Damage) > 0 {
		return databases, errTooDamagedToList(view.Damage[0])
	}
	return databases, nil
}

func (levelFormat) read(s *Store, database string) (*idbdump.Database, error) {
	paths := s.paths()
	if !files.Exists(paths[0]) {
		return nil, s.errNoDatabase(database)
	}
	view, err := openLevel(paths[0])
	if err != nil {
		return nil, err
	}
	defer view.Close()
	for _, db := range view.databases() {
		if db.name == database {
			if err := view.loadRows(db, paths[1]); err != nil {
				return nil, err
			}
			result := db.export(paths[0])
			result.Damage = append(result.Damage, view.Damage...)
			result.Caveats = view.Caveats
			return result, nil
		}
	}
	if len(view.Damage) > 0 {
		return nil, errTooDamagedToList(view.Damage[0])
	}
	return nil, s.errNoDatabase(database)
}

// blobsIn decodes a row's list of blobs, which lie under dir.
func blobsIn(list []byte, dir string, database uint64) (blobs []blob) {
	const file, handle = 1, 2
	for in := (cursor.Cursor{Rest: list}); in.More(); {
		kind := in.Byte()
		if kind == handle {
			in.LengthPrefixed()
			continue
		}
		number := in.Varint()
		utf16Field(&in) // the MIME type
		path := filepath.Join(dir, fmt.Sprintf("%x/%02x/%x", database, byte(number>>8), number))
		blobs = append(blobs, blob{path: path, size: in.Varint()})
		if kind == file {
			utf16Field(&in) // its name and time
			in.Varint()
		}
	}
	return blobs
}

func (levelFormat) invariants(s *Store, database string) (invariants, error) {
	found, paths := invariants{others: map[string]string{}}, s.paths()
	if !files.Exists(paths[0]) {
		return found, nil
	}
	view, err := openLevel(paths[0])
	if err != nil {
		return found, err
	}
	defer view.Close()
	found.dataVersion = levelInt(view.metadata[string([]byte{0, 0, 0, 0, globalDataVersion})])
	for _, db := range view.databases() {
		if db.name != database {
			found.others[db.name] = view.digest(db, paths[1])
		}
	}
	return found, nil
}

// digest covers a database's stored bytes, so it also covers values that a dump cannot hold.
func (v *levelView) digest(db *levelDatabase, blobDir string) string {
	prefixes := db.rowPrefixes()
	entries := v.latest(within(prefixes...), func(key []byte) bool {
		p, _ := splitKey(key)
		return slices.Contains(prefixes, p)
	})
	hash := sha256.New()
	fmt.Fprintln(hash, db.version, db.export("").Stores)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintf(hash, "%d %d %s%s", len(key), len(entries[key]), key, entries[key])
		if p, _ := splitKey([]byte(key)); p.index == blobsIndex {
			for _, b := range blobsIn(entries[key], blobDir, db.id) {
				data, err := files.ReadLimited(b.path, arena.MaxTotal, nil)
				fmt.Fprintln(hash, err == nil, sha256.Sum256(data))
			}
		}
	}
	return string(hash.Sum(nil))
}
