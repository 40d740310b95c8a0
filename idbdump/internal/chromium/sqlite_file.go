package chromium

import (
	"fmt"
	"path/filepath"
	"strconv"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// sqliteSchema is the version of Chromium's tables whose column order this package knows.
const sqliteSchema = 1

// The types of each table's columns. A column that stands for the rowid is stored as NULL.
var (
	metadataTypes = []btree.Type{btree.Blob, btree.Integer}
	storeTypes    = []btree.Type{btree.Null, btree.Blob, btree.Blob | btree.Null, btree.Integer, btree.Integer}
	indexTypes    = []btree.Type{btree.Integer, btree.Integer, btree.Blob, btree.Blob | btree.Null, btree.Integer, btree.Integer}
)

// A sqliteFile is one database in the SQLite format.
type sqliteFile struct {
	*btree.Database
	dataVersion uint64
	// schemas holds each store's schema, by the id that its rows carry.
	schemas map[int64]*idbdump.Schema
	// nameLost is set if the database's name is damaged beyond repair.
	nameLost error
}

// openSQLite reads everything but the rows.
func openSQLite(path string) (*sqliteFile, error) {
	opened, err := btree.OpenDatabase(path)
	if err != nil {
		return nil, err
	}
	f := &sqliteFile{Database: opened, schemas: map[int64]*idbdump.Schema{}}
	if err := f.loadSchema(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *sqliteFile) loadSchema() error {
	meta := map[string]uint64{}
	f.ScanTable("meta", nil, func(r *btree.Record) { meta[string(r.Blob(0))], _ = strconv.ParseUint(string(r.Blob(1)), 10, 64) })
	if needed := meta["last_compatible_version"]; needed > sqliteSchema {
		return fault.Errorf(driver.ErrNeedsRunningBrowser,
			"its tables have version %d, and this build reads %d", needed, sqliteSchema)
	}
	f.dataVersion = meta["v8_data_version"]
	if err := f.Require(recordsTable, "indexed_db_metadata", "object_stores", "indexes"); err != nil {
		return err
	}
	f.ScanTable("indexed_db_metadata", metadataTypes, func(r *btree.Record) {
		f.DB.Version = uint64(max(r.Int(1), 0))
		f.loadName(r)
	})
	f.ScanTable("object_stores", storeTypes, func(r *btree.Record) {
		store := idbdump.Store{Name: sqliteText(r.Blob(1)), Schema: idbdump.Schema{KeyPath: sqliteKeyPath(r.Blob(2)), AutoIncrement: r.Int(3) != 0}}
		if store.AutoIncrement {
			store.NextKey = uint64(max(r.Int(4), 0))
		}
		f.StoreNames[r.RowID] = driver.AddStore(f.DB, store, f.Path)
		f.schemas[r.RowID] = &store.Schema
	})
	f.ScanTable("indexes", indexTypes, func(r *btree.Record) {
		f.AddIndex(r, r.Int(0), idbdump.Index{
			Name: sqliteText(r.Blob(2)), KeyPath: sqliteKeyPath(r.Blob(3)), Unique: r.Int(4) != 0, MultiEntry: r.Int(5) != 0,
		})
	})
	if f.nameLost != nil {
		return f.nameLost
	}
	f.DB.Sort()
	return f.RequireVersion("indexed_db_metadata")
}

// loadName takes the database's name, of which the file's name is a hash unless someone renamed it.
func (f *sqliteFile) loadName(r *btree.Record) {
	f.DB.Name = sqliteText(r.Blob(0))
	fileName := filepath.Base(f.Path)
	if !isSQLiteName(fileName) || sqliteName(f.DB.Name) == fileName {
		return
	}
	damage := r.Damage(fmt.Sprintf("the database's name reads %q, which does not match the file's name", f.DB.Name))
	mended := driver.RepairName(r.Blob(0), func(name []byte) bool { return sqliteName(sqliteText(name)) == fileName })
	if mended == nil {
		f.nameLost = errTooDamagedToList(damage)
		return
	}
	f.DB.Name = sqliteText(mended)
	f.Report(damage)
}
