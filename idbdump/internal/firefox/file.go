package firefox

import (
	"fmt"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
)

// The types of each table's columns. A column that stands for the rowid is stored as NULL.
var (
	databaseTypes = []btree.Type{btree.Text, btree.Text, btree.Integer}
	storeTypes    = []btree.Type{btree.Null, btree.Integer, btree.Text, btree.Text | btree.Null}
	indexTypes    = []btree.Type{btree.Null, btree.Integer, btree.Text, btree.Text, btree.Integer, btree.Integer}
)

// A file is one database.
type file struct {
	*btree.Database
	partition string
	buffer    []byte
}

// openFile reads everything but the rows.
func openFile(path string) (*file, error) {
	opened, err := btree.OpenDatabase(path)
	if err != nil {
		return nil, err
	}
	f := &file{Database: opened}
	if err := f.loadSchema(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *file) loadSchema() error {
	err := f.Require(Table, "database", "object_store", "object_store_index")
	if err != nil {
		return err
	}
	f.ScanTable("database", databaseTypes, func(r *btree.Record) {
		f.DB.Version = uint64(max(r.Int(2), 0))
		f.loadOrigin(r)
		err = f.loadName(r)
	})
	if err != nil {
		return err
	}
	f.ScanTable("object_store", storeTypes, func(r *btree.Record) {
		next := uint64(max(r.Int(1), 0)) // it is 0 for a store without a key generator
		schema := idbdump.Schema{KeyPath: keyPath(r.Blob(3)), AutoIncrement: next != 0}
		f.StoreNames[r.RowID] = driver.AddStore(f.DB, idbdump.Store{Name: string(r.Blob(2)), Schema: schema, NextKey: next}, f.Path)
	})
	f.ScanTable("object_store_index", indexTypes, func(r *btree.Record) {
		f.AddIndex(r, r.Int(1), idbdump.Index{Name: string(r.Blob(2)), KeyPath: keyPath(r.Blob(3)), Unique: r.Int(4) != 0, MultiEntry: r.Int(5) != 0})
	})
	f.DB.Sort()
	return f.RequireVersion("database")
}

// keyPath decodes a key path. An array has a comma before each part, and NULL is none.
func keyPath(data []byte) idbdump.KeyPath {
	if data == nil {
		return idbdump.KeyPath{}
	}
	list, isArray := strings.CutPrefix(string(data), ",")
	return idbdump.KeyPath{Paths: strings.Split(list, ","), Array: isArray}
}
