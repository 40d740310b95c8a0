package chromium

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/leveldb"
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
	if s.looseFiles != nil {
		folder := layoutAt(files.Resolve(filepath.Dir(s.looseFiles[0])), s.format)
		return folder.mainPath(), folder.livePath(folder.parts[1])
	}
	paths := s.paths()
	return paths[0], paths[1]
}

// openLevelDBFiles opens the store's loose files, or else calls openFolder.
func (s *Store) openLevelDBFiles(openFolder func(dir string) (*leveldb.DB, error)) (*leveldb.DB, error) {
	if s.looseFiles != nil {
		return leveldb.OpenLoose(s.info.Path, s.looseFiles)
	}
	return openFolder(s.paths()[0])
}

// hasNoLevelDB reports whether a browser has yet to create the store.
func (s *Store) hasNoLevelDB() bool {
	path := s.paths()[0]
	return !files.Exists(path) || leveldb.NeverWritten(path)
}

func (levelDBFormat) catalog(s *Store) ([]*idbdump.Database, error) {
	if s.hasNoLevelDB() {
		return nil, nil
	}
	view, err := s.openLevelDB()
	if err != nil {
		return nil, err
	}
	defer view.Close()
	var databases []*idbdump.Database
	for _, db := range view.databases() {
		databases = append(databases, db.export(s.paths()[0]))
	}
	if len(view.Damage) > 0 {
		return databases, errTooDamagedToList(view.Damage[0], databases...)
	}
	return databases, nil
}

func (levelDBFormat) read(s *Store, database string, budget *arena.Budget) (*idbdump.Database, error) {
	if s.hasNoLevelDB() {
		return nil, s.errNoDatabase(database)
	}
	view, err := s.openLevelDB()
	if err != nil {
		return nil, err
	}
	defer view.Close()
	for _, db := range view.databases() {
		if db.name != database {
			continue
		}
		if err := view.loadRows(db, budget); err != nil {
			return nil, err
		}
		if db.origin == "" && s.info.Origin == "" && len(db.inferences) > 0 {
			db.inferences = append(db.inferences, "the origin is not known, since it is stored with the database's name")
		}
		result := db.export(s.paths()[0])
		result.Damage = slices.Concat(result.Damage, view.Damage, asDamage(s.info.Path, db.inferences))
		result.Caveats = view.Caveats
		db.blobs.addNotesTo(result, s.info.Path)
		s.hasFlatBlobs = db.blobs.isFlat
		s.renamedPart = ""
		if db.blobs.path != view.usualBlobDir {
			s.renamedPart = db.blobs.path
		}
		return result, nil
	}
	if len(view.Damage) > 0 { // the damage may be hiding the database, so do not claim that it is missing
		return nil, errTooDamagedToList(view.Damage[0])
	}
	return nil, s.errNoDatabase(database)
}

func (levelDBFormat) invariants(s *Store, database string) (invariants, error) {
	found := invariants{others: map[string]string{}}
	if s.hasNoLevelDB() {
		return found, nil
	}
	view, err := s.openLevelDB()
	if err != nil {
		return found, err
	}
	defer view.Close()
	found.dataVersion = levelDBInt(view.metadata[dataVersionKey])
	for _, db := range view.databases() {
		if db.name != database {
			found.others[db.name] = view.digest(db)
		}
	}
	return found, nil
}

// digest returns a hash of a database's version, object stores, rows and blob files.
// It hashes the stored bytes, so that it also notices a change to a value that cannot be decoded.
func (v *levelDBView) digest(db *levelDatabase) string {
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
		for _, b := range decodeBlobList(values[key], v.usualBlobDir, db.id) {
			data, err := files.ReadLimited(b.path, arena.MaxTotal, nil)
			fmt.Fprintln(hash, err == nil, sha256.Sum256(data))
		}
	}
	return string(hash.Sum(nil))
}
