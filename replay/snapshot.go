package replay

import (
	"cmp"
	"math"
	"slices"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// SnapshotTag is the session of the rows that this tool's compaction writes.
const SnapshotTag = ToolTag + "snapshot"

// Size returns how many keys are live, how many have expired, and how many rows a snapshot needs.
func (c *Cache) Size() (live, expired, snapshot int) {
	for _, slot := range c.engine.Slots {
		if c.engine.Live(slot) {
			if live++; slot.Type != engine.String && slot.Deadline != 0 {
				snapshot++
			}
		} else if slot.Type != "" {
			expired++
		}
	}
	return live, expired, snapshot + live
}

// Snapshot returns frames that replay to the same state, with keys in the order of their last write.
// A key that no command can rebuild, such as JSON nested too deep to parse, keeps its own rows.
func (c *Cache) Snapshot() []string {
	live := slices.DeleteFunc(slices.Clone(c.engine.Slots), func(s *engine.Slot) bool { return !c.engine.Live(s) })
	if c.Mobile { // it has no log, so its keys stay in the order of their rows
		return rebuildAll(live)
	}
	lastRow := func(s *engine.Slot) int32 { return c.histories[s.Number][len(c.histories[s.Number])-1] }
	slices.SortFunc(live, func(a, b *engine.Slot) int { return cmp.Compare(lastRow(a), lastRow(b)) })
	trial, d := engine.New(c.At.UnixMilli(), false), decoder{}
	var rebuilt []string
	var kept []int32
	for _, slot := range live {
		start := len(rebuilt)
		for _, command := range slot.Rebuild() {
			rebuilt = append(rebuilt, Encode(command...))
			d.run(trial, &Record{Row: &idbdump.Row{Value: idbdump.Value{Data: rebuilt[len(rebuilt)-1]}}}, nil)
		}
		want := valueOf(slot)
		if want.Deadline = min(want.Deadline, math.MaxInt64); !want.Equal(lookup(trial, slot.Key)) {
			rebuilt, kept = rebuilt[:start], append(kept, c.histories[slot.Number]...)
		}
	}
	// Kept rows go first, since a DEL among them may name other keys too.
	var frames []string
	slices.Sort(kept)
	for _, i := range slices.Compact(kept) {
		frame, _ := c.Log[i].Value.Payload()
		frames = append(frames, frame)
	}
	return append(frames, rebuilt...)
}

func rebuildAll(slots []*engine.Slot) (frames []string) {
	for _, slot := range slots {
		for _, command := range slot.Rebuild() {
			frames = append(frames, Encode(command...))
		}
	}
	return frames
}
