package chromium

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/driver"
)

// A levelDatabase is a database's metadata, with the numbers that its keys use.
type levelDatabase struct {
	id           uint64
	origin, name string
	version      uint64
	stores       map[uint64]*levelStore
}

type levelStore struct {
	idbdump.Store
	named   bool
	indexes map[uint64]*idbdump.Index
}

// databaseName decodes the key that maps an origin and a name to a database's number.
func databaseName(key []byte) (origin, name string, ok bool) {
	p, rest := splitKey(key)
	in := cursor.Cursor{Rest: rest}
	if p != (prefix{}) || !in.Skip(globalDatabaseName) {
		return "", "", false
	}
	id, _, _ := strings.Cut(levelText(utf16Field(&in)), "@")
	return originOfID(id), levelText(utf16Field(&in)), !in.Failed
}

// databases returns what the metadata describes, in name order.
func (v *levelView) databases() []*levelDatabase {
	byID := map[uint64]*levelDatabase{}
	for key, value := range v.metadata {
		if origin, name, ok := databaseName([]byte(key)); ok {
			id := levelInt(value)
			byID[id] = &levelDatabase{id: id, origin: origin, name: name, stores: map[uint64]*levelStore{}}
		}
	}
	for key, value := range v.metadata {
		if p, rest := splitKey([]byte(key)); p.database != 0 && byID[p.database] != nil {
			byID[p.database].learn(rest, value)
		}
	}
	// A database whose first upgrade was aborted has version 0, and does not exist for a page.
	if len(v.Damage) == 0 {
		maps.DeleteFunc(byID, func(_ uint64, db *levelDatabase) bool { return db.version == 0 })
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *levelDatabase) int { return cmp.Compare(a.name, b.name) })
}

// learn takes in one entry of the database's metadata.
func (db *levelDatabase) learn(key, value []byte) {
	in := cursor.Cursor{Rest: key}
	switch in.Byte() {
	case databaseVersion:
		version := cursor.Cursor{Rest: value}
		db.version = uint64(max(int64(version.Varint()), 0))
	case databaseStores:
		switch store := db.store(in.Varint()); in.Byte() {
		case 0:
			store.Name, store.named = levelText(value), !in.Failed
		case 1:
			store.KeyPath = levelKeyPath(value)
		case 2:
			store.AutoIncrement = levelInt(value) != 0
		case 7:
			store.NextKey = levelInt(value)
		}
	case databaseIndexes:
		store, id := db.store(in.Varint()), in.Varint()
		if store.indexes[id] == nil {
			store.indexes[id] = &idbdump.Index{}
		}
		switch index := store.indexes[id]; in.Byte() {
		case 0:
			index.Name = levelText(value)
		case 1:
			index.Unique = levelInt(value) != 0
		case 2:
			index.KeyPath = levelKeyPath(value)
		case 3:
			index.MultiEntry = levelInt(value) != 0
		}
	}
}

func (db *levelDatabase) store(id uint64) *levelStore {
	if db.stores[id] == nil {
		db.stores[id] = &levelStore{indexes: map[uint64]*idbdump.Index{}}
	}
	return db.stores[id]
}

// export returns the database in dir, with whatever rows its stores have been given.
func (db *levelDatabase) export(dir string) *idbdump.Database {
	result := &idbdump.Database{Origin: db.origin, Name: db.name, Version: db.version}
	for _, id := range slices.Sorted(maps.Keys(db.stores)) {
		store := db.stores[id]
		if !store.named {
			continue
		}
		exported := store.Store
		if !exported.AutoIncrement {
			exported.NextKey = 0 // Chromium keeps a generator for every store
		}
		for _, index := range store.indexes {
			exported.Indexes = append(exported.Indexes, *index)
		}
		driver.AddStore(result, exported, dir)
	}
	result.Sort()
	return result
}
