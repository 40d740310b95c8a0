package holdsend

import (
	"recached/idbdump"
	"recached/inspect"
	"recached/replay"
)

// Diff compares two outboxes. Each item appears as a key, whose value is the item in JSON.
func Diff(a, b *idbdump.Database) inspect.Difference {
	before, after := replay.State{}, replay.State{}
	for inA, inB := range idbdump.Pairs(a.Rows(Store), b.Rows(Store)) {
		if inA != nil && inB != nil && inA.Value.Equal(inB.Value) {
			continue
		}
		if inA != nil {
			before[itemKey(inA.Key)] = replay.Value{Type: "json", Text: inA.Value.Data}
		}
		if inB != nil {
			after[itemKey(inB.Key)] = replay.Value{Type: "json", Text: inB.Value.Data}
		}
	}
	return inspect.DiffStates(before, after)
}
