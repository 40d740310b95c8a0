// Package leveldb reads the files of a LevelDB without opening it as a database.
//
// A library's Open would lock, recover and compact the directory, and would need Chromium's
// comparator. This reader writes nothing and never compares keys. It yields every version of
// every entry and leaves the newest to its caller, skips table blocks that the caller does not
// want, and reads on past damage.
//
// A directory holds CURRENT, which names the manifest, which lists the live tables (N.ldb) and
// the oldest live log (N.log). Other tables and logs are obsolete: they hold deleted rows.
package leveldb

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/internal/files"
)

// An Entry is one version of a key. Its bytes are valid only during the visit.
type Entry struct {
	Key, Value []byte
	// Seq orders all writes: of a key's entries, the highest counts.
	Seq     uint64
	Deleted bool
	// Offset is where the entry's log record or table block starts.
	Offset int64
}

// A Filter reports whether any key from low to high is wanted. A nil low is the lowest key.
type Filter func(low, high []byte) bool

// A File is a log or a table.
type File interface {
	Path() string
	// Scan visits at least the entries that want accepts. A table yields them in key order.
	Scan(want Filter, buffers *Buffers, visit func(Entry)) []idbdump.Damage
}

// A DB is the open files of one directory.
type DB struct {
	Files []File
	// Damage is what opening found. Scans report their own.
	Damage []idbdump.Damage
	// Caveats are what opening could not rule out.
	Caveats []string
	// Both are in the order of their numbers.
	tables []*table
	logs   []*Log
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// masked returns a CRC as LevelDB stores it, rotated and offset.
func masked(sum uint32) uint32 { return (sum>>15 | sum<<17) + 0xa282ead8 }

func checksumOK(data []byte, stored uint32) bool {
	return masked(crc32.Checksum(data, castagnoli)) == stored
}

// Open opens the live files. If the manifest cannot say which those are, it opens all and reports that as damage.
func Open(dir string) (*DB, error) {
	live, damage := readManifest(dir)
	present, err := list(dir)
	if err != nil {
		return nil, err
	}
	db := &DB{}
	if live == nil {
		damage.Problem += "; every table and log was read instead, so deleted rows may show"
		db.Damage = append(db.Damage, damage)
		return db, db.open(present)
	}
	missing := live.missing(present)
	for _, name := range missing {
		db.damaged(filepath.Join(dir, name), 0, "the manifest lists this file, and it is missing")
	}
	var chosen []numbered
	for _, f := range present {
		if live.holds(f) {
			chosen = append(chosen, f)
		} else if !f.isLog && len(missing) > 0 && f.number > live.log {
			// A manifest that has lost its last records lists files that were since merged into newer ones.
			db.damaged(f.path, 0, "the manifest does not list this newer table; it was read too, so deleted rows may show")
			chosen = append(chosen, f)
		}
	}
	if err := db.open(chosen); err != nil {
		return nil, err
	}
	db.checkSizes(live)
	if len(missing) == 0 {
		db.checkSequence(live)
	}
	return db, nil
}

// OpenAll opens every log and table, obsolete ones too.
func OpenAll(dir string) (*DB, error) {
	present, err := list(dir)
	if err != nil {
		return nil, err
	}
	db := &DB{}
	return db, db.open(present)
}

func (db *DB) open(present []numbered) error {
	for _, f := range present {
		var err error
		if f.isLog {
			err = db.openLog(f.path)
		} else {
			err = db.openTable(f)
		}
		if errors.Is(err, fs.ErrPermission) {
			db.Close()
			return err
		}
		if err != nil {
			db.damaged(f.path, 0, files.Cause(err).Error())
		}
	}
	return nil
}

func (db *DB) damaged(path string, offset int64, problem string) {
	db.Damage = append(db.Damage, idbdump.Damage{File: path, Offset: offset, Problem: problem})
}

// Close releases the files.
func (db *DB) Close() {
	for _, t := range db.tables {
		t.file.Close()
	}
}

type numbered struct {
	path   string
	number uint64
	isLog  bool
}

func list(dir string) ([]numbered, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("list the store's files: %w", err)
	}
	var found []numbered
	for _, entry := range entries {
		digits, extension, _ := strings.Cut(entry.Name(), ".")
		number, err := strconv.ParseUint(digits, 10, 64)
		if err == nil && (extension == "log" || extension == "ldb" || extension == "sst") {
			found = append(found, numbered{filepath.Join(dir, entry.Name()), number, extension == "log"})
		}
	}
	slices.SortFunc(found, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
	return found, nil
}
