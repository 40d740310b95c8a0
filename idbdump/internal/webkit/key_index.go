package webkit

import (
	"fmt"
	"maps"
	"slices"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
)

// recordsIndex is the SQLite index through which WebKit finds rows. Its columns are the first two of recordsTable, and
// then the rowid. The oldest files lack it.
const recordsIndex = "RecordsIndex"

// A keyIndex holds the second copy of each row's address, from recordsIndex.
type keyIndex struct {
	file file
	// unmatched holds, by rowid, the entries whose rows have not been seen yet.
	unmatched map[int64]address
	// isWhole is set if every entry was read, so that a row without one is a sign of damage.
	isWhole bool
}

// readComparingWithIndex reads all rows again, after recordsTable was found to differ from its index. This slower read
// reports each row in which the two differ. The first read has reported any damage to their pages.
func (f file) readComparingWithIndex(budget *arena.Budget, indexIsWhole bool) *btree.RowChunk {
	decoder := &rowDecoder{kept: arena.New(budget)}
	index := &keyIndex{file: f, unmatched: map[int64]address{}, isWhole: indexIsWhole}
	f.PeekAtTable(recordsIndex, nil, func(r *btree.Record) {
		rowID := r.Int(btree.IndexRowID)
		if _, listed := index.unmatched[rowID]; listed {
			f.Report(r.Damage("the file's index lists a row twice"))
			index.isWhole = false
		} else if budget.Err() == nil {
			index.unmatched[rowID] = decoder.addressOf(r)
		}
	})
	chunk := f.NewRowChunk()
	f.PeekAtTable(recordsTable, nil, func(r *btree.Record) {
		if budget.Err() == nil {
			decoder.add(chunk, r, index.check(r, decoder.addressOf(r)))
		}
	})
	index.reportUnmatched()
	return chunk
}

// check compares the address that a row is stored with and that of its entry, and returns the one to show it under.
// That is the row's own, unless only the entry's can be right.
func (x *keyIndex) check(r *btree.Record, stored address) address {
	listed, isListed := x.unmatched[r.RowID]
	delete(x.unmatched, r.RowID)
	if isListed && listed == stored {
		return listed
	}
	if !isListed {
		if x.isWhole {
			x.file.Report(r.Damage(x.describe(stored) + " has no entry in the file's index, so the app cannot see it"))
		}
		return stored
	}
	shown := stored
	if _, known := x.file.StoreNames[stored.storeID]; !known || stored.key == "" {
		shown = listed
	}
	x.file.Report(r.Damage(fmt.Sprintf("a row is stored as %s, but the file's index has it as %s; it is shown as %s",
		x.describe(stored), x.describe(listed), x.describe(shown))))
	return shown
}

// maxNamedRows is how many lost rows are named. One lost page can take thousands with it.
const maxNamedRows = 10

// reportUnmatched names the rows that the index lists and the table lacks. Call it once every row has been checked.
func (x *keyIndex) reportUnmatched() {
	report := func(problem string) { x.file.Report(x.file.PageDamage(x.file.Roots[recordsIndex], problem)) }
	lost := slices.Sorted(maps.Keys(x.unmatched))
	for _, rowID := range lost[:min(len(lost), maxNamedRows)] {
		report(x.describe(x.unmatched[rowID]) + " is in the file's index, but was not found")
	}
	if len(lost) > maxNamedRows {
		report(fmt.Sprintf("in all, %d rows are in the file's index, but were not found", len(lost)))
	}
}

// describe names a row in a message, even if its address is damaged.
func (x *keyIndex) describe(at address) string {
	store, known := x.file.StoreNames[at.storeID]
	if !known {
		store = fmt.Sprintf("the unknown store %d's", at.storeID)
	}
	if at.key == "" {
		return store + " row with a malformed key"
	}
	return fmt.Sprintf("%s row %s", store, at.key)
}
