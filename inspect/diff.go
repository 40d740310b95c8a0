package inspect

import (
	"slices"

	"recached/replay"
)

// Diff compares two caches. Both must have been replayed at the same time.
func Diff(a, b *replay.Cache) Difference {
	d := DiffStates(a.State(), b.State())
	d.Appeared = pendingOnlyIn(b, a)
	d.Gone = pendingOnlyIn(a, b)
	d.Moved = movedWrites(a, b)
	d.OrderChanged = len(d.Moved) > 0
	if note, ok := noteOnSharedClientID(a, b); ok {
		d.Notes = append(d.Notes, note.Text)
		d.Advice = append(d.Advice, note)
	}
	if IsRedacted(a) || IsRedacted(b) {
		d.Notes = append(d.Notes, "A redacted dump has placeholders that match those of no other redaction, "+
			"so the same key or write can show as removed and as added.")
	}
	return d
}

// pendingOnlyIn returns the pending writes of c that other lacks. Copies of a write with a wire id count once,
// as the server runs only one of them. Equal writes with no wire id each count.
func pendingOnlyIn(c, other *replay.Cache) []Pending {
	unmatched := make(map[string]int, len(other.Pending))
	for i := range other.Pending {
		unmatched[other.Pending[i].Frame]++
	}
	return PendingWrites(c, c.Reconnect(nil), func(w *replay.Write) bool {
		unmatched[w.Frame]--
		return w.CopyOf < 0 && unmatched[w.Frame] < 0
	})
}

// movedWrites returns the writes that have another place in b than in a, among the writes that both have.
func movedWrites(a, b *replay.Cache) (moved []MovedWrite) {
	// Writes with no wire id can have the same frame, and are then paired in order.
	positionsInA := map[string][]int{}
	for i := range a.Pending {
		if write := &a.Pending[i]; write.CopyOf < 0 {
			positionsInA[write.Frame] = append(positionsInA[write.Frame], i+1)
		}
	}
	var positionsBefore []int
	shared := PendingWrites(b, replay.Forecast{}, func(write *replay.Write) bool {
		unpaired := positionsInA[write.Frame]
		if len(unpaired) == 0 {
			return false
		}
		positionsBefore = append(positionsBefore, unpaired[0])
		positionsInA[write.Frame] = unpaired[1:]
		return true
	})
	inOldOrder := slices.Sorted(slices.Values(positionsBefore))
	for i, write := range shared {
		if positionsBefore[i] != inOldOrder[i] {
			moved = append(moved, MovedWrite{Pending: write, PositionBefore: positionsBefore[i]})
		}
	}
	return moved
}
