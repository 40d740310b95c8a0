package idbdump

import (
	"iter"
	"slices"

	"recached/internal/fault"
)

// An Edit is one change to a database, applied whole or not at all.
// It fails with [ErrBusy] if a row that it expects has changed or gone, or if a row that it puts
// has been added by someone else. Any other rows that were added after it was planned are kept.
type Edit struct {
	Origin   string
	Database string
	// From is the version expected, 0 for a new database. To is the version afterwards.
	From, To uint64
	Stores   []StoreEdit
	// If Alone is set, the edit is refused while a tab of the origin is open, or if any row was added to an
	// object store that it changes. The text is the reason that the user is shown, in whole sentences.
	Alone string
	// RemoveItems names localStorage items that a running browser removes after it has written the rows.
	// An item is removed only if it still has the value given here.
	RemoveItems map[string]string
	// DropLeases does the same as RemoveItems.
	//
	// Deprecated: Use RemoveItems.
	DropLeases map[string]string

	// notes, if set, replace those of the database. Only a dump can store them.
	notes *notes
}

// notes are what a [Database] says about its rows. They must change together with the rows.
type notes struct {
	caveats   []string
	leftOut   []Store
	leftovers []Remnant
	redacted  bool
}

// A StoreEdit is the part of an [Edit] for one object store. Its rows and keys are in key order.
type StoreEdit struct {
	Name string
	// Create, if set, creates the object store with this schema.
	Create *Schema
	// Drop deletes the object store. Together with Create, it replaces it.
	Drop bool
	// Expect are the rows that must be there, unchanged, for the edit to go ahead.
	Expect []Row
	// Delete is done before Put. To replace a row, list it in both.
	Delete []Key
	Put    []Row
	// NextKey, if set, raises [Store.NextKey]. Nothing lowers it.
	NextKey uint64
	// Fields, if set, limits the replacement of an object in a running browser to these top-level fields.
	// Only they must be as expected, and only they are written, so another tab's writes to the rest are kept.
	Fields []string
	// Queue marks a list of pending writes whose keys only give their order, and which an app moves to new keys when
	// it starts. In a page, an edit with [Edit.Alone] then also accepts the expected rows under other keys, if they
	// are in the same order. If the edit only reorders or removes rows, newer rows may follow them, and stay last.
	Queue bool
}

// Diff returns the edit that turns before into after. For each object store that changes, it lists all the old rows in
// [StoreEdit.Expect], so the edit fails if any of them has changed in the meantime.
func Diff(before, after *Database) Edit {
	edit := Edit{Origin: before.Origin, Database: before.Name, From: before.Version, To: after.Version}
	edit.notes = &notes{after.Caveats, after.LeftOut, after.Leftovers, after.Redacted}
	for _, store := range before.Stores {
		if after.Store(store.Name) == nil {
			edit.Stores = append(edit.Stores, StoreEdit{Name: store.Name, Drop: true, Expect: store.Rows})
		}
	}
	for _, store := range after.Stores {
		change := diffStore(before.Store(store.Name), store)
		if change.Create != nil || change.NextKey > 0 || len(change.Delete)+len(change.Put) > 0 {
			edit.Stores = append(edit.Stores, change)
		}
	}
	return edit
}

// diffStore returns the edit of one object store. before is nil if the object store is new.
func diffStore(before *Store, after Store) StoreEdit {
	change := StoreEdit{Name: after.Name}
	if before != nil {
		change.Expect = before.Rows
	}
	existing := change.Expect
	if before == nil || !before.Equal(after.Schema) { // to change a schema, the object store is created again
		change.Create = &after.Schema
		change.Drop = before != nil
		existing = nil
	}
	if change.Create != nil || after.NextKey > before.NextKey {
		change.NextKey = after.NextKey
	}
	for old, wanted := range Pairs(existing, after.Rows) {
		// An unchanged row is still rewritten if its bytes are a view on a larger buffer, to free the rest of the
		// buffer.
		if old != nil && wanted != nil && old.Value.Equal(wanted.Value) && old.Value.Buffer <= wanted.Value.Buffer {
			continue
		}
		if old != nil {
			change.Delete = append(change.Delete, old.Key)
		}
		if wanted != nil {
			change.Put = append(change.Put, *wanted)
		}
	}
	return change
}

// Pairs goes through two sorted lists of rows, and yields the row that each has for every key.
// If only one list has the key, the other row is nil.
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
				left, a = &a[0], a[1:]
				right, b = &b[0], b[1:]
			}
			if !yield(left, right) {
				return
			}
		}
	}
}

// Empty reports whether e changes nothing.
func (e Edit) Empty() bool { return e.From == e.To && len(e.Stores)+len(e.itemsToRemove()) == 0 }

// Apply returns the database that results from applying e to db. It does not change db.
func (e Edit) Apply(db *Database) (*Database, error) {
	if db.Version != e.From {
		return nil, changedError("its version is now %d, not %d", db.Version, e.From)
	}
	result := *db
	result.Version = e.To
	result.Damage = nil
	result.Undoes = ""
	if e.notes != nil {
		result.Caveats = e.notes.caveats
		result.LeftOut = e.notes.leftOut
		result.Leftovers = e.notes.leftovers
		result.Redacted = e.notes.redacted
	}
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
			return nil, changedError("its store %s is gone", change.Name)
		}
	}
	result.Sort()
	return &result, nil
}

// apply checks an object store's current rows, and returns its new ones.
func (s StoreEdit) apply(current []Row, noNewRows bool) ([]Row, error) {
	for expected, found := range Pairs(s.Expect, current) {
		switch {
		case expected == nil && (noNewRows || s.Drop):
			return nil, changedError("%s row %s was added", s.Name, found.Key)
		case expected != nil && (found == nil || !found.Value.Equal(expected.Value)):
			return nil, changedError("%s row %s is no longer the same", s.Name, expected.Key)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(current), func(row Row) bool {
		_, deleted := slices.BinarySearch(s.Delete, row.Key)
		return deleted || s.Drop
	})
	rows := make([]Row, 0, len(kept)+len(s.Put))
	for old, added := range Pairs(kept, s.Put) {
		switch {
		case old == nil:
			rows = append(rows, *added)
		case added == nil:
			rows = append(rows, *old)
		default:
			return nil, changedError("%s row %s was added", s.Name, old.Key)
		}
	}
	return rows, nil
}

func changedError(format string, args ...any) error {
	return fault.Errorf(ErrBusy, "the database changed after it was read: "+format+". Try again", args...)
}
