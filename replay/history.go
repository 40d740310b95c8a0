package replay

import (
	"iter"

	"recached/replay/internal/engine"
	"recached/replay/internal/resp"
)

// A keyInRow pairs a key with one log row whose command names it.
type keyInRow struct {
	// entry is the key's [engine.Entry.Index], and row is a position in [Cache.Log].
	entry, row int32
}

// groupRowsByKey returns the positions of each key's log rows, indexed by the key's entry. uses must be in log order.
func groupRowsByKey(uses []keyInRow, keyCount int) [][]int32 {
	// Counting first lets all the lists share one allocation.
	counts := make([]int32, keyCount)
	for _, use := range uses {
		counts[use.entry]++
	}
	histories := make([][]int32, keyCount)
	unused := make([]int32, len(uses))
	for entry, count := range counts {
		histories[entry] = unused[:0:count]
		unused = unused[count:]
	}
	for i, use := range uses {
		history := histories[use.entry]
		// A DEL can name a key twice. Its row is listed only once.
		sameRowAsBefore := i > 0 && uses[i-1].row == use.row
		if sameRowAsBefore && len(history) > 0 && history[len(history)-1] == use.row {
			continue
		}
		histories[use.entry] = append(history, use.row)
	}
	return histories
}

// Histories yields each key that the log names, with the positions in [Cache.Log] of the rows that name it.
func (c *Cache) Histories() iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		for entry, rows := range c.histories {
			if len(rows) > 0 && !yield(c.keys.Entries[entry].Key, rows) {
				return
			}
		}
	}
}

// History returns the positions in [Cache.Log] of the rows that name a key.
func (c *Cache) History(key string) []int32 {
	entry := c.keys.Find(key)
	if entry == nil || len(c.histories) == 0 {
		return nil
	}
	return c.histories[entry.Index]
}

// Trace replays the log rows of one key. After each row it yields the row's position in [Cache.Log], and a
// function that returns the key's value at that point. The function returns nil if the key is deleted, but does
// return a value that has expired. Call it before moving on to the next row.
func (c *Cache) Trace(key string) iter.Seq2[int, func() *Value] {
	return func(yield func(int, func() *Value) bool) {
		store := c.newStore(engine.SDKStore)
		entry := store.Entry(key)
		currentValue := func() *Value {
			if entry.Type == "" {
				return nil
			}
			return new(valueOf(entry))
		}
		for position, command := range c.commandsOf(key) {
			if command != nil {
				_ = store.Run(command, entry) // the row's Problem has the error
			}
			if !yield(position, currentValue) {
				return
			}
		}
	}
}

// commandsOf yields the position of each log row of a key, and the command to run on that key's entry.
// That is nil if the row has no valid command.
func (c *Cache) commandsOf(key string) iter.Seq2[int, *engine.Command] {
	return func(yield func(int, *engine.Command) bool) {
		var decoder rowDecoder
		for _, position := range c.History(key) {
			row := &c.Log[position]
			command := &decoder.command
			if row.Name == "DEL" && row.Outcome == Applied {
				// It may name very many keys, and is not decoded again for each of them.
				command = &engine.Command{Name: "DEL", Args: []resp.Arg{{Raw: key}}}
			} else {
				record := Record{Row: row.Row}
				decoder.decode(&record)
				if record.Problem != nil {
					command = nil
				}
			}
			if !yield(int(position), command) {
				return
			}
		}
	}
}
