package chromium

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/jstext"
	"recached/internal/files"
)

var fileNameEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// sqliteName returns the name of a database's file: the SHA-256 of the database's name in UTF-16, in base32.
func sqliteName(database string) string {
	if database == "" {
		return "0"
	}
	var units []byte
	for unit := range jstext.Units(database) {
		units = binary.LittleEndian.AppendUint16(units, unit)
	}
	sum := sha256.Sum256(units)
	return fileNameEncoding.EncodeToString(sum[:])
}

// isSQLiteName reports whether name looks like a hash from [sqliteName].
func isSQLiteName(name string) bool {
	sum, err := fileNameEncoding.DecodeString(name)
	return err == nil && len(sum) == sha256.Size
}

// hashIn returns the hash from [sqliteName] that a file's name starts with, or "".
func hashIn(path string) string {
	name := filepath.Base(path)
	hash := name[:min(len(name), fileNameEncoding.EncodedLen(sha256.Size))]
	if !isSQLiteName(hash) {
		return ""
	}
	return hash
}

// sqliteFormat is the format that keeps each database in a SQLite file of its own.
// A store in this format has one part: the folder with those files.
type sqliteFormat struct{}

func (sqliteFormat) name() string                 { return "Chromium SQLite" }
func (sqliteFormat) featureFlag() string          { return "IdbSqliteOnDiskRollout:stage/UseSqliteForNewStores" }
func (sqliteFormat) partNames(id string) []string { return []string{id} }

func (sqliteFormat) lockFiles(s *Store) []string {
	paths, _ := s.sqliteFiles() // if the files cannot be listed, there are no locks to check
	return paths
}

// sqliteFiles returns the paths of the store's database files.
func (s *Store) sqliteFiles() ([]string, error) {
	dir := s.paths()[0]
	if s.onlyFile != "" {
		return []string{filepath.Join(dir, s.onlyFile)}, nil
	}
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if isSQLiteName(entry.Name()) || entry.Name() == sqliteName("") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// sqlitePath returns the path of the file that would hold a database. The file need not exist.
func (s *Store) sqlitePath(database string) string {
	if s.onlyFile != "" {
		return filepath.Join(s.paths()[0], s.onlyFile)
	}
	// A database whose name is lost goes by the name of its file.
	if path := filepath.Join(s.paths()[0], database); isSQLiteName(database) && files.Exists(path) {
		return path
	}
	return filepath.Join(s.paths()[0], sqliteName(database))
}

func (sqliteFormat) catalog(s *Store) (databases []*idbdump.Database, failure error) {
	paths, failure := s.sqliteFiles()
	for _, path := range paths {
		file, err := openSQLite(path)
		if err != nil {
			failure = err
			continue
		}
		file.Close()
		if file.DB.Version > 0 { // version 0 means that creating the database never finished
			databases = append(databases, file.DB)
		}
	}
	return databases, failure
}

func (sqliteFormat) read(s *Store, database string, budget *arena.Budget) (*idbdump.Database, error) {
	path := s.sqlitePath(database)
	file, err := openSQLite(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.errNoDatabase(database)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.DB.Name != database || file.DB.Version == 0 {
		return nil, s.errNoDatabase(database)
	}
	err = file.loadRows(budget)
	s.renamedPart = file.renamedPart
	if file.CheckpointedSinceOpen() {
		return nil, driver.ErrConcurrentWrite
	}
	return file.DB, err
}

func (sqliteFormat) otherDatabaseFiles(s *Store, database string) (names []string) {
	entries, _ := os.ReadDir(s.paths()[0]) // invariants reports a failure
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), sqliteName(database)) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (sqliteFormat) invariants(s *Store, database string) (invariants, error) {
	found := invariants{others: map[string]string{}}
	ownPath := s.sqlitePath(database)
	file, err := openSQLite(ownPath)
	if err == nil {
		found.dataVersion = file.dataVersion
		file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	dir := filepath.Dir(ownPath)
	if !files.Exists(dir) {
		return found, nil
	}
	// Hash every file but the database's own. Its -wal file and its folder of blobs start with its name too.
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, filepath.Base(ownPath)) {
			return err
		}
		data, err := files.ReadLimited(filepath.Join(dir, name), arena.MaxTotal, nil)
		found.others[name] = fmt.Sprint(sha256.Sum256(data))
		return err
	})
	return found, err
}
