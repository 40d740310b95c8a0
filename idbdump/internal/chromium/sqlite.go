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

var fileNames = base32.StdEncoding.WithPadding(base32.NoPadding)

// sqliteName returns the name of a database's file.
func sqliteName(database string) string {
	if database == "" {
		return "0"
	}
	var units []byte
	for unit := range jstext.Units(database) {
		units = binary.LittleEndian.AppendUint16(units, unit)
	}
	sum := sha256.Sum256(units)
	return fileNames.EncodeToString(sum[:])
}

func isSQLiteName(name string) bool {
	sum, err := fileNames.DecodeString(name)
	return err == nil && len(sum) == sha256.Size
}

// sqliteFormat is the SQLite format. Its one part is the directory of database files.
type sqliteFormat struct{}

func (sqliteFormat) name() string                 { return "Chromium SQLite" }
func (sqliteFormat) featureFlag() string          { return "IdbSqliteOnDiskRollout:stage/UseSqliteForNewStores" }
func (sqliteFormat) partNames(id string) []string { return []string{id} }

func (sqliteFormat) lockFiles(s *Store) []string {
	paths, _ := s.sqliteFiles() // with no files there are no locks
	return paths
}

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

func (s *Store) sqlitePath(database string) string {
	if s.onlyFile != "" {
		return filepath.Join(s.paths()[0], s.onlyFile)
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
		if file.Close(); file.DB.Version > 0 {
			databases = append(databases, file.DB)
		}
	}
	return databases, failure
}

func (sqliteFormat) read(s *Store, database string) (*idbdump.Database, error) {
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
	err = file.loadRows()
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
	found, own := invariants{others: map[string]string{}}, s.sqlitePath(database)
	if file, err := openSQLite(own); err == nil {
		found.dataVersion = file.dataVersion
		file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	dir := filepath.Dir(own)
	if !files.Exists(dir) {
		return found, nil
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, filepath.Base(own)) {
			return err
		}
		data, err := files.ReadLimited(filepath.Join(dir, name), arena.MaxTotal, nil)
		found.others[name] = fmt.Sprint(sha256.Sum256(data))
		return err
	})
	return found, err
}
