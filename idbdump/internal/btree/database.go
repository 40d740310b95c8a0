package btree

import (
	"fmt"

	"recached/idbdump"
)

// A Database is a file in which a browser keeps one IndexedDB database.
type Database struct {
	*File
	Path string
	// Roots maps the name of each table to its root page.
	Roots map[string]uint32
	// DB is what has been read so far, with all damage that was met.
	DB *idbdump.Database
	// StoreNames maps the id that rows carry to their store's name in DB.
	StoreNames map[int64]string
}

// OpenDatabase opens a file and lists its tables.
func OpenDatabase(path string) (*Database, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	roots, err := file.tables()
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Database{File: file, Path: path, Roots: roots, DB: &idbdump.Database{Damage: file.Damage}, StoreNames: map[int64]string{}}, nil
}

// ScanTable visits the rows of a table, if the file has it.
func (d *Database) ScanTable(table string, visit func(*Record)) {
	if root, ok := d.Roots[table]; ok {
		damage := d.scan(root, visit) // visit can add damage too
		d.DB.Damage = append(d.DB.Damage, damage...)
	}
}
