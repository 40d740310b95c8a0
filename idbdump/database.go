package idbdump

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// A Database is one IndexedDB database at one moment. Functions that take one do not change it.
type Database struct {
	Origin string
	Name   string
	// Version is 0 for a database that does not exist yet.
	Version uint64
	// CapturedAt is when the rows were copied from the device into a dump. It is zero for any other source.
	CapturedAt time.Time
	// Stores are in name order.
	Stores []Store
	// Damage names the parts of the source that could not be read. Rows may be missing.
	Damage []Damage
	// Caveats are reasons why rows might be missing, although no damage was found.
	Caveats []string
	// LeftOut holds recovered rows that are in a dump only for people to read. They are never written to a database.
	LeftOut []Store
	// Leftovers are writes that the device held outside its outbox: in the buffer of a wide row, or in a deleted row.
	// They may have been lost. It is nil if the source had no such place to search.
	Leftovers []Remnant
	// Redacted is set if the keys and values have been replaced with placeholders.
	Redacted bool
	// Undoes is set only in a backup. It is the [Database.Digest] of the database just after the change that the
	// backup undoes. If the database has another digest later, the app has written to it since.
	Undoes string
	// Page is what a running browser reported about its storage. It is nil for any other source.
	Page *PageState
}

// A Store is an object store.
type Store struct {
	Name string
	Schema
	// Rows are in key order.
	Rows []Row
	// NextKey is the key that an autoIncrement store generates next, or 0 if that is not known.
	// It can lie above every key in Rows, since a deleted key is never generated again.
	NextKey uint64
}

// A Row is one entry of an object store.
type Row struct {
	Key   Key
	Value Value
}

// Damage is a part of a file that could not be read.
type Damage struct {
	File string `json:"file"`
	// Offset is 0 if the problem is at the file's start, or is with the file as a whole.
	Offset  int64  `json:"offset"`
	Problem string `json:"problem"`
	// Inferred is set if this is no further damage, but says what was put in place of a lost name or version.
	Inferred bool `json:"inferred,omitzero"`
}

func (d Damage) String() string {
	if d.Offset == 0 {
		return d.File + ": " + d.Problem
	}
	return fmt.Sprintf("%s at offset %d: %s", d.File, d.Offset, d.Problem)
}

// A Remnant is a row found by searching a browser's files. It may have been deleted or overwritten since.
// File and Offset say where it was found.
type Remnant struct {
	Store string
	Row
	File   string
	Offset int64
	// InBuffer is set for a pending write of Recached's that lay in the buffer of a wide row. Value is then that
	// write, and the other fields are those of the row.
	InBuffer bool
	// Answered is set if the buffers show that the server answered that write, so that it was not simply dropped.
	Answered bool
}

// PageState is what a page of a running browser knows about its origin's storage.
type PageState struct {
	// Persistent, Usage and Quota are nil where the page has no StorageManager.
	Persistent *bool  `json:"persistent"`
	Usage      *int64 `json:"usage_bytes"`
	Quota      *int64 `json:"quota_bytes"`
	// Locks maps each held Web Lock to the id of its client. It is nil where there are no Web Locks.
	Locks map[string]string `json:"locks"`
	// LocalStorage holds the localStorage items that the reader asked for, and no others.
	// It is nil where the page cannot use localStorage.
	LocalStorage map[string]string `json:"local_storage,omitzero"`
	// Leases holds the localStorage items whose names end in ".holder".
	//
	// Deprecated: Ask for the items that you need, and read them with [PageState.Item].
	Leases map[string]string `json:"leases"`
	// SyncTags are the registered background syncs. It is nil where they cannot be listed.
	SyncTags []string `json:"sync_tags"`
}

// Item returns a localStorage item. It finds only those that the reader asked for.
func (p *PageState) Item(name string) (value string, found bool) {
	if value, found := p.LocalStorage[name]; found {
		return value, true
	}
	return p.deprecatedItem(name)
}

// Exists is false for the value that stands for a database which has not been created: version 0, and no stores.
func (db *Database) Exists() bool { return db.Version != 0 || len(db.Stores) > 0 }

// Store returns the store of that name, or nil.
func (db *Database) Store(name string) *Store {
	for i := range db.Stores {
		if db.Stores[i].Name == name {
			return &db.Stores[i]
		}
	}
	return nil
}

// Rows returns the rows of a store, and none if the store is missing.
func (db *Database) Rows(store string) []Row {
	if s := db.Store(store); s != nil {
		return s.Rows
	}
	return nil
}

// Get returns the value under a key.
func (db *Database) Get(store string, key Key) (Value, bool) {
	rows := db.Rows(store)
	i, found := slices.BinarySearchFunc(rows, key, compareRowKey)
	if !found {
		return Value{}, false
	}
	return rows[i].Value, true
}

func compareRowKey(row Row, key Key) int { return cmp.Compare(row.Key, key) }

// With returns a copy of db in which an object store holds the given rows, which it sorts.
// The object store is added if db lacks it.
func (db *Database) With(store string, rows []Row) *Database {
	changed := *db
	changed.Stores = slices.Clone(db.Stores)
	if changed.Store(store) == nil {
		changed.Stores = append(changed.Stores, Store{Name: store})
	}
	changed.Store(store).Rows = rows
	changed.Sort()
	return &changed
}

// Sort puts stores in name order and rows in key order.
func (db *Database) Sort() {
	slices.SortFunc(db.Stores, func(a, b Store) int { return cmp.Compare(a.Name, b.Name) })
	for _, store := range db.Stores {
		slices.SortFunc(store.Rows, func(a, b Row) int { return cmp.Compare(a.Key, b.Key) })
		slices.SortFunc(store.Indexes, func(a, b Index) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// Problems names each damaged part and each unreadable row. It is empty if all was read.
func (db *Database) Problems() []string {
	var problems []string
	for _, damage := range db.Damage {
		problems = append(problems, damage.String())
	}
	for _, store := range db.Stores {
		for i := range store.Rows {
			row := &store.Rows[i]
			if row.Value.Kind == Unreadable {
				problem := fmt.Sprintf("%s row %s is unreadable: %s", store.Name, row.Key, row.Value.Data)
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// Size returns the number of rows and the bytes that their values take up.
// A value that is a view on a larger buffer counts as the whole buffer, since a browser stores all of it.
func (db *Database) Size() (rows int, bytes int64) {
	for _, store := range db.Stores {
		rows += len(store.Rows)
		for i := range store.Rows {
			value := &store.Rows[i].Value
			if value.Kind != Unreadable {
				bytes += max(int64(len(value.Data)), int64(value.Buffer))
			}
		}
	}
	return rows, bytes
}

// Digest is a hash of the version, the names of the object stores, and the rows.
// Backups store it, so every release computes it in the same way.
func (db *Database) Digest() string {
	hash := sha256.New()
	line := fmt.Appendf(nil, "%d\n", db.Version)
	for _, store := range db.Stores {
		line = fmt.Appendf(line, "%+q\n", store.Name)
		for _, row := range store.Rows {
			data := row.Value.canonical()
			line = fmt.Appendf(row.Key.appendJSON(line), " %s %d\n", valueFields[row.Value.Kind], len(data))
			hash.Write(append(line, data...))
			line = line[:0]
		}
	}
	hash.Write(line)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
