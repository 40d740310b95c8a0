package firefox

import (
	"bytes"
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

// Columns of the table of rows.
const (
	rowStore = iota
	rowKey
	_
	rowFiles
	rowData
	rowColumns
)

var rowTypes = []btree.Type{btree.Integer, btree.Blob, btree.Blob | btree.Null, btree.Text | btree.Null, btree.Blob | btree.Integer}

// loadRows gives each store its rows, and checks the rest of the file.
func (f *file) loadRows() error {
	kept, usedFiles := arena.New(new(arena.Budget)), map[string]bool{}
	var lastStore int64
	var lastKey []byte
	f.ScanTable(Table, rowTypes, func(r *btree.Record) {
		// The table is sorted by store and key, which is all that vouches for either.
		id, key := r.Int(rowStore), r.Blob(rowKey)
		if id < lastStore || id == lastStore && bytes.Compare(key, lastKey) <= 0 {
			f.Report(r.Damage("this row and the one before it are out of order, so one may be shown under the wrong key or store"))
		}
		lastStore, lastKey = id, append(lastKey[:0], key...)
		if name := valueFile(r); name != "" {
			if usedFiles[name] {
				f.Report(r.Damage("two rows name the file " + name + " for their value, so one shows the other's"))
			}
			usedFiles[name] = true
		}
		name, known := f.StoreNames[id]
		if !known {
			f.Report(btree.UnknownStore(r, id))
			return
		}
		if kept.Err() != nil {
			return
		}
		store := f.DB.Store(name)
		if row := f.row(r, &store.Schema, kept); row.Key != "" {
			store.Rows = append(store.Rows, row)
		} else {
			f.Report(r.Damage("a row's key is malformed"))
		}
	})
	f.Verify()
	f.DB.Sort()
	return kept.Err()
}

func (f *file) row(r *btree.Record, store *idbdump.Schema, kept *arena.Arena) idbdump.Row {
	key := idbdump.Key(kept.Keep(decodeKey(r.Blob(rowKey))))
	data, err := f.serialized(r)
	if err != nil {
		return idbdump.Row{Key: key, Value: idbdump.UnreadableValue(err)}
	}
	node, err := parseValue(data)
	if err != nil {
		return idbdump.Row{Key: key, Value: idbdump.UnreadableValue(err)}
	}
	return idbdump.Row{Key: key, Value: node.RowValue(key, &store.KeyPath, kept)}
}

// valueFile returns the name of the file that has a row's value, or "". An integer in the value's
// place holds flags in the high half, and in the low half that file's position among the row's files.
func valueFile(r *btree.Record) string {
	if r.Blob(rowData) != nil {
		return ""
	}
	ids, index := strings.Fields(string(r.Blob(rowFiles))), uint32(r.Int(rowData))
	if uint64(index) >= uint64(len(ids)) {
		return ""
	}
	return filepath.Base(strings.TrimPrefix(ids[index], "."))
}

// serialized decompresses a row's value.
func (f *file) serialized(r *btree.Record) ([]byte, error) {
	if data := r.Blob(rowData); data != nil {
		return inflate.Snappy(&f.buffer, data)
	}
	name := valueFile(r)
	if name == "" {
		return nil, clone.ErrMalformed
	}
	path := filepath.Join(valuesFolder(f.Path), name)
	data, err := files.ReadLimited(path, arena.MaxValue, nil)
	if err == nil {
		data, err = unframe(data)
	}
	if err != nil {
		return nil, fmt.Errorf("its value is in the file %s: %w", path, files.Cause(err))
	}
	return data, nil
}
