package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

// RepairOptions tell [ProposeRepair] the facts that are not stored in a cache.
type RepairOptions struct {
	// Now is the real time, if that differs from the time being checked. A repair keeps a key or a row that has expired
	// at the time being checked, but not yet at Now.
	Now time.Time
	// Shared means that the app may write to the database at any moment.
	Shared bool
}

// ProposeRepair returns the change that would repair a finding, which [Check] must have reported for the same cache.
// The proposal changes nothing if the finding has no repair.
func ProposeRepair(c *replay.Cache, f Finding, options RepairOptions) Proposal {
	r := newRepairer(c, options)
	for _, e := range entries {
		if e.ID == f.ID && e.repair != nil && e.appliesTo(c) && f.Remedy != NoRemedy {
			e.repair(r, f)
		}
	}
	return r.Proposal
}

// ProposeDrop returns the change that would remove some pending writes, which must be rows of the cache's outbox.
func ProposeDrop(c *replay.Cache, writes []Evidence) Proposal {
	r := newRepairer(c, RepairOptions{})
	r.step("Remove %s, as requested.", words.Count(r.dropWrites(writes), "pending write"))
	return r.Proposal
}

// A repairer is what a repair works with: the cache as it is, and the proposal to fill in.
type repairer struct {
	*replay.Cache
	RepairOptions
	Proposal
	// replayedNow caches the result of atRealTime.
	replayedNow *replay.Cache
}

func newRepairer(c *replay.Cache, options RepairOptions) *repairer {
	return &repairer{Cache: c, RepairOptions: options, Proposal: Proposal{After: c.DB}}
}

// atRealTime returns the cache as a reload would show it at the real time. That can differ from r.Cache, because keys
// expire between the real time and the time being checked.
func (r *repairer) atRealTime() *replay.Cache {
	if r.Now.IsZero() || r.Now.Equal(r.At) {
		return r.Cache
	}
	if r.replayedNow == nil {
		r.replayedNow = replay.Load(r.DB, r.Now)
	}
	return r.replayedNow
}

func (r *repairer) step(format string, args ...any) {
	r.Steps = append(r.Steps, fmt.Sprintf(format, args...))
}

func (r *repairer) lose(format string, args ...any) {
	r.Losses = append(r.Losses, fmt.Sprintf(format, args...))
}

func (r *repairer) caution(format string, args ...any) {
	r.Cautions = append(r.Cautions, fmt.Sprintf(format, args...))
}

// position returns where a row is in its object store, which is also its index in Log, Pending or Entries.
// For a key that no row has, it returns where such a row would go.
func (r *repairer) position(row Evidence) int {
	i, _ := slices.BinarySearchFunc(r.DB.Rows(row.Store), row.Key, func(stored idbdump.Row, key idbdump.Key) int {
		return cmp.Compare(stored.Key, key)
	})
	return i
}

// setRows replaces all the rows of an object store.
func (r *repairer) setRows(store string, rows []idbdump.Row) { r.After = r.After.With(store, rows) }

// removeRows deletes rows from an object store, and returns how many.
func (r *repairer) removeRows(store string, rows []Evidence) int {
	r.After = withoutRows(r.After, store, rows)
	return len(r.DB.Rows(store)) - len(r.After.Rows(store))
}

func withoutRows(db *idbdump.Database, store string, rows []Evidence) *idbdump.Database {
	unwanted := make(map[idbdump.Key]bool, len(rows))
	for _, row := range rows {
		unwanted[row.Key] = true
	}
	kept := slices.DeleteFunc(slices.Clone(db.Rows(store)), func(row idbdump.Row) bool { return unwanted[row.Key] })
	return db.With(store, kept)
}
