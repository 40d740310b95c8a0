package holdsend

import (
	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// Diff compares two outboxes, with each item as a key whose value is JSON.
func Diff(a, b *idbdump.Database) inspect.Difference {
	before, after := replay.State{}, replay.State{}
	for old, fresh := range idbdump.Pairs(a.Rows(Store), b.Rows(Store)) {
		if old != nil && fresh != nil && old.Value.Equal(fresh.Value) {
			continue
		}
		if old != nil {
			before[readItem(*old).Key] = replay.Value{Type: "json", Text: old.Value.Data}
		}
		if fresh != nil {
			after[readItem(*fresh).Key] = replay.Value{Type: "json", Text: fresh.Value.Data}
		}
	}
	return inspect.DiffStates(before, after)
}
