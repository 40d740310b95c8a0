package source

import (
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/carve"
)

// The names that Recached's SDK gives to the rows that a search of its memory needs.
const (
	logStore    = "wal"
	outboxStore = "outbox"
	metaStore   = "meta"
	clientIDRow = "client_id"
)

// A memorySearch collects the writes that lie in the buffers of wide rows. See package carve.
type memorySearch struct {
	// rows are those in whose buffer something was found, and buffers says what.
	rows    []idbdump.Remnant
	buffers []*carve.Memory
	// sawWideRow is set if any buffer was searched.
	sawWideRow bool
}

// take notes what was found beside a row, and removes that from the row's value.
func (s *memorySearch) take(store string, row *idbdump.Row, file string, offset int64) {
	if row.Value.Buffer == 0 {
		return
	}
	s.sawWideRow = true
	if row.Value.Memory != nil {
		s.buffers = append(s.buffers, row.Value.Memory)
		s.rows = append(s.rows, idbdump.Remnant{Store: store, Row: idbdump.Row{Key: row.Key}, File: file, Offset: offset})
		row.Value.Memory = nil
	}
}

// writesOf returns the writes of the given clients, each with the first row that it lies beside.
func (s *memorySearch) writesOf(clients map[string]bool) []idbdump.Remnant {
	var log []*carve.Memory
	for i, row := range s.rows {
		if row.Store == logStore {
			log = append(log, s.buffers[i])
		}
	}
	answers := carve.FindAnswers(log)
	writes := []idbdump.Remnant{}
	for _, frame := range carve.Frames(s.buffers) {
		holder := slices.IndexFunc(s.buffers, func(buffer *carve.Memory) bool { return buffer.Holds(frame) })
		if holder < 0 || !clients[frame.Client] {
			continue
		}
		write := s.rows[holder]
		write.Value = idbdump.Value{Data: frame.Data}
		write.InBuffer = true
		write.Answered = answers.Include(frame)
		writes = append(writes, write)
	}
	return writes
}

// noteClient adds the client id that a row shows to be one of the cache's own, if it shows any.
func noteClient(clients map[string]bool, store string, row idbdump.Row) {
	switch {
	case store == outboxStore:
		clients[carve.ClientOf(row.Value.Data)] = true
	case store == metaStore && row.Key == idbdump.StringKey(clientIDRow):
		clients[row.Value.Data] = true
	}
}

// collectLeftovers sets db.Leftovers from the buffers of a database that was read from a browser's files.
func collectLeftovers(db *idbdump.Database) {
	var search memorySearch
	for _, store := range db.Stores {
		for i := range store.Rows {
			search.take(store.Name, &store.Rows[i], "", 0)
		}
	}
	if !search.sawWideRow {
		return
	}
	clients := map[string]bool{}
	for _, row := range db.Rows(metaStore) {
		noteClient(clients, metaStore, row)
	}
	isPending := map[string]bool{}
	for _, row := range db.Rows(outboxStore) {
		noteClient(clients, outboxStore, row)
		isPending[row.Value.Data] = true
	}
	db.Leftovers = slices.DeleteFunc(search.writesOf(clients), func(write idbdump.Remnant) bool {
		return isPending[write.Value.Data]
	})
}

// writesBeside returns the writes in the buffers of rows that a search of the files has found.
func writesBeside(rows []idbdump.Remnant) []idbdump.Remnant {
	var search memorySearch
	for i := range rows {
		found := &rows[i]
		search.take(found.Store, &found.Row, found.File, found.Offset)
	}
	if len(search.buffers) == 0 {
		return nil
	}
	clients := map[string]bool{}
	for _, found := range rows {
		noteClient(clients, found.Store, found.Row)
	}
	return search.writesOf(clients)
}
