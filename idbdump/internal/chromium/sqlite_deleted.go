package chromium

import (
	"hash/maphash"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
)

func (sqliteFormat) deletedRows(s *Store, database string, skip driver.SkipFunc) ([]idbdump.Remnant, error) {
	file, err := openSQLite(s.sqlitePath(database))
	if err != nil {
		return nil, err
	}
	defer file.Close()

	// Each write makes a new copy of a whole page, so most rows are found many times. Keep only the first.
	type rowHash struct {
		storeID    int64
		key, value uint64
	}
	seen := map[rowHash]bool{}
	seed := maphash.MakeSeed()

	decoder := newRowDecoder(new(arena.Budget))
	blobs := file.blobsByRecord()
	var rows []idbdump.Remnant
	file.ScanAllPages(func(r *btree.Record) {
		storeID := r.Int(recordStoreID)
		store, known := file.StoreNames[storeID]
		key, value := r.Blob(recordKey), r.Blob(recordValue)
		if r.Len() != recordColumns || !known || key == nil || value == nil {
			return // these are not the columns of recordsTable, so the row is from another table
		}
		hash := rowHash{storeID: storeID, key: maphash.Bytes(seed, key), value: maphash.Bytes(seed, value)}
		if seen[hash] {
			return
		}
		schema := file.schemas[storeID]
		row := decoder.sqliteRow(r, key, schema)
		if row.Value.Kind == kindInBlob {
			row.Value = decoder.valueFromBlob(row, schema, blobs[r.RowID])
		}
		if row.Key == "" || skip(store, row) {
			return
		}
		seen[hash] = true
		path, offset := r.Where()
		rows = append(rows, idbdump.Remnant{Store: store, Row: row, File: path, Offset: offset})
	})
	return rows, decoder.kept.Err()
}
