package inspect

import "recached/replay"

// Diff compares two caches. Both must have been replayed at the same time.
func Diff(a, b *replay.Cache) Difference {
	d := DiffStates(a.State(), b.State())
	d.Appeared = pendingOnlyIn(b, a)
	d.Gone = pendingOnlyIn(a, b)
	if note, ok := noteOnSharedClientID(a, b); ok {
		d.Notes = append(d.Notes, note.Text)
		d.Advice = append(d.Advice, note)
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
