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
	"recached/idbdump/internal/place"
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

// A file is one database.
type file struct {
	*btree.Database
	partition string
	buffer    []byte
}

// openFile reads everything but the rows.
func openFile(path string) (*file, error) {
	opened, err := btree.OpenDatabase(path)
	if err != nil {
		return nil, err
	}
	f := &file{Database: opened}
	if err := f.loadSchema(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *file) loadSchema() error {
	if f.Roots[Table] == 0 {
		return fmt.Errorf("it has no tables; they may be in %s-wal, which must be copied along with it", filepath.Base(f.Path))
	}
	f.ScanTable("database", func(r *btree.Record) {
		f.DB.Name, f.DB.Version = string(r.Blob(0)), uint64(max(r.Int(2), 0))
		f.DB.Origin, f.partition = place.SplitStorageKey(string(r.Blob(1)))
	})
	f.ScanTable("object_store", func(r *btree.Record) {
		schema := idbdump.Schema{KeyPath: keyPath(r.Blob(3)), AutoIncrement: r.Int(1) != 0}
		f.StoreNames[r.RowID] = place.AddStore(f.DB, idbdump.Store{Name: string(r.Blob(2)), Schema: schema}, f.Path)
	})
	f.ScanTable("object_store_index", func(r *btree.Record) {
		if store := f.DB.Store(f.StoreNames[r.Int(1)]); store != nil {
			store.Indexes = append(store.Indexes, idbdump.Index{Name: string(r.Blob(2)), KeyPath: keyPath(r.Blob(3)), Unique: r.Int(4) != 0, MultiEntry: r.Int(5) != 0})
		}
	})
	if f.DB.Sort(); f.DB.Version == 0 && len(f.DB.Damage) > 0 {
		return fmt.Errorf("its name is unreadable: %s", f.DB.Damage[0])
	}
	return nil
}

// keyPath decodes a key path. An array has a comma before each part, and NULL is none.
func keyPath(data []byte) idbdump.KeyPath {
	if data == nil {
		return idbdump.KeyPath{}
	}
	list, isArray := strings.CutPrefix(string(data), ",")
	return idbdump.KeyPath{Paths: strings.Split(list, ","), Array: isArray}
}

func (f *file) row(r *btree.Record, kept *arena.Arena) idbdump.Row {
	row := idbdump.Row{Key: idbdump.Key(kept.Keep(decodeKey(r.Blob(rowKey))))}
	if data, err := f.serialized(r); err != nil {
		row.Value = idbdump.UnreadableValue(err)
	} else {
		row.Value = decodeValue(data, kept)
	}
	return row
}

// serialized decompresses a row's value. An integer in its place holds flags in the high half,
// and in the low half the position among the row's files of the one that has the value.
func (f *file) serialized(r *btree.Record) ([]byte, error) {
	if data := r.Blob(rowData); data != nil {
		return inflate.Snappy(&f.buffer, data)
	}
	ids, index := strings.Fields(string(r.Blob(rowFiles))), uint32(r.Int(rowData))
	if uint64(index) >= uint64(len(ids)) {
		return nil, clone.ErrMalformed
	}
	path := filepath.Join(valuesFolder(f.Path), filepath.Base(strings.TrimPrefix(ids[index], ".")))
	data, err := files.ReadLimited(path, arena.MaxValue, nil)
	if err == nil {
		data, err = unframe(data)
	}
	if err != nil {
		return nil, fmt.Errorf("its value is in the file %s: %w", path, files.Cause(err))
	}
	return data, nil
}
