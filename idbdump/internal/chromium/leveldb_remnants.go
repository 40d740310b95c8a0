package chromium

import (
	"cmp"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/leveldb"
)

// scanAll visits every entry of every file, and the old values that undo logs hold.
// Damage is passed over: obsolete files are often half-written.
func scanAll(db *leveldb.DB, visit func(file string, entry leveldb.Entry)) {
	var buffers leveldb.Buffers
	for _, file := range db.Files {
		file.Scan(everything, &buffers, func(entry leveldb.Entry) {
			if _, isUndo := undoScope(entry.Key); isUndo && !entry.Deleted {
				old, _ := undoEntry(entry.Value)
				entry.Key, entry.Value, entry.Deleted = old.Key, old.Value, old.Deleted
			}
			if !entry.Deleted {
				visit(file.Path(), entry)
			}
		})
	}
}

// pastDatabases returns every database that ever had the name, deleted ones too.
func pastDatabases(all *leveldb.DB, name string) map[uint64]*levelDatabase {
	databases := map[uint64]*levelDatabase{}
	metadata := map[string][]byte{}
	scanAll(all, func(_ string, entry leveldb.Entry) {
		if _, found, ok := databaseName(entry.Key); ok && found == name {
			databases[levelInt(entry.Value)] = &levelDatabase{stores: map[uint64]*levelStore{}}
		} else if p, _ := splitKey(entry.Key); p.database != 0 && p.store == 0 {
			metadata[string(entry.Key)] = slices.Clone(entry.Value)
		}
	})
	for key, value := range metadata {
		if p, rest := splitKey([]byte(key)); databases[p.database] != nil {
			databases[p.database].learn(rest, value)
		}
	}
	return databases
}

func (levelFormat) deletedRows(s *Store, database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	paths := s.paths()
	all, err := leveldb.OpenAll(paths[0])
	if err != nil {
		return nil, err
	}
	defer all.Close()

	type dug struct {
		version
		prefix
		file   string
		offset int64
	}
	var entries []dug
	databases, decoder := pastDatabases(all, database), newRowDecoder(new(arena.Budget))
	scanAll(all, func(file string, entry leveldb.Entry) {
		p, userKey := splitKey(entry.Key)
		if db := databases[p.database]; db != nil && db.stores[p.store] != nil && (p.index == rowsIndex || p.index == blobsIndex) {
			if found := decoder.version(p, userKey, entry, &db.stores[p.store].Schema); found.Key != "" && (p.index == blobsIndex || !skip(db.stores[p.store].Name, found.Row)) {
				entries = append(entries, dug{found, p, file, entry.Offset})
			}
		}
	})

	// A row's blob list is written just after the row, so going back in time meets it first.
	slices.SortStableFunc(entries, func(a, b dug) int { return cmp.Compare(a.age, b.age) })
	type rowID struct {
		database, store uint64
		key             idbdump.Key
	}
	lists := map[rowID]string{}
	remnants := make([]idbdump.Remnant, 0, len(entries))
	for _, entry := range slices.Backward(entries) {
		id := rowID{entry.database, entry.store, entry.Key}
		if entry.index == blobsIndex {
			lists[id] = entry.Value.Data
			continue
		}
		store := databases[entry.database].stores[entry.store]
		if entry.Value.Kind == inBlob {
			entry.Value = decoder.unwrap(entry.Row, &store.Schema, blobsIn([]byte(lists[id]), paths[1], entry.database))
		}
		if !skip(store.Name, entry.Row) {
			remnants = append(remnants, idbdump.Remnant{Store: store.Name, Row: entry.Row, File: entry.file, Offset: entry.offset})
		}
	}
	slices.Reverse(remnants)
	return remnants, decoder.kept.Err()
}
