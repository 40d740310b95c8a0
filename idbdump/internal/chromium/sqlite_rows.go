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
	recordsTable = "records"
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

var recordTypes = []btree.Type{btree.Null, btree.Integer, btree.Integer, btree.Blob, btree.Blob}

// sqliteRow decodes a record that lies under an encoded key in a store.
func (d *rowDecoder) sqliteRow(r *btree.Record, key []byte, store *idbdump.Schema) idbdump.Row {
	row, data := idbdump.Row{Key: d.sqliteKey(key)}, r.Blob(recordValue)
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
		row.Value = idbdump.UnreadableValue(err)
	} else {
		row.Value = d.value(data, row.Key, store)
	}
	return row
}

// A recordRun is what one stretch of the records table holds.
type recordRun struct {
	stores map[int64]*storeRun
	// wrapped gives the rowid of each row whose value is in a blob.
	wrapped map[storedKey]int64
	damage  []idbdump.Damage
	sum     fingerprint
	// room is how many rows to expect in the first store that the run meets.
	room int
	// last spares most rows a look-up, since neighbours are mostly in one store.
	last *storeRun
}

type storeRun struct {
	id     int64
	schema *idbdump.Schema
	rows   []idbdump.Row
}

type storedKey struct {
	store int64
	key   idbdump.Key
}

func newRecordRun(room int) *recordRun {
	return &recordRun{stores: map[int64]*storeRun{}, wrapped: map[storedKey]int64{}, room: room}
}

// add decodes a record into a run, as a row of that store under that encoded key.
func (f *sqliteFile) add(run *recordRun, d *rowDecoder, r *btree.Record, store int64, key []byte) {
	if d.kept.Err() != nil {
		return
	}
	if run.last == nil || run.last.id != store {
		if f.schemas[store] == nil {
			run.damage = append(run.damage, btree.UnknownStore(r, store))
			return
		}
		if run.stores[store] == nil {
			run.stores[store] = &storeRun{id: store, schema: f.schemas[store], rows: make([]idbdump.Row, 0, run.room)}
			run.room = 0
		}
		run.last = run.stores[store]
	}
	row := d.sqliteRow(r, key, run.last.schema)
	if row.Key == "" {
		run.damage = append(run.damage, r.Damage("a row's key is malformed"))
		return
	}
	run.last.rows = append(run.last.rows, row)
	if row.Value.Kind == inBlob {
		run.wrapped[storedKey{store, row.Key}] = r.RowID
	}
}

func (f *sqliteFile) loadRows() error {
	budget := new(arena.Budget)
	runs, agrees := f.readRecords(budget)
	if !agrees && budget.Err() == nil {
		budget = new(arena.Budget)
		runs = []*recordRun{f.reconcile(budget)}
	}
	wrapped := map[storedKey]int64{}
	for _, run := range runs {
		maps.Copy(wrapped, run.wrapped)
		f.Report(run.damage...)
	}
	var blobs map[int64][]blob
	if len(wrapped) > 0 {
		blobs = f.blobsByRecord()
	}
	for id, name := range f.StoreNames {
		var pieces [][]idbdump.Row
		for _, run := range runs {
			if piece := run.stores[id]; piece != nil {
				pieces = append(pieces, piece.rows)
			}
		}
		rows := slices.Concat(pieces...)
		loadBlobs(rows, f.schemas[id], budget, func(key idbdump.Key) []blob { return blobs[wrapped[storedKey{id, key}]] })
		f.DB.Store(name).Rows = rows
	}
	f.Verify()
	f.DB.Sort()
	return budget.Err()
}

// readRecords decodes the records table, and reports whether the index of keys lists just those rows.
func (f *sqliteFile) readRecords(budget *arena.Budget) (runs []*recordRun, agrees bool) {
	runs = make([]*recordRun, recordRuns)
	records, index := f.Tree(recordsTable, recordTypes...), f.Tree(keyIndex, keyIndexTypes...)
	hasIndex := f.Roots[keyIndex] != 0
	var listed, stored fingerprint
	var recordDamage, indexDamage []idbdump.Damage
	parallel.Each(2, func() func(int) {
		return func(job int) {
			if job == 0 {
				recordDamage = records.ScanParallel(recordRuns, func() runReader { return f.runReader(runs, budget) })
			} else if hasIndex {
				indexDamage = index.Scan(func(r *btree.Record) { listed.add(r.Int(0), r.Blob(1), r.Int(2)) })
			}
		}
	})
	f.Report(recordDamage...)
	f.Report(indexDamage...)
	for _, run := range runs {
		stored += run.sum
	}
	return runs, !hasIndex || stored == listed
}

type runReader = btree.ChunkReader

// runReader returns one worker's function for filling in runs.
func (f *sqliteFile) runReader(runs []*recordRun, budget *arena.Budget) runReader {
	decoder, rows := newRowDecoder(budget), 0
	return func(i int, each func(func(*btree.Record))) {
		run := newRecordRun(rows + rows/8) // runs are much alike
		rows = 0
		each(func(r *btree.Record) {
			store, key := r.Int(recordStore), r.Blob(recordKey)
			run.sum.add(store, key, r.RowID)
			f.add(run, decoder, r, store, key)
			rows++
		})
		runs[i] = run
	}
}
