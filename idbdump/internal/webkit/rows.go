package webkit

import (
	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/clone"
)

// recordsTable holds the rows of all object stores, in the order in which they were written.
const recordsTable = "Records"

// Columns of recordsTable. All but the oldest files have a fourth, which stands for the rowid.
const (
	recordStoreID = iota
	recordKey     // declared as text, although it is binary
	recordValue
	recordID
)

var recordTypes = []btree.Type{btree.Integer, btree.Text | btree.Blob, btree.Blob}

var indexedRecords = btree.IndexedTable{
	Name:       recordsTable,
	Types:      recordTypes,
	StoreID:    recordStoreID,
	Key:        recordKey,
	Index:      recordsIndex,
	IndexTypes: []btree.Type{btree.Integer, btree.Text | btree.Blob, btree.Integer},
}

// loadRows gives each object store its rows, and then checks the rest of the file for damage.
func (f file) loadRows(budget *arena.Budget) error {
	rows := f.ScanIndexedRows(indexedRecords, func() btree.RowVisitor {
		decoder := &rowDecoder{kept: arena.New(budget)}
		return func(chunk *btree.RowChunk, r *btree.Record) {
			if budget.Err() == nil {
				decoder.add(chunk, r, decoder.addressOf(r))
			}
		}
	})
	if !rows.MatchIndex && budget.Err() == nil {
		budget.Reset() // the rows that were read so far are thrown away
		rows.Chunks = []*btree.RowChunk{f.readComparingWithIndex(budget, rows.IndexIsWhole)}
	}
	f.AddRows(rows.Chunks...)
	f.Verify()
	f.DB.Sort()
	return budget.Err()
}

// decodeOldRow decodes a record if it is a row. An old page does not say which table it belonged to, but only a row
// has a key and then more bytes after the id of its object store.
func (f file) decodeOldRow(r *btree.Record, kept *arena.Arena) (string, idbdump.Row) {
	store, known := f.StoreNames[r.Int(recordStoreID)]
	if !known || r.Blob(recordValue) == nil || !r.Null(recordID) {
		return "", idbdump.Row{}
	}
	decoder := rowDecoder{kept: kept}
	return store, decoder.decode(decoder.addressOf(r).key, r.Blob(recordValue), &f.DB.Store(store).Schema)
}

// A rowDecoder decodes keys and values in buffers that it reuses. Each goroutine has its own.
type rowDecoder struct {
	kept   *arena.Arena
	values valueDecoder
	key    []byte
}

// An address says under which object store and key a row is. The key is "" if it is malformed.
type address struct {
	storeID int64
	key     idbdump.Key
}

// addressOf returns the address in a record of recordsTable or of recordsIndex, which start with the same columns.
func (d *rowDecoder) addressOf(r *btree.Record) address {
	d.key = decodeKey(d.key, r.Blob(recordKey))
	return address{storeID: r.Int(recordStoreID), key: idbdump.Key(d.kept.Keep(d.key))}
}

// add adds the row in a record to a chunk, under an address.
func (d *rowDecoder) add(chunk *btree.RowChunk, r *btree.Record, at address) {
	chunk.Add(r, at.storeID, func(schema *idbdump.Schema) idbdump.Row {
		return d.decode(at.key, r.Blob(recordValue), schema)
	})
}

func (d *rowDecoder) decode(key idbdump.Key, value []byte, schema *idbdump.Schema) idbdump.Row {
	if key == "" {
		return idbdump.Row{}
	}
	node, err := d.values.decodeValue(value)
	if err == nil && schema.AutoIncrement && len(schema.KeyPath.Paths) == 1 {
		err = addGeneratedKey(node, schema.KeyPath, key)
	}
	if err != nil {
		return idbdump.Row{Key: key, Value: clone.Unreadable(err, value, d.kept.Budget)}
	}
	return idbdump.Row{Key: key, Value: node.RowValue(key, &schema.KeyPath, d.kept)}
}

// addGeneratedKey puts a row's key into its value, unless the page gave the key itself. WebKit stores a value without
// the key that it generated for it, and adds that key whenever a page reads the row.
func addGeneratedKey(value *clone.Node, path idbdump.KeyPath, key idbdump.Key) error {
	given := value.At(path)
	if given == nil {
		return value.PutKey(path.Paths[0], key)
	}
	if number, isNumber := key.Number(); isNumber && given.Type == clone.Undefined {
		*given = clone.Node{Type: clone.Number, Number: number}
	}
	return nil
}
