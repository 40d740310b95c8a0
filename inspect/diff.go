package inspect

import (
	"maps"

	"recached/replay"
)

// A Difference is how a second cache differs from a first. Row keys and send order are none.
type Difference struct {
	Added   []KeyChange `json:"added"`
	Removed []KeyChange `json:"removed"`
	Changed []KeyChange `json:"changed"`
	// Appeared are the pending writes that only the second has, and Gone those of only the first.
	Appeared []Pending `json:"pending_appeared"`
	Gone     []Pending `json:"pending_gone"`
	// Notes are no differences, but worth knowing.
	Notes []string `json:"notes"`
	// Advice holds those of the Notes that have a next step.
	Advice []Note `json:"-"`
}

// A KeyChange is a key with its two values, of which one may be nil.
type KeyChange struct {
	Key    string        `json:"key"`
	Before *replay.Value `json:"before"`
	After  *replay.Value `json:"after"`
}

// Empty reports whether the caches are the same.
func (d Difference) Empty() bool {
	return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Appeared)+len(d.Gone) == 0
}

// Diff compares two caches that were replayed at one clock.
func Diff(a, b *replay.Cache) Difference {
	d := DiffStates(a.State(), b.State())
	d.Appeared, d.Gone = onlyIn(b, a), onlyIn(a, b)
	client, _ := a.Identity()
	if other, _ := b.Identity(); a.Mobile && b.Mobile && client != "" && client == other {
		d.Notes = append(d.Notes, "mobile-identity: both files have the same client id. If they are from two devices, the server takes "+
			"one's writes for repeats of the other's; run `recached repair --fix mobile-identity` on one of them")
	}
	return d
}

// DiffStates compares keys alone.
func DiffStates(before, after replay.State) (d Difference) {
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, key := range both.Keys() {
		switch change := (KeyChange{key, before.Lookup(key), after.Lookup(key)}); {
		case change.Before == nil:
			d.Added = append(d.Added, change)
		case change.After == nil:
			d.Removed = append(d.Removed, change)
		case !change.Before.Equal(change.After):
			d.Changed = append(d.Changed, change)
		}
	}
	return d
}

// onlyIn counts copies of a frame with an envelope as one write, and equal bare frames as several.
func onlyIn(c, other *replay.Cache) []Pending {
	unmatched := make(map[string]int, len(other.Pending))
	for i := range other.Pending {
		unmatched[other.Pending[i].Frame]++
	}
	return PendingWrites(c, c.Reconnect(nil), func(w *replay.Write) bool {
		unmatched[w.Frame]--
		return w.CopyOf < 0 && unmatched[w.Frame] < 0
	})
}
