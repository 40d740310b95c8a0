package inspect

import (
	"maps"

	"recached/replay"
)

// A Difference is how a second cache differs from a first, in its keys and its pending writes.
// The keys of rows are not compared.
type Difference struct {
	Added   []KeyChange `json:"added"`
	Removed []KeyChange `json:"removed"`
	Changed []KeyChange `json:"changed"`
	// Appeared holds the pending writes that only the second has, and Gone those that only the first has.
	Appeared []Pending `json:"pending_appeared"`
	Gone     []Pending `json:"pending_gone"`
	// OrderChanged is set if the pending writes that both have are sent in another order, and Moved holds those that
	// have changed places. That does not count for [Difference.Empty].
	OrderChanged bool         `json:"send_order_changed"`
	Moved        []MovedWrite `json:"pending_moved"`
	// Notes are remarks about the two caches. They do not count as differences.
	Notes []string `json:"notes"`
	// Advice holds those of the Notes that have a next step.
	Advice []Note `json:"-"`
}

// A MovedWrite is a pending write of the second cache, with the position that it has in the first.
type MovedWrite struct {
	Pending        `json:",inline"`
	PositionBefore int `json:"position_before"`
}

// A KeyChange is a key with its value in each cache. A value is nil where the key is absent.
type KeyChange struct {
	Key    string        `json:"key"`
	Before *replay.Value `json:"before"`
	After  *replay.Value `json:"after"`
}

// Empty reports whether the caches have the same keys and the same pending writes, in whatever order.
func (d Difference) Empty() bool {
	return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Appeared)+len(d.Gone) == 0
}

// DiffStates compares two sets of keys and their values.
func DiffStates(before, after replay.State) (d Difference) {
	both := maps.Clone(before)
	if both == nil {
		both = replay.State{}
	}
	maps.Copy(both, after)
	for _, key := range both.Keys() {
		change := KeyChange{Key: key, Before: before.Lookup(key), After: after.Lookup(key)}
		switch {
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
