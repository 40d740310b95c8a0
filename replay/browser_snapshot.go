package replay

import (
	"cmp"
	"math"
	"slices"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

func (browserRules) snapshot(c *Cache) []string {
	lastRow := func(entry *engine.Entry) int32 {
		rows := c.histories[entry.Index]
		return rows[len(rows)-1]
	}
	live := c.liveEntries()
	slices.SortFunc(live, func(a, b *engine.Entry) int { return cmp.Compare(lastRow(a), lastRow(b)) })

	checker := snapshotChecker{store: c.newStore(engine.SDKStore)}
	var newFrames []string
	var keptRows []int32
	for _, entry := range live {
		start := len(newFrames)
		newFrames = appendSnapshotFrames(newFrames, entry)
		if !checker.recreates(newFrames[start:], entry) {
			newFrames = newFrames[:start]
			keptRows = append(keptRows, c.histories[entry.Index]...)
		}
	}

	// The kept rows go first, because a DEL among them may also name a key that the new commands create.
	var frames []string
	slices.Sort(keptRows)
	for _, position := range slices.Compact(keptRows) {
		frame, _ := c.Log[position].Value.Payload()
		frames = append(frames, frame)
	}
	return append(frames, newFrames...)
}

// A snapshotChecker replays the commands of a snapshot, to make sure that they lose nothing.
type snapshotChecker struct {
	store   *engine.Store
	decoder rowDecoder
}

// recreates reports whether replaying some encoded commands gives a key the value and expiry time of an entry.
func (s *snapshotChecker) recreates(frames []string, entry *engine.Entry) bool {
	for _, frame := range frames {
		row := idbdump.Row{Value: idbdump.Value{Data: frame}}
		s.decoder.run(s.store, &Record{Row: &row}, nil)
	}
	want := valueOf(entry)
	want.Deadline = min(want.Deadline, math.MaxInt64) // no command can set a later expiry time
	return want.Equal(lookup(s.store, entry.Key))
}
