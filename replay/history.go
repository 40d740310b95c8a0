package replay

import (
	"iter"

	"recached/replay/internal/engine"
)

// A touch says that a row names the key with a slot's number.
type touch struct{ slot, row int32 }

// groupByKey returns each slot's rows. It counts first, so that all share one allocation.
func groupByKey(touches []touch, slots int) [][]int32 {
	counts, histories, room := make([]int32, slots), make([][]int32, slots), make([]int32, len(touches))
	for _, t := range touches {
		counts[t.slot]++
	}
	for slot, count := range counts {
		histories[slot], room = room[:0:count], room[count:]
	}
	for i, t := range touches {
		repeatable := i > 0 && touches[i-1].row == t.row // a DEL may name a key twice
		if history := histories[t.slot]; !repeatable || len(history) == 0 || history[len(history)-1] != t.row {
			histories[t.slot] = append(history, t.row)
		}
	}
	return histories
}

// Histories yields each key that the log names, with the positions in Log of its rows.
func (c *Cache) Histories() iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		for _, slot := range c.engine.Slots {
			if !c.Mobile && len(c.histories[slot.Number]) > 0 && !yield(slot.Key, c.histories[slot.Number]) {
				return
			}
		}
	}
}

// History returns the positions in Log of a key's rows.
func (c *Cache) History(key string) []int32 {
	if slot := c.engine.Find(key); slot != nil && !c.Mobile {
		return c.histories[slot.Number]
	}
	return nil
}

// Trace replays one key. With each of its rows it yields a function for the value at that point,
// which is nil if the key is deleted, and may have expired.
func (c *Cache) Trace(key string) iter.Seq2[int, func() *Value] {
	return func(yield func(int, func() *Value) bool) {
		store, d := engine.New(c.At.UnixMilli(), false), decoder{}
		slot := store.Slot(key)
		value := func() *Value {
			if slot.Type == "" {
				return nil
			}
			return new(valueOf(slot))
		}
		for _, i := range c.History(key) {
			if d.run(store, &Record{Row: c.Log[i].Row}, nil); !yield(int(i), value) {
				return
			}
		}
	}
}
