package chromium

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/inflate"
	"recached/idbdump/internal/place"
)

const (
	// sqliteSchema is the version of Chromium's tables whose column order this file knows.
	sqliteSchema = 1
	// recordRuns is how many pieces the rows are split into for decoding in parallel.
	recordRuns = 32
)

// Columns of the records table.
const (
	recordStore = iota + 1
	recordCompression
	recordKey
	recordValue
	recordColumns
)

// A sqliteFile is one database in the SQLite format.
type sqliteFile struct {
	*btree.Database
	dataVersion uint64
}

// openSQLite reads everything but the rows.
func openSQLite(path string) (*sqliteFile, error) {
	opened, err := btree.OpenDatabase(path)
	if err != nil {
		return nil, err
	}
	f := &sqliteFile{Database: opened}
	if err := f.loadSchema(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *sqliteFile) loadSchema() error {
	if f.Roots["records"] == 0 {
		return fmt.Errorf("it has no tables; they may be in %s-wal, which must be copied along with it, whole", filepath.Base(f.Path))
	}
	meta := map[string]uint64{}
	f.ScanTable("meta", func(r *btree.Record) { meta[string(r.Blob(0))], _ = strconv.ParseUint(string(r.Blob(1)), 10, 64) })
	if needed := meta["last_compatible_version"]; needed > sqliteSchema {
		return fmt.Errorf("its tables have version %d, and this build reads %d; read it through the browser with --cdp", needed, sqliteSchema)
	}
	f.dataVersion = meta["v8_data_version"]
	f.ScanTable("indexed_db_metadata", func(r *btree.Record) {
		f.DB.Name, f.DB.Version = sqliteText(r.Blob(0)), uint64(max(r.Int(1), 0))
	})
	f.ScanTable("object_stores", func(r *btree.Record) {
		schema := idbdump.Schema{KeyPath: sqliteKeyPath(r.Blob(2)), AutoIncrement: r.Int(3) != 0}
		f.StoreNames[r.RowID] = place.AddStore(f.DB, idbdump.Store{Name: sqliteText(r.Blob(1)), Schema: schema}, f.Path)
	})
	f.ScanTable("indexes", func(r *btree.Record) {
		if store := f.DB.Store(f.StoreNames[r.Int(0)]); store != nil {
			store.Indexes = append(store.Indexes, idbdump.Index{
				Name: sqliteText(r.Blob(2)), KeyPath: sqliteKeyPath(r.Blob(3)), Unique: r.Int(4) != 0, MultiEntry: r.Int(5) != 0,
			})
		}
	})
	if f.DB.Version == 0 && len(f.DB.Damage) > 0 {
		return unattributed(f.DB.Damage[0])
	}
	f.DB.Sort()
	return nil
}

func (d *rowDecoder) sqliteRow(r *btree.Record) idbdump.Row {
	data := r.Blob(recordValue)
	var err error
	switch compression := r.Int(recordCompression); compression {
	case 0:
	case 1:
		data, err = inflate.Zstd(&d.outer, data)
	case 2:
		data, err = inflate.Snappy(&d.outer, data)
	default:
		err = fmt.Errorf("it has an unknown value format, with compression type %d", compression)
	}
	if err != nil {
		return idbdump.Row{Key: d.sqliteKey(r.Blob(recordKey)), Value: idbdump.UnreadableValue(err)}
	}
	return idbdump.Row{Key: d.sqliteKey(r.Blob(recordKey)), Value: d.value(data)}
}

// A recordRun is what one stretch of the records table holds.
type recordRun struct {
	rows map[int64][]idbdump.Row // by store
	// wrapped gives the rowid of each row whose value is in a blob.
	wrapped map[storedKey]int64
	damage  []idbdump.Damage
}

type storedKey struct {
	store int64
	key   idbdump.Key
}

func (f *sqliteFile) loadRows() error {
	budget, runs := new(arena.Budget), make([]recordRun, recordRuns)
	damage := f.ScanParallel(f.Roots["records"], recordRuns, func() func(int, func(func(*btree.Record))) {
		decoder := newRowDecoder(budget)
		last := 0
		return func(i int, each func(func(*btree.Record))) {
			runs[i] = decoder.readRun(each, last+last/8)
			last = 0
			for _, rows := range runs[i].rows {
				last += len(rows)
			}
		}
	})
	f.DB.Damage = append(f.DB.Damage, damage...)
	wrapped := map[storedKey]int64{}
	for _, run := range runs {
		maps.Copy(wrapped, run.wrapped)
		f.DB.Damage = append(f.DB.Damage, run.damage...)
	}
	var blobs map[int64][]blob
	if len(wrapped) > 0 {
		blobs = f.blobsByRecord()
	}
	for id, name := range f.StoreNames {
		pieces := make([][]idbdump.Row, len(runs))
		for i, run := range runs {
			pieces[i] = run.rows[id]
		}
		rows := slices.Concat(pieces...)
		loadBlobs(rows, budget, func(key idbdump.Key) []blob { return blobs[wrapped[storedKey{id, key}]] })
		f.DB.Store(name).Rows = rows
	}
	f.DB.Sort()
	return budget.Err()
}

// readRun makes room for a number of rows in the first store that it meets, since runs are much alike.
func (d *rowDecoder) readRun(each func(func(*btree.Record)), room int) recordRun {
	run := recordRun{rows: map[int64][]idbdump.Row{}, wrapped: map[storedKey]int64{}}
	each(func(r *btree.Record) {
		if d.kept.Err() != nil {
			return
		}
		store, row := r.Int(recordStore), d.sqliteRow(r)
		if row.Key == "" {
			file, offset := r.Where()
			run.damage = append(run.damage, idbdump.Damage{File: file, Offset: offset, Problem: "a row's key is malformed"})
			return
		}
		if len(run.rows) == 0 {
			run.rows[store] = make([]idbdump.Row, 0, room)
		}
		if run.rows[store] = append(run.rows[store], row); row.Value.Kind == inBlob {
			run.wrapped[storedKey{store, row.Key}] = r.RowID
		}
	})
	return run
}

// blobsByRecord lists each row's blobs. Only a store that was converted from LevelDB wraps values in them.
func (f *sqliteFile) blobsByRecord() map[int64][]blob {
	blobs := map[int64]blob{}
	f.ScanTable("blobs", func(r *btree.Record) {
		found := blob{size: uint64(r.Int(3)), data: slices.Clone(r.Blob(6))}
		if r.Null(6) {
			found.path = filepath.Join(f.Path+"_", strconv.FormatInt(r.RowID, 16))
		}
		blobs[r.RowID] = found
	})
	f.ScanTable("overflow_blob_chunks", func(r *btree.Record) { // chunks are written in order
		whole := blobs[r.Int(1)]
		whole.data = append(whole.data, r.Blob(3)...)
		blobs[r.Int(1)] = whole
	})
	var references [][2]int64
	f.ScanTable("blob_references", func(r *btree.Record) { references = append(references, [2]int64{r.Int(1), r.Int(2)}) })
	slices.SortFunc(references, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	byRecord := map[int64][]blob{}
	for _, reference := range references {
		byRecord[reference[1]] = append(byRecord[reference[1]], blobs[reference[0]])
	}
	return byRecord
}
