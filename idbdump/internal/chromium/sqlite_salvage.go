package chromium

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/salvage"
	"recached/internal/words"
)

// lastRootPage is a page that no table starts after, since Chromium creates all of them before it adds a row.
const lastRootPage = 32

// findLostTables looks for the tables that a damaged list of tables lacks. It knows each by the types of its columns.
func (f *sqliteFile) findLostTables() {
	for _, table := range []struct {
		name  string
		types []btree.Type
	}{{recordsTable, recordTypes}, {storesTable, storeTypes}, {databaseTable, databaseTypes}} {
		for page := uint32(2); page <= lastRootPage && f.Roots[table.name] == 0; page++ {
			if !slices.Contains(slices.Collect(maps.Values(f.Roots)), page) && f.IsTableOf(page, table.types) {
				f.Roots[table.name] = page
				f.Report(f.PageDamage(page, fmt.Sprintf(
					"the list of tables lacks %s; it is inferred to start here, by the types of its columns", table.name)))
			}
		}
	}
}

// salvageCatalog fills in what damage to the catalog's tables has lost. storesAreLost says whether the table of object
// stores is damaged. If it is not, a row with an unknown object store is itself the damaged one.
func (f *sqliteFile) salvageCatalog(storesAreLost bool) {
	remains := &salvage.Database{ID: 1, Name: f.DB.Name, HasName: f.hasName, Version: f.DB.Version}
	if fileName := filepath.Base(f.Path); !f.hasName && isSQLiteName(fileName) {
		remains.HasName = true
		remains.Name = fileName
		problem := "the database's name is lost; it is shown under the name of its file"
		if fileName == sqliteName(salvage.RecachedName) {
			remains.Name = salvage.RecachedName
			problem = fmt.Sprintf("the database's name is lost; the file's name shows that it was %q", remains.Name)
		}
		f.Report(idbdump.Damage{File: f.Path, Problem: problem})
	}
	samples := f.sampleRows()
	ids := slices.Collect(maps.Keys(f.StoreNames))
	if storesAreLost {
		ids = slices.AppendSeq(ids, maps.Keys(samples))
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		store := &salvage.Store{ID: uint64(id), Sample: samples[id]}
		store.Name, store.HasName = f.StoreNames[id]
		if store.HasName {
			store.KeyPath = f.schemas[id].KeyPath
		}
		remains.Stores = append(remains.Stores, store)
	}
	if len(samples) == 0 && !f.hasName {
		return // An empty database would be a guess too.
	}
	salvage.Complete([]*salvage.Database{remains})
	f.adopt(remains)
}

// adopt takes over what package salvage has filled in.
func (f *sqliteFile) adopt(completed *salvage.Database) {
	f.DB.Name = completed.Name
	f.DB.Version = completed.Version
	for _, from := range completed.Stores {
		if !from.HasName {
			store := idbdump.Store{Name: from.Name, Schema: idbdump.Schema{KeyPath: from.KeyPath}}
			f.StoreNames[int64(from.ID)] = driver.AddStore(f.DB, store, f.Path)
			f.schemas[int64(from.ID)] = &store.Schema
		}
	}
	for _, name := range completed.Absent {
		f.DB.Stores = append(f.DB.Stores, idbdump.Store{Name: name})
	}
	f.Report(asDamage(f.Path, completed.Inferences)...)
}

// sampleRows returns some rows of each object store, by its id.
func (f *sqliteFile) sampleRows() map[int64][]idbdump.Row {
	samples := map[int64][]idbdump.Row{}
	decoder := newRowDecoder(new(arena.Budget))
	f.PeekAtTable(recordsTable, recordTypes, func(r *btree.Record) {
		id := r.Int(recordStoreID)
		if len(samples[id]) == salvage.SampleSize || samples[id] == nil && len(samples) == maxSalvagedStores {
			return
		}
		if row := decoder.sqliteRow(r, r.Blob(recordKey), &idbdump.Schema{}); row.Key != "" {
			samples[id] = append(samples[id], sampleOf(row))
		}
	})
	return samples
}

// addUnlinkedRows searches every page for the rows that the index lists and a scan of the table has missed. They can
// be intact on pages that a damaged page pointed to. The index keeps deleted rows out.
func (f *rowReader) addUnlinkedRows(chunk *btree.RowChunk, decoder *rowDecoder, missed map[int64]*indexEntry) {
	if len(missed) == 0 {
		return
	}
	isMissed := func(r *btree.Record) bool {
		entry := missed[r.RowID]
		return entry != nil && r.Len() == recordColumns &&
			entry.storeID == r.Int(recordStoreID) && bytes.Equal(entry.key, r.Blob(recordKey))
	}
	// A page can be there in several versions. The newest comes last, so count them first.
	versionsLeft := map[int64]int{}
	f.ScanAllPages(func(r *btree.Record) {
		if isMissed(r) {
			versionsLeft[r.RowID]++
		}
	})
	if len(versionsLeft) == 0 {
		return
	}
	f.ScanAllPages(func(r *btree.Record) {
		if !isMissed(r) {
			return
		}
		versionsLeft[r.RowID]--
		if versionsLeft[r.RowID] == 0 {
			f.addRow(chunk, decoder, r, r.Int(recordStoreID), r.Blob(recordKey))
		}
	})
	f.Report(f.PageDamage(f.Roots[recordsTable], words.Counted(len(versionsLeft), "row", "was", "were")+
		" found only by searching every page, and may have an older value"))
}
