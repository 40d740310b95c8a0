package firefox

import (
	"fmt"
	"path/filepath"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/inflate"
	"recached/internal/files"
)

// Columns of the table that holds the rows.
const (
	rowStoreID = iota
	rowKey
	rowIndexEntries // the row's entries in indexes
	rowFiles        // the numbers of the row's files, separated by spaces. A dot marks the one with the value.
	rowData         // the compressed value, or an integer if the value is in a file
	rowColumns
)

var rowTypes = []btree.Type{
	rowStoreID:      btree.Integer,
	rowKey:          btree.Blob,
	rowIndexEntries: btree.Blob | btree.Null,
	rowFiles:        btree.Text | btree.Null,
	rowData:         btree.Blob | btree.Integer,
}

// loadRows gives each object store its rows, and then checks the rest of the file for damage.
func (f *file) loadRows(budget *arena.Budget) error {
	var checkers rowCheckers
	chunks, damage := f.ScanRows(f.Tree(Table, rowTypes...), func() btree.RowVisitor {
		decoder := &rowDecoder{file: f, kept: arena.New(budget)}
		return func(chunk *btree.RowChunk, r *btree.Record) {
			checkers[chunk.Number].see(r)
			if budget.Err() == nil {
				chunk.Add(r, r.Int(rowStoreID), func(schema *idbdump.Schema) idbdump.Row { return decoder.decode(r, schema) })
			}
		}
	})
	f.Report(checkers.damage()...)
	f.AddRows(chunks...)
	f.Report(damage...)
	f.Verify()
	f.DB.Sort()
	return budget.Err()
}

// decodeOldRow decodes a record if it is a row. An old page does not say which table it belonged to, so it goes by
// the columns.
func (f *file) decodeOldRow(r *btree.Record, kept *arena.Arena) (string, idbdump.Row) {
	store, known := f.StoreNames[r.Int(rowStoreID)]
	if !known || r.Len() != rowColumns || r.Blob(rowKey) == nil {
		return "", idbdump.Row{}
	}
	f.oldRows.file = f
	f.oldRows.kept = kept
	return store, f.oldRows.decode(r, &f.DB.Store(store).Schema)
}

// A rowDecoder decodes keys and values in buffers that it reuses. Each goroutine has its own.
type rowDecoder struct {
	file              *file
	kept              *arena.Arena
	values            valueDecoder
	key, decompressed []byte
}

// decode decodes a row's key and value. The key is "" if it is malformed.
func (d *rowDecoder) decode(r *btree.Record, schema *idbdump.Schema) idbdump.Row {
	d.key = decodeKey(d.key, r.Blob(rowKey))
	key := idbdump.Key(d.kept.Keep(d.key))
	data, err := d.serializedValue(r)
	if err != nil {
		return idbdump.Row{Key: key, Value: idbdump.UnreadableValue(err)}
	}
	node, err := d.values.decodeValue(data)
	if err != nil {
		return idbdump.Row{Key: key, Value: clone.Unreadable(err, data, d.kept.Budget)}
	}
	return idbdump.Row{Key: key, Value: node.RowValue(key, &schema.KeyPath, d.kept)}
}

// valueFileName returns the name of the file that holds a row's value, or "" if the row names none.
func valueFileName(r *btree.Record) string {
	if r.Blob(rowData) != nil {
		return ""
	}
	names := strings.Fields(string(r.Blob(rowFiles)))
	// For a value in a file, rowData is an integer. Its low 32 bits are the file's position in rowFiles,
	// and its high bits are flags.
	position := uint32(r.Int(rowData))
	if uint64(position) >= uint64(len(names)) {
		return ""
	}
	return filepath.Base(strings.TrimPrefix(names[position], "."))
}

// serializedValue returns the decompressed bytes of a row's value, from the row itself or from its file.
func (d *rowDecoder) serializedValue(r *btree.Record) ([]byte, error) {
	compressed := r.Blob(rowData)
	if compressed != nil {
		return inflate.Snappy(&d.decompressed, compressed)
	}
	name := valueFileName(r)
	if name == "" {
		return nil, clone.ErrMalformed
	}
	path := filepath.Join(d.file.valuesFolder(), name)
	data, err := files.ReadLimited(path, arena.MaxValue, nil)
	if err == nil {
		data, err = decompressStream(data)
	}
	if err != nil {
		return nil, fmt.Errorf("its value is in the file %s: %w", path, files.Cause(err))
	}
	return data, nil
}
