package chromium

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/internal/files"
)

const (
	levelDBSuffix = ".leveldb"
	blobSuffix    = ".blob"
)

// levelDBFormat is the format that keeps all of an origin's databases in one LevelDB. A store in this
// format has two parts: the LevelDB's folder, and a folder of blob files that hold the large values.
type levelDBFormat struct{}

func (levelDBFormat) name() string        { return "Chromium LevelDB" }
func (levelDBFormat) featureFlag() string { return "IdbSqliteOnDiskRollout:stage/UseLevelDbOnly" }

func (levelDBFormat) partNames(id string) []string {
	return []string{id + ".indexeddb" + levelDBSuffix, id + ".indexeddb" + blobSuffix}
}

func (levelDBFormat) otherDatabaseFiles(*Store, string) []string { return nil }

func (levelDBFormat) lockFiles(s *Store) []string {
	return []string{filepath.Join(s.paths()[0], "LOCK")}
}

// levelDBFolders returns the two parts of a store in the LevelDB format.
func (s *Store) levelDBFolders() (dir, blobDir string) {
	paths := s.paths()
	return paths[0], paths[1]
}

func (levelDBFormat) catalog(s *Store) ([]*idbdump.Database, error) {
	dir := s.paths()[0]
	view, err := openLevelDB(dir)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	var databases []*idbdump.Database
	for _, db := range view.databases() {
		databases = append(databases, db.export(dir))
	}
	if len(view.Damage) > 0 {
		return databases, errTooDamagedToList(view.Damage[0])
	}
	return databases, nil
}

func (levelDBFormat) read(s *Store, database string) (*idbdump.Database, error) {
	dir, blobDir := s.levelDBFolders()
	if !files.Exists(dir) {
		return nil, s.errNoDatabase(database)
	}
	view, err := openLevelDB(dir)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	for _, db := range view.databases() {
		if db.name != database {
			continue
		}
		if err := view.loadRows(db, blobDir); err != nil {
			return nil, err
		}
		result := db.export(dir)
		result.Damage = append(result.Damage, view.Damage...)
		result.Caveats = view.Caveats
		return result, nil
	}
	if len(view.Damage) > 0 { // the damage may be hiding the database, so do not claim that it is missing
		return nil, errTooDamagedToList(view.Damage[0])
	}
	return nil, s.errNoDatabase(database)
}

func (levelDBFormat) invariants(s *Store, database string) (invariants, error) {
	found := invariants{others: map[string]string{}}
	dir, blobDir := s.levelDBFolders()
	if !files.Exists(dir) {
		return found, nil
	}
	view, err := openLevelDB(dir)
	if err != nil {
		return found, err
	}
	defer view.Close()
	found.dataVersion = levelDBInt(view.metadata[dataVersionKey])
	for _, db := range view.databases() {
		if db.name != database {
			found.others[db.name] = view.digest(db, blobDir)
		}
	}
	return found, nil
}

// digest returns a hash of a database's version, object stores, rows and blob files.
// It hashes the stored bytes, so that it also notices a change to a value that cannot be decoded.
func (v *levelDBView) digest(db *levelDatabase, blobDir string) string {
	prefixes := db.rowPrefixes()
	values := v.currentValues(blocksWith(prefixes...), func(key []byte) bool {
		prefix, _ := splitKey(key)
		return slices.Contains(prefixes, prefix)
	})
	hash := sha256.New()
	fmt.Fprintln(hash, db.version, db.export("").Stores)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(hash, "%d %d %s%s", len(key), len(values[key]), key, values[key])
		prefix, _ := splitKey([]byte(key))
		if prefix.index != blobListsIndex {
			continue
		}
		for _, b := range decodeBlobList(values[key], blobDir, db.id) {
			data, err := files.ReadLimited(b.path, arena.MaxTotal, nil)
			fmt.Fprintln(hash, err == nil, sha256.Sum256(data))
		}
	}
	return string(hash.Sum(nil))
}
