package btree

import (
	"recached/idbdump"
	"recached/internal/parallel"
)

// ChunkCount is how many chunks a table of rows is split into, to be decoded in parallel.
const ChunkCount = 32

// A RowChunk collects the decoded rows of one part of a table, by object store. One goroutine fills it.
type RowChunk struct {
	// Number is the chunk's position in the table, from 0.
	Number int
	// Damage is what was found wrong with the chunk's rows.
	Damage []idbdump.Damage

	database *Database
	stores   map[int64]*storeRows
	// last is the object store of the row before. Most rows are in the same one, which saves a map lookup.
	last *storeRows
	// expectedRows is how many rows to make room for in the first object store that the chunk has rows of.
	expectedRows int
	checksum     keyChecksum
}

// storeRows holds the rows that one chunk has for one object store.
type storeRows struct {
	id     int64
	schema *idbdump.Schema
	rows   []idbdump.Row
}

// NewRowChunk returns a chunk with no rows.
func (d *Database) NewRowChunk() *RowChunk {
	return &RowChunk{database: d, stores: map[int64]*storeRows{}}
}

// Add decodes a record, and adds its row to an object store. decode returns a row with the key "" if that is malformed.
func (c *RowChunk) Add(r *Record, storeID int64, decode func(*idbdump.Schema) idbdump.Row) {
	store := c.store(storeID)
	if store == nil {
		c.Damage = append(c.Damage, UnknownStore(r, storeID))
		return
	}
	row := decode(store.schema)
	if row.Key == "" {
		c.Damage = append(c.Damage, r.Damage("a row's key is malformed"))
		return
	}
	store.rows = append(store.rows, row)
}

// store returns nil for an object store that the database does not have.
func (c *RowChunk) store(id int64) *storeRows {
	if c.last != nil && c.last.id == id {
		return c.last
	}
	name, known := c.database.StoreNames[id]
	if known && c.stores[id] == nil {
		schema := &c.database.DB.Store(name).Schema
		c.stores[id] = &storeRows{id: id, schema: schema, rows: make([]idbdump.Row, 0, c.expectedRows)}
		c.expectedRows = 0
	}
	c.last = c.stores[id]
	return c.last
}

// A RowVisitor adds the row in a record to a chunk.
type RowVisitor func(*RowChunk, *Record)

// ScanRows scans a table of rows in parallel. It returns the chunks in the table's order, and the damage to the table's
// pages. Each goroutine calls newVisitor once, so a visitor can own its buffers.
func (d *Database) ScanRows(table Tree, newVisitor func() RowVisitor) ([]*RowChunk, []idbdump.Damage) {
	chunks := make([]*RowChunk, ChunkCount)
	damage := table.ScanParallel(ChunkCount, func() ChunkReader {
		visit := newVisitor()
		rowCount := 0
		return func(number int, scan func(func(*Record))) {
			chunk := d.NewRowChunk()
			chunk.Number = number
			// Chunks have similar sizes, so make room for a few more rows than the one before had.
			chunk.expectedRows = rowCount + rowCount/8
			rowCount = 0
			scan(func(r *Record) {
				visit(chunk, r)
				rowCount++
			})
			chunks[number] = chunk
		}
	})
	return chunks, damage
}

// AddRows gives each object store in d.DB the rows that the chunks have for it, and reports the chunks' damage.
func (d *Database) AddRows(chunks ...*RowChunk) {
	// A part is the rows that one chunk has for one object store, and their place among all of that store's.
	type part struct{ from, to []idbdump.Row }
	var parts []part
	counts := map[int64]int{}
	for _, chunk := range chunks {
		d.Report(chunk.Damage...)
		for id, store := range chunk.stores {
			counts[id] += len(store.rows)
		}
	}
	for id, count := range counts {
		unfilled := make([]idbdump.Row, count)
		d.DB.Store(d.StoreNames[id]).Rows = unfilled
		for _, chunk := range chunks {
			if store := chunk.stores[id]; store != nil {
				parts = append(parts, part{from: store.rows, to: unfilled})
				unfilled = unfilled[len(store.rows):]
			}
		}
	}
	// The first write to new memory is slow enough to be worth sharing out.
	parallel.Each(len(parts), func() func(int) {
		return func(i int) { copy(parts[i].to, parts[i].from) }
	})
}
