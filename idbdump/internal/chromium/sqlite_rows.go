package chromium

import (
	"fmt"
	"maps"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/inflate"
)

// recordsTable holds the rows of all object stores.
const recordsTable = "records"

// Columns of recordsTable. Column 0 is the rowid.
const (
	recordStoreID = iota + 1
	recordCompression
	recordKey
	recordValue
	recordColumns
)

var recordTypes = []btree.Type{btree.Null, btree.Integer, btree.Integer, btree.Blob, btree.Blob}

var indexedRecords = btree.IndexedTable{
	Name:       recordsTable,
	Types:      recordTypes,
	StoreID:    recordStoreID,
	Key:        recordKey,
	Index:      keyIndex,
	IndexTypes: []btree.Type{btree.Integer, btree.Blob, btree.Integer},
}

// Values of the recordCompression column.
const (
	compressionNone   = 0
	compressionZstd   = 1
	compressionSnappy = 2
)

// sqliteRow decodes a row of recordsTable. Its stored key is passed separately, because it may come from
// the index. The key of the result is "" if it is malformed.
func (d *rowDecoder) sqliteRow(r *btree.Record, storedKey []byte, schema *idbdump.Schema) idbdump.Row {
	key := d.sqliteKey(storedKey)
	data := r.Blob(recordValue)
	compression := r.Int(recordCompression)
	var err error
	switch compression {
	case compressionNone:
	case compressionZstd:
		data, err = inflate.Zstd(&d.columnBuffer, data, d.kept.Budget)
	case compressionSnappy:
		data, err = inflate.Snappy(&d.columnBuffer, data)
	default:
		err = fmt.Errorf("it has an unknown value format, with compression type %d", compression)
	}
	if err != nil {
		return idbdump.Row{Key: key, Value: idbdump.UnreadableValue(err)}
	}
	return idbdump.Row{Key: key, Value: d.decodeValue(data, key, schema)}
}

type storeAndKey struct {
	storeID int64
	key     idbdump.Key
}

// A rowReader holds what the goroutines that read recordsTable share.
type rowReader struct {
	*sqliteFile
	budget *arena.Budget
	// inBlobs holds, for each chunk, the rowid of each row whose value is in a blob.
	inBlobs [btree.ChunkCount]map[storeAndKey]int64
}

func (f *sqliteFile) newRowReader(budget *arena.Budget) *rowReader {
	reader := &rowReader{sqliteFile: f, budget: budget}
	for i := range reader.inBlobs {
		reader.inBlobs[i] = map[storeAndKey]int64{}
	}
	return reader
}

// addRow decodes r and adds it to chunk, under the given object store and stored key.
func (f *rowReader) addRow(chunk *btree.RowChunk, d *rowDecoder, r *btree.Record, storeID int64, key []byte) {
	if d.kept.Err() != nil {
		return
	}
	chunk.Add(r, storeID, func(schema *idbdump.Schema) idbdump.Row {
		row := d.sqliteRow(r, key, schema)
		if row.Value.Kind == kindInBlob {
			f.inBlobs[chunk.Number][storeAndKey{storeID, row.Key}] = r.RowID
		}
		return row
	})
}

func (f *rowReader) newVisitor() btree.RowVisitor {
	decoder := newRowDecoder(f.budget)
	return func(chunk *btree.RowChunk, r *btree.Record) {
		f.addRow(chunk, decoder, r, r.Int(recordStoreID), r.Blob(recordKey))
	}
}

// loadRows gives each object store its rows, and then checks the rest of the file for damage.
func (f *sqliteFile) loadRows(budget *arena.Budget) error {
	reader := f.newRowReader(budget)
	rows := f.ScanIndexedRows(indexedRecords, reader.newVisitor)
	if !rows.MatchIndex && reader.budget.Err() == nil {
		budget.Reset() // the rows that were read so far are thrown away
		reader = f.newRowReader(budget)
		rows.Chunks = []*btree.RowChunk{reader.readComparingWithIndex()}
	}
	f.AddRows(rows.Chunks...)
	reader.loadValuesInBlobs()
	f.Verify()
	f.DB.Sort()
	return reader.budget.Err()
}

func (f *rowReader) loadValuesInBlobs() {
	inBlobs := map[storeAndKey]int64{}
	for _, ofChunk := range f.inBlobs {
		maps.Copy(inBlobs, ofChunk)
	}
	if len(inBlobs) == 0 {
		return
	}
	blobsByRecord := f.blobsByRecord()
	for storeID, name := range f.StoreNames {
		loadBlobs(f.DB.Rows(name), f.schemas[storeID], f.budget, func(key idbdump.Key) []blob {
			rowID := inBlobs[storeAndKey{storeID, key}]
			return blobsByRecord[rowID]
		})
	}
}
