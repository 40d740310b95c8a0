package chromium

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/btree"
)

// keyIndex is the SQLite index through which Chromium finds rows.
const keyIndex = "records_by_key"

// An indexEntry is what keyIndex says about one row.
type indexEntry struct {
	storeID int64
	key     []byte
	// location gives the entry's file and offset, in case it has to be reported. Its Problem is empty.
	location idbdump.Damage
	// inOrder is false if the entry does not sort between its neighbours, which suggests that it is damaged.
	inOrder bool
}

// indexEntries returns the entries of keyIndex by the rowid that they point to.
func (f *sqliteFile) indexEntries() map[int64]*indexEntry {
	byRowID := map[int64]*indexEntry{}
	previous := &indexEntry{}
	// This is the second scan of the index, so any damage that it finds has already been reported.
	f.Tree(keyIndex).Scan(func(r *btree.Record) {
		entry := &indexEntry{
			storeID:  r.Int(btree.IndexStoreID),
			key:      slices.Clone(r.Blob(btree.IndexKey)),
			location: r.Damage(""),
			inOrder:  true,
		}
		if cmp.Or(cmp.Compare(entry.storeID, previous.storeID), bytes.Compare(entry.key, previous.key)) <= 0 {
			entry.inOrder = false
			previous.inOrder = false
		}
		byRowID[r.Int(btree.IndexRowID)] = entry
		previous = entry
	})
	return byRowID
}

// readComparingWithIndex reads all rows again, after the records table was found to differ from its index.
// This slower read reports each row in which the two differ.
func (f *rowReader) readComparingWithIndex() *btree.RowChunk {
	chunk := f.NewRowChunk()
	decoder := newRowDecoder(f.budget)
	unmatched := f.indexEntries()
	// If whole pages are lost, thousands of rows may be in only one of the two. Reporting each would add nothing.
	pagesIntact := len(f.DB.Damage) == 0
	f.Tree(recordsTable).Scan(func(r *btree.Record) {
		storeID := r.Int(recordStoreID)
		key := r.Blob(recordKey)
		entry := unmatched[r.RowID]
		delete(unmatched, r.RowID)
		switch {
		case entry == nil && pagesIntact:
			row := f.describeRow(decoder, storeID, key)
			f.Report(r.Damage(row + " is not in the file's index, so the app cannot read it"))
		case entry != nil && (entry.storeID != storeID || !bytes.Equal(entry.key, key)):
			storeID, key = f.chooseStoreAndKey(decoder, r, entry)
		}
		f.addRow(chunk, decoder, r, storeID, key)
	})
	if !pagesIntact {
		f.addUnlinkedRows(chunk, decoder, unmatched)
		return chunk
	}
	for _, rowID := range slices.Sorted(maps.Keys(unmatched)) {
		entry := unmatched[rowID]
		row := f.describeRow(decoder, entry.storeID, entry.key)
		damage := entry.location
		damage.Problem = "the file's index lists " + row + ", but that row was not found"
		f.Report(damage)
	}
	// Every row matches an index entry, yet the checksums differed. Only a duplicate entry can explain that.
	if len(f.DB.Damage) == 0 {
		f.Report(f.PageDamage(f.Roots[keyIndex], "the file's index lists a row twice"))
	}
	return chunk
}

// chooseStoreAndKey reports a row that differs from its index entry, and returns the store id and key to show
// it under. Those are the index's, which is where Chromium finds the row, unless the entry looks damaged.
func (f *sqliteFile) chooseStoreAndKey(decoder *rowDecoder, r *btree.Record, entry *indexEntry) (int64, []byte) {
	storeID := r.Int(recordStoreID)
	key := r.Blob(recordKey)
	conflict := fmt.Sprintf("one row is stored as %s and listed in the file's index as %s",
		f.describeRow(decoder, storeID, key), f.describeRow(decoder, entry.storeID, entry.key))
	if entry.inOrder && f.schemas[entry.storeID] != nil && decoder.sqliteKey(entry.key) != "" {
		f.Report(r.Damage(conflict + "; it is shown as the index lists it"))
		return entry.storeID, entry.key
	}
	f.Report(r.Damage(conflict + "; it is shown as it is stored"))
	return storeID, key
}

// describeRow names a row in a message, even if its store id or its key is damaged.
func (f *sqliteFile) describeRow(decoder *rowDecoder, storeID int64, key []byte) string {
	row := "a row with a malformed key"
	decoded := decoder.sqliteKey(key)
	if decoded != "" {
		row = "row " + decoded.String()
	}
	if name, known := f.StoreNames[storeID]; known {
		return fmt.Sprintf("%s of %q", row, name)
	}
	return fmt.Sprintf("%s of the unknown store %d", row, storeID)
}
