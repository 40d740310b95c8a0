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

// An Entry is one write to a key: a new value, or a deletion. Its bytes are valid only until the visit returns.
type Entry struct {
	Key, Value []byte
	// Seq is the write's sequence number. Of all entries for one key, the one with the highest is current.
	Seq     uint64
	Deleted bool
	// Offset is where in its file the record or block with the entry starts.
	Offset int64
}

// entryDeleted is the type that a deletion has in both log files and table files. A new value has type 1.
const entryDeleted = 0

// A Filter reports whether the caller wants any key in the range from low to high.
// A nil low means that the range starts at the lowest key.
type Filter func(low, high []byte) bool

// AllKeys is the [Filter] that wants every key.
func AllKeys(_, _ []byte) bool { return true }

// A File is a log file or a table file.
type File interface {
	Path() string
	// Scan visits the entries that want accepts, and perhaps others too. It returns the damage that it finds.
	// The entries of a table file come in key order.
	Scan(want Filter, buffers *Buffers, visit func(Entry)) []idbdump.Damage
}

// A DB holds the open files of one LevelDB folder.
type DB struct {
	Files []File
	// Damage lists what was found wrong while opening the files. Damage that a scan finds is returned by that scan,
	// and not added here.
	Damage []idbdump.Damage
	// Caveats are warnings about things that may or may not be damage.
	Caveats []string

	// tables and logs hold the members of Files by kind, each in the order of the files' numbers.
	tables []*table
	logs   []*logFile
}

// Open opens the live files in dir. If the manifest is unreadable, it opens all files and reports that as damage.
func Open(dir string) (*DB, error) {
	live, damage := readManifest(dir)
	present, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	db := &DB{}
	if live == nil {
		damage.Problem += "; every table and log was read instead, so deleted rows may show"
		db.Damage = append(db.Damage, damage)
		return db, db.openFiles(present)
	}
	missing := live.missingFiles(present)
	for _, name := range missing {
		db.report(filepath.Join(dir, name), 0, "the manifest lists this file, and it is missing")
	}
	var chosen []numberedFile
	for _, f := range present {
		if live.isLive(f) {
			chosen = append(chosen, f)
		} else if !f.isLog && len(missing) > 0 && f.number > live.oldestLog {
			// The manifest lists files that are gone, but not this newer table. It may have lost its last records,
			// which would have said that those files were merged into this table.
			db.report(f.path, 0,
				"the manifest does not list this newer table; it was read too, so deleted rows may show")
			chosen = append(chosen, f)
		}
	}
	if err := db.openFiles(chosen); err != nil {
		return nil, err
	}
	db.checkTableSizes(live)
	if len(missing) == 0 {
		db.checkForMissingWrites(live)
	}
	return db, nil
}

// OpenAll opens every log file and table file in dir, including the obsolete ones.
func OpenAll(dir string) (*DB, error) {
	present, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	db := &DB{}
	return db, db.openFiles(present)
}

// openFiles adds files to db. One that cannot be read counts as damage, unless permission was denied.
func (db *DB) openFiles(chosen []numberedFile) error {
	for _, f := range chosen {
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
			db.report(f.path, 0, files.Cause(err).Error())
		}
	}
	return nil
}

func (db *DB) report(path string, offset int64, problem string) {
	db.Damage = append(db.Damage, idbdump.Damage{File: path, Offset: offset, Problem: problem})
}

// Close closes the files.
func (db *DB) Close() {
	for _, t := range db.tables {
		t.file.Close()
	}
}

// A numberedFile is a log file or a table file in the folder. A newer file has a higher number.
type numberedFile struct {
	path   string
	number uint64
	isLog  bool
}

// listFiles returns the log files and table files in dir, oldest first.
func listFiles(dir string) ([]numberedFile, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("list the store's files: %w", err)
	}
	var found []numberedFile
	for _, entry := range entries {
		digits, extension, _ := strings.Cut(entry.Name(), ".")
		number, err := strconv.ParseUint(digits, 10, 64)
		if err == nil && (extension == "log" || extension == "ldb" || extension == "sst") {
			path := filepath.Join(dir, entry.Name())
			found = append(found, numberedFile{path: path, number: number, isLog: extension == "log"})
		}
	}
	slices.SortFunc(found, func(a, b numberedFile) int { return cmp.Compare(a.number, b.number) })
	return found, nil
}

var crcTable = crc32.MakeTable(crc32.Castagnoli)

// maskCRC converts a CRC-32C to the form that LevelDB stores: rotated by 15 bits, plus a constant.
func maskCRC(sum uint32) uint32 {
	const maskDelta = 0xa282ead8
	return (sum>>15 | sum<<17) + maskDelta
}

func checksumMatches(data []byte, stored uint32) bool {
	return maskCRC(crc32.Checksum(data, crcTable)) == stored
}
