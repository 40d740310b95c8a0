package chromium

import (
	"fmt"
	"maps"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/leveldb"
	"recached/idbdump/internal/salvage"
)

// maxSalvagedStores limits how many object stores are known by their rows alone. Each one adds to the time that every
// row takes to read.
const maxSalvagedStores = 1000

// A survey is what a scan of every entry of a damaged LevelDB shows beyond its current metadata.
type survey struct {
	// samples holds some versions of the rows of each object store that has or had any, by their prefix.
	samples map[keyPrefix][]idbdump.Row
	// everNamed holds the id of each database that has or had a name. origin is the origin in those entries.
	everNamed map[uint64]bool
	origin    string
	// dropped holds the prefix of the rows of each object store whose name was deleted.
	dropped map[keyPrefix]bool
	// hasMoreStores is set if some object stores were left out of samples.
	hasMoreStores bool
}

func (v *levelDBView) survey() *survey {
	found := &survey{samples: map[keyPrefix][]idbdump.Row{}, everNamed: map[uint64]bool{}, dropped: map[keyPrefix]bool{}}
	decoder := newRowDecoder(new(arena.Budget))
	var buffers leveldb.Buffers
	for _, file := range v.Files {
		// Any damage that affects a database is reported when its rows are read.
		file.Scan(leveldb.AllKeys, &buffers, func(entry leveldb.Entry) { found.add(entry, decoder) })
	}
	return found
}

func (s *survey) add(entry leveldb.Entry, decoder *rowDecoder) {
	prefix, rest := splitKey(entry.Key)
	switch {
	case prefix == globalPrefix:
		origin, _, isName := parseDatabaseNameKey(entry.Key)
		if isName {
			s.origin = origin
		}
		if isName && !entry.Deleted {
			s.everNamed[levelDBInt(entry.Value)] = true
		}
	case prefix.store == 0:
		store, isName := parseStoreNameKey(rest)
		if isName && entry.Deleted {
			s.dropped[keyPrefix{database: prefix.database, store: store, index: rowsIndex}] = true
		}
	case prefix.index == rowsIndex && !entry.Deleted && len(s.samples[prefix]) < salvage.SampleSize:
		if s.samples[prefix] == nil && len(s.samples) == maxSalvagedStores {
			s.hasMoreStores = true
			return
		}
		row := decoder.decodeVersion(prefix, rest, entry, &idbdump.Schema{}).Row
		if row.Key != "" {
			s.samples[prefix] = append(s.samples[prefix], sampleOf(row))
		}
	}
}

// sampleOf returns a row as package salvage may see it.
func sampleOf(row idbdump.Row) idbdump.Row {
	if row.Value.Kind == kindInBlob {
		row.Value = idbdump.Value{Kind: idbdump.Unreadable}
	}
	return row
}

// salvageCatalog adds to named the databases and object stores of which only rows are left, and fills in whatever
// else is lost. Those that the app deleted stay out, although their rows can outlast them.
func (v *levelDBView) salvageCatalog(named map[uint64]*levelDatabase) {
	found := v.survey()
	if found.hasMoreStores {
		problem := fmt.Sprintf("the files have rows of more object stores than the limit of %d", maxSalvagedStores)
		v.report(idbdump.Damage{File: v.folder, Problem: problem})
	}
	nameless := map[uint64]*levelDatabase{}
	for prefix := range found.samples {
		id := prefix.database
		if named[id] == nil && nameless[id] == nil && !found.everNamed[id] {
			nameless[id] = &levelDatabase{id: id, origin: found.origin, stores: map[uint64]*levelObjectStore{}}
		}
	}
	applyMetadata(nameless, v.metadata)
	maps.Copy(named, nameless)
	for prefix := range found.samples {
		if db := named[prefix.database]; db != nil && !found.dropped[prefix] {
			db.storeByID(prefix.store)
		}
	}
	var remains []*salvage.Database
	for _, id := range slices.Sorted(maps.Keys(named)) {
		remains = append(remains, v.remainsOf(named[id], nameless[id] == nil, found))
	}
	salvage.Complete(remains)
	for _, completed := range remains {
		named[completed.ID].adopt(completed)
	}
}

func (v *levelDBView) remainsOf(db *levelDatabase, hasName bool, found *survey) *salvage.Database {
	remains := &salvage.Database{ID: db.id, Name: db.name, HasName: hasName, Version: db.version}
	for _, id := range slices.Sorted(maps.Keys(db.stores)) {
		store := db.stores[id]
		prefix := keyPrefix{database: db.id, store: id, index: rowsIndex}
		sample := found.samples[prefix]
		if store.hasName || len(sample) > 0 && !found.dropped[prefix] {
			remains.Stores = append(remains.Stores,
				&salvage.Store{ID: id, Name: store.Name, HasName: store.hasName, KeyPath: store.KeyPath, Sample: sample})
		}
	}
	if remains.HasGaps() && slices.ContainsFunc(remains.Stores, hasOnlyUnreadableRows) {
		// The survey does not read blobs, in which some SDKs have all their values. Reading the rows does.
		_ = v.loadRows(db, new(arena.Budget)) // if a limit is passed, the read that follows reports it
		for _, store := range remains.Stores {
			rows := db.stores[store.ID].Rows
			store.Sample = append(store.Sample, rows[:min(len(rows), salvage.SampleSize)]...)
			db.stores[store.ID].Rows = nil
		}
	}
	return remains
}

func hasOnlyUnreadableRows(store *salvage.Store) bool {
	isReadable := func(row idbdump.Row) bool { return row.Value.Kind != idbdump.Unreadable }
	return len(store.Sample) > 0 && !slices.ContainsFunc(store.Sample, isReadable)
}

// adopt takes over what package salvage has filled in.
func (db *levelDatabase) adopt(completed *salvage.Database) {
	db.name = completed.Name
	db.version = completed.Version
	db.absent = completed.Absent
	db.inferences = completed.Inferences
	for _, from := range completed.Stores {
		store := db.stores[from.ID]
		store.Name = from.Name
		store.KeyPath = from.KeyPath
		store.hasName = true
	}
}
