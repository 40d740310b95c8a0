package idbdump

import (
	"iter"
	"slices"

	"recached/internal/fault"
)

// An Edit is one change to a database, applied whole or not at all.
// It fails with [ErrBusy] if a row that it expects has changed or gone, or if another row has
// taken a key that it puts. Other rows that were added meanwhile stay.
type Edit struct {
	Origin   string
	Database string
	// From is the version expected, 0 for a new database. To is the version afterwards.
	From, To uint64
	Stores   []StoreEdit
	// Alone, if set, is why no tab of the origin may be open. Added rows then fail the edit too.
	Alone string
	// RemoveItems names localStorage items that a running browser removes after it has written the rows.
	// An item is removed only if it still has the value given here.
	RemoveItems map[string]string
	// DropLeases does the same as RemoveItems.
	//
	// Deprecated: Use RemoveItems.
	DropLeases map[string]string
}

// A StoreEdit is the part of an [Edit] for one store. Its rows and keys are in key order.
type StoreEdit struct {
	Name string
	// Create, if set, makes the store anew. With no Create, Drop removes it.
	Create *Schema
	Drop   bool
	Expect []Row
	Delete []Key
	Put    []Row
	// NextKey, if set, raises [Store.NextKey]. Nothing lowers it.
	NextKey uint64
	// Fields, if set, narrows the replacement of an object to these top-level fields in a running
	// browser: only they must be as expected, and only they are written.
	Fields []string
}

// Diff returns the edit that turns before into after. It expects every row of each store that changes.
func Diff(before, after *Database) Edit {
	edit := Edit{Origin: before.Origin, Database: before.Name, From: before.Version, To: after.Version}
	for _, store := range before.Stores {
		if after.Store(store.Name) == nil {
			edit.Stores = append(edit.Stores, StoreEdit{Name: store.Name, Drop: true, Expect: store.Rows})
		}
	}
	for _, store := range after.Stores {
		change := StoreEdit{Name: store.Name, Expect: before.Rows(store.Name)}
		kept := change.Expect
		was := before.Store(store.Name)
		if was == nil || !was.Equal(store.Schema) {
			change.Create, change.Drop, kept = &store.Schema, was != nil, nil
		}
		if change.Create != nil || store.NextKey > was.NextKey {
			change.NextKey = store.NextKey
		}
		for old, fresh := range Pairs(kept, store.Rows) {
			if old != nil && fresh != nil && old.Value.Equal(fresh.Value) && old.Value.Buffer <= fresh.Value.Buffer {
				continue
			}
			if old != nil {
				change.Delete = append(change.Delete, old.Key)
			}
			if fresh != nil {
				change.Put = append(change.Put, *fresh)
			}
		}
		if change.Create != nil || change.NextKey > 0 || len(change.Delete)+len(change.Put) > 0 {
			edit.Stores = append(edit.Stores, change)
		}
	}
	return edit
}

// Pairs walks two sorted lists of rows by key. A row that the other list lacks comes with nil.
func Pairs(a, b []Row) iter.Seq2[*Row, *Row] {
	return func(yield func(*Row, *Row) bool) {
		for len(a)+len(b) > 0 {
			var left, right *Row
			switch {
			case len(b) == 0 || len(a) > 0 && a[0].Key < b[0].Key:
				left, a = &a[0], a[1:]
			case len(a) == 0 || b[0].Key < a[0].Key:
				right, b = &b[0], b[1:]
			default:
				left, right, a, b = &a[0], &b[0], a[1:], b[1:]
			}
			if !yield(left, right) {
				return
			}
		}
	}
}

// Empty reports whether e changes nothing.
func (e Edit) Empty() bool { return e.From == e.To && len(e.Stores)+len(e.itemsToRemove()) == 0 }

// Apply returns what e makes of db.
func (e Edit) Apply(db *Database) (*Database, error) {
	if db.Version != e.From {
		return nil, changed("its version is now %d, not %d", db.Version, e.From)
	}
	result := *db
	result.Version, result.Damage, result.Undoes = e.To, nil, ""
	result.Stores = slices.Clone(db.Stores)
	for _, change := range e.Stores {
		rows, err := change.apply(db.Rows(change.Name), e.Alone != "")
		if err != nil {
			return nil, err
		}
		if change.Drop {
			result.Stores = slices.DeleteFunc(result.Stores, func(s Store) bool { return s.Name == change.Name })
		}
		if change.Create != nil {
			result.Stores = append(result.Stores, Store{Name: change.Name, Schema: *change.Create})
		}
		if store := result.Store(change.Name); store != nil {
			store.Rows = rows
			store.NextKey = max(store.NextKey, change.NextKey)
		} else if !change.Drop {
			return nil, changed("its store %s is gone", change.Name)
		}
	}
	result.Sort()
	return &result, nil
}

func (s StoreEdit) apply(current []Row, alone bool) ([]Row, error) {
	for expected, found := range Pairs(s.Expect, current) {
		switch {
		case expected == nil && (alone || s.Drop):
			return nil, changed("%s row %s was added", s.Name, found.Key)
		case expected != nil && (found == nil || !found.Value.Equal(expected.Value)):
			return nil, changed("%s row %s is no longer the same", s.Name, expected.Key)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(current), func(row Row) bool {
		_, deleted := slices.BinarySearch(s.Delete, row.Key)
		return deleted || s.Drop
	})
	rows := make([]Row, 0, len(kept)+len(s.Put))
	for old, fresh := range Pairs(kept, s.Put) {
		switch {
		case old == nil:
			rows = append(rows, *fresh)
		case fresh == nil:
			rows = append(rows, *old)
		default:
			return nil, changed("%s row %s was added", s.Name, old.Key)
		}
	}
	return rows, nil
}

func changed(format string, args ...any) error {
	return fault.Errorf(ErrBusy, "the database changed after it was read: "+format+"; run the command again", args...)
}
