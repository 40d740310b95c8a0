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

	// Each write copies a whole page, so most rows occur many times.
	type content struct {
		store      int64
		key, value uint64
	}
	seen, seed := map[content]bool{}, maphash.MakeSeed()
	decoder, blobs := newRowDecoder(new(arena.Budget)), file.blobsByRecord()
	var remnants []idbdump.Remnant
	file.ScanAllPages(func(r *btree.Record) {
		store, known := file.StoreNames[r.Int(recordStore)]
		if r.Len() != recordColumns || !known || r.Blob(recordKey) == nil || r.Blob(recordValue) == nil {
			return // a row of another table
		}
		id := content{r.Int(recordStore), maphash.Bytes(seed, r.Blob(recordKey)), maphash.Bytes(seed, r.Blob(recordValue))}
		if seen[id] {
			return
		}
		schema := file.schemas[r.Int(recordStore)]
		found := idbdump.Remnant{Store: store, Row: decoder.sqliteRow(r, r.Blob(recordKey), schema)}
		if found.Value.Kind == inBlob {
			found.Value = decoder.unwrap(found.Row, schema, blobs[r.RowID])
		}
		if found.File, found.Offset = r.Where(); found.Key != "" && !skip(store, found.Row) {
			remnants, seen[id] = append(remnants, found), true
		}
	})
	return remnants, decoder.kept.Err()
}
