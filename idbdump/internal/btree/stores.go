package btree

import (
	"errors"
	"fmt"

	"recached/idbdump"
)

// UnknownStore is the damage of a row whose store id is that of no store.
func UnknownStore(r *Record, store int64) idbdump.Damage {
	return r.Damage(fmt.Sprintf("a row belongs to store number %d, which the database does not have, so it is not shown", store))
}

// AddIndex gives a store the IndexedDB index that a record describes.
func (d *Database) AddIndex(r *Record, store int64, index idbdump.Index) {
	name, known := d.StoreNames[store]
	if !known {
		d.Report(r.Damage(fmt.Sprintf("the index %q belongs to store number %d, which the database does not have", index.Name, store)))
		return
	}
	owner := d.DB.Store(name)
	owner.Indexes = append(owner.Indexes, index)
}

// RequireVersion fails if damage has taken the version, which is stored in that table. A sound
// file has none only if its first upgrade never finished, and then it has no stores.
func (d *Database) RequireVersion(table string) error {
	if d.DB.Version > 0 {
		return nil
	}
	if len(d.DB.Stores) > 0 {
		d.Report(d.PageDamage(d.Roots[table], "the database has stores, but no version"))
	}
	if len(d.DB.Damage) > 0 {
		return fmt.Errorf("it is too damaged to tell which database it holds: %s; copy it again, whole", d.DB.Damage[0])
	}
	return nil
}

// PageDamage returns a problem, named by where a page lies.
func (f *File) PageDamage(page uint32, problem string) idbdump.Damage {
	return f.locate(page).damage(errors.New(problem))
}
