package chromium

import (
	"fmt"
	"maps"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/inflate"
	"recached/internal/parallel"
)

const (
	// recordsTable holds the rows of all object stores.
	recordsTable = "records"
	// chunkCount is how many chunks the table is split into, to be decoded in parallel.
	chunkCount = 32
)

// Columns of recordsTable. Column 0 is the rowid.
const (
	recordStoreID = iota + 1
	recordCompression
	recordKey
	recordValue
	recordColumns
)

var recordTypes = []btree.Type{btree.Null, btree.Integer, btree.Integer, btree.Blob, btree.Blob}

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

// A rowChunk holds the decoded rows of one chunk of recordsTable.
type rowChunk struct {
	stores map[int64]*storeRows
	// inBlobs holds the rowid of each row whose value is in a blob.
	inBlobs  map[storeAndKey]int64
	damage   []idbdump.Damage
	checksum keyChecksum
	// expectedRows is how many rows to make room for in the first object store that the chunk has rows of.
	expectedRows int
	// lastStore is the object store of the row before. Most rows are in the same one, which saves a map lookup.
	lastStore *storeRows
}

// storeRows holds the rows that one chunk has for one object store.
type storeRows struct {
	id     int64
	schema *idbdump.Schema
	rows   []idbdump.Row
}

type storeAndKey struct {
	storeID int64
	key     idbdump.Key
}

func newRowChunk(expectedRows int) *rowChunk {
	return &rowChunk{stores: map[int64]*storeRows{}, inBlobs: map[storeAndKey]int64{}, expectedRows: expectedRows}
}

// addRow decodes r and adds it to chunk, under the given object store and stored key.
func (f *sqliteFile) addRow(chunk *rowChunk, d *rowDecoder, r *btree.Record, storeID int64, key []byte) {
	if d.kept.Err() != nil {
		return
	}
	if chunk.lastStore == nil || chunk.lastStore.id != storeID {
		schema := f.schemas[storeID]
		if schema == nil {
			chunk.damage = append(chunk.damage, btree.UnknownStore(r, storeID))
			return
		}
		if chunk.stores[storeID] == nil {
			rows := make([]idbdump.Row, 0, chunk.expectedRows)
			chunk.stores[storeID] = &storeRows{id: storeID, schema: schema, rows: rows}
			chunk.expectedRows = 0
		}
		chunk.lastStore = chunk.stores[storeID]
	}
	store := chunk.lastStore
	row := d.sqliteRow(r, key, store.schema)
	if row.Key == "" {
		chunk.damage = append(chunk.damage, r.Damage(problemMalformedKey))
		return
	}
	store.rows = append(store.rows, row)
	if row.Value.Kind == kindInBlob {
		chunk.inBlobs[storeAndKey{storeID, row.Key}] = r.RowID
	}
}

// loadRows gives each object store its rows, and then checks the rest of the file for damage.
func (f *sqliteFile) loadRows() error {
	budget := new(arena.Budget)
	chunks, matchesIndex := f.readChunks(budget)
	if !matchesIndex && budget.Err() == nil {
		budget = new(arena.Budget) // the rows that were read so far are thrown away
		chunks = []*rowChunk{f.readComparingWithIndex(budget)}
	}
	inBlobs := map[storeAndKey]int64{}
	for _, chunk := range chunks {
		maps.Copy(inBlobs, chunk.inBlobs)
		f.Report(chunk.damage...)
	}
	var blobsByRecord map[int64][]blob
	if len(inBlobs) > 0 {
		blobsByRecord = f.blobsByRecord()
	}
	for storeID, name := range f.StoreNames {
		rows := rowsOfStore(chunks, storeID)
		loadBlobs(rows, f.schemas[storeID], budget, func(key idbdump.Key) []blob {
			rowID := inBlobs[storeAndKey{storeID, key}]
			return blobsByRecord[rowID]
		})
		f.DB.Store(name).Rows = rows
	}
	f.Verify()
	f.DB.Sort()
	return budget.Err()
}

// rowsOfStore joins the rows that the chunks have for one object store.
func rowsOfStore(chunks []*rowChunk, storeID int64) []idbdump.Row {
	var parts [][]idbdump.Row
	for _, chunk := range chunks {
		if store, ok := chunk.stores[storeID]; ok {
			parts = append(parts, store.rows)
		}
	}
	return slices.Concat(parts...)
}

// readChunks decodes recordsTable, and at the same time scans keyIndex.
// It reports whether the index lists exactly the rows of the table.
func (f *sqliteFile) readChunks(budget *arena.Budget) (chunks []*rowChunk, matchesIndex bool) {
	chunks = make([]*rowChunk, chunkCount)
	table := f.Tree(recordsTable, recordTypes...)
	index := f.Tree(keyIndex, keyIndexTypes...)
	hasIndex := f.Roots[keyIndex] != 0

	var tableSum, indexSum keyChecksum
	var tableDamage, indexDamage []idbdump.Damage
	jobs := []func(){func() {
		tableDamage = table.ScanParallel(chunkCount, func() btree.ChunkReader { return f.chunkReader(chunks, budget) })
	}}
	if hasIndex {
		jobs = append(jobs, func() {
			indexDamage = index.Scan(func(r *btree.Record) {
				indexSum.add(r.Int(keyIndexStoreID), r.Blob(keyIndexKey), r.Int(keyIndexRowID))
			})
		})
	}
	parallel.Each(len(jobs), func() func(int) {
		return func(job int) { jobs[job]() }
	})

	f.Report(tableDamage...)
	f.Report(indexDamage...)
	for _, chunk := range chunks {
		tableSum += chunk.checksum
	}
	return chunks, !hasIndex || tableSum == indexSum
}

// chunkReader returns the function with which one goroutine decodes its share of the chunks.
func (f *sqliteFile) chunkReader(chunks []*rowChunk, budget *arena.Budget) btree.ChunkReader {
	decoder := newRowDecoder(budget)
	rowCount := 0
	return func(i int, scan func(func(*btree.Record))) {
		// Chunks have similar sizes, so make room for a few more rows than the one before had.
		chunk := newRowChunk(rowCount + rowCount/8)
		rowCount = 0
		scan(func(r *btree.Record) {
			storeID := r.Int(recordStoreID)
			key := r.Blob(recordKey)
			chunk.checksum.add(storeID, key, r.RowID)
			f.addRow(chunk, decoder, r, storeID, key)
			rowCount++
		})
		chunks[i] = chunk
	}
}
