package btree

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
)

// A Database is a file in which a browser keeps one IndexedDB database.
type Database struct {
	*File
	Path string
	// Roots maps the name of each table and index to its root page.
	Roots map[string]uint32
	// DB is what has been read so far, with all damage that was met.
	DB *idbdump.Database
	// StoreNames maps the id that rows carry to their store's name in DB.
	StoreNames map[int64]string

	// used marks the pages of the trees in scanned.
	used    marks
	scanned map[string]bool
}

// OpenDatabase opens a file and lists its tables.
func OpenDatabase(path string) (*Database, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	d := &Database{
		File: file, Path: path, Roots: map[string]uint32{}, StoreNames: map[int64]string{},
		DB:   &idbdump.Database{Damage: file.Damage, Caveats: file.Caveats},
		used: file.newMarks(), scanned: map[string]bool{},
	}
	d.listTrees()
	return d, nil
}

// HasTable reports whether path is a SQLite file with a readable entry for a table of that name.
func HasTable(path, table string) bool {
	d, err := OpenDatabase(path)
	if err != nil {
		return false
	}
	defer d.Close()
	return d.Roots[table] != 0
}

// listTrees reads the schema table, whose columns are a type, a name, a table's name, a root page and SQL.
func (d *Database) listTrees() {
	schema := Tree{file: d.File, name: "the list of tables", root: 1, columns: []Type{Text, Text, Text, Integer, Text | Null}, seen: d.newMarks(), used: d.used}
	d.Report(schema.Scan(func(r *Record) {
		kind, name, table, sql := string(r.Blob(0)), string(r.Blob(1)), string(r.Blob(2)), string(r.Blob(4))
		// A name is stored up to three times, so a damaged one is outvoted.
		agrees := r.Null(4) || strings.Contains(sql, name)
		if kind == "table" && name != table {
			if !agrees {
				name = table
			}
			agrees = false
		}
		if !agrees || !slices.Contains([]string{"table", "index", "view", "trigger"}, kind) {
			d.Report(r.Damage(fmt.Sprintf("the list of tables has a damaged entry for %q", name)))
		}
		if root := r.Int(3); root != 0 {
			d.Roots[name] = uint32(root)
		}
	})...)
}

// Report adds damage to d.DB.
func (d *Database) Report(damage ...idbdump.Damage) { d.DB.Damage = append(d.DB.Damage, damage...) }

// Require fails unless the file has all the tables.
func (d *Database) Require(tables ...string) error {
	for _, table := range tables {
		switch {
		case d.Roots[table] != 0:
		case len(d.DB.Damage) > 0:
			return fmt.Errorf("its table %s cannot be found: %s; copy the file again, whole, along with its -wal file", table, d.DB.Damage[0])
		case len(d.Roots) == 0:
			return fmt.Errorf("it has no tables; they may be in %s-wal, which must be copied along with it, whole", filepath.Base(d.Path))
		default:
			return fault.Errorf(driver.ErrNeedsRunningBrowser,
				"it lacks the table %s, so it is damaged or from a newer browser", table)
		}
	}
	return nil
}

// Tree returns a table or an index that the file has, whose rows start with columns of those types.
func (d *Database) Tree(name string, columns ...Type) Tree {
	tree := Tree{file: d.File, name: name, root: d.Roots[name], columns: columns, seen: d.newMarks()}
	if !d.scanned[name] {
		tree.used = d.used
		d.scanned[name] = true
	}
	return tree
}

// ScanTable visits the rows of a table or an index, if the file has it.
func (d *Database) ScanTable(name string, columns []Type, visit func(*Record)) {
	if d.Roots[name] != 0 {
		d.Report(d.Tree(name, columns...).Scan(visit)...)
	}
}
