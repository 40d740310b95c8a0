package migrate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/internal/words"
	"recached/migrate"
	"recached/replay"
)

// The functions here judge a plan by the rows that its edit gives, against what each kind of change promises.
// They ignore what a plan declares to its own verification, so they catch a wrong plan that declares itself right.

func fuzzOptions() migrate.Options { return migrate.Options{At: sim.At, DropUnreadable: true} }

// checkPlans makes every kind of plan for a cache, and judges each.
func checkPlans(t *testing.T, db *idbdump.Database) {
	if !replay.IsCache(db) || replay.HasNewerSchema(db) {
		if _, err := migrate.Repair(db, fuzzOptions(), migrate.Choice{}); err == nil {
			t.Fatal("there is a plan for a database that must never be changed")
		}
		return
	}
	c := replay.Load(db, sim.At)
	checkAutomaticRepair(t, c)
	for _, f := range inspect.Check(c, inspect.Options{}) {
		if f.Remedy != inspect.NoRemedy {
			checkNamedRepair(t, c, f.ID)
		}
	}
	if c.Platform().HasLog() {
		checkCompaction(t, c)
		checkUpgrade(t, c)
	}
}

func checkCompaction(t *testing.T, c *replay.Cache) {
	plan, err := migrate.Compact(c.DB, fuzzOptions())
	if errors.Is(err, replay.ErrUnmodelled) {
		return
	}
	after := applied(t)(plan, err)
	if !slices.Equal(frames(after, replay.Outbox), frames(c.DB, replay.Outbox)) {
		t.Fatal("the compaction changed the outbox")
	}
	checkKeysStay(t, "the compaction", c, after, nil)
}

func checkUpgrade(t *testing.T, c *replay.Cache) {
	plan, err := migrate.Upgrade(c.DB, fuzzOptions())
	if errors.Is(err, idbdump.ErrUsage) && c.DB.Name != replay.Name {
		return // with no readable rows, it may be another app's database
	}
	after := applied(t)(plan, err)
	if after.Version != 3 || !slices.Equal(frames(after, replay.WAL), frames(c.DB, replay.WAL)) {
		t.Fatalf("the upgrade gave version %d and the log %q", after.Version, frames(after, replay.WAL))
	}
	if !slices.Equal(sortedFrames(after, replay.Outbox), sortedFrames(c.DB, replay.Outbox)) {
		t.Fatal("the upgrade added or removed a pending write")
	}
	for _, row := range slices.Concat(after.Rows(replay.WAL), after.Rows(replay.Outbox)) {
		_, isNumber := row.Key.Number()
		if isNumber || row.Value.Kind == idbdump.Text || row.Value.Buffer > 0 {
			t.Fatalf("after the upgrade, row %s is not as SDK 0.5 writes it", row.Key)
		}
	}
	checkWireIDsRise(t, "the upgrade", after)
}

func checkAutomaticRepair(t *testing.T, c *replay.Cache) {
	after := applied(t)(migrate.Repair(c.DB, fuzzOptions(), migrate.Choice{}))
	if !slices.Equal(distinctWrites(after), distinctWrites(c.DB)) {
		t.Fatal("the automatic repair added or removed a pending write")
	}
	checkWireIDsRise(t, "the automatic repair", after)
	checkKeysStay(t, "the automatic repair", c, after, keysAtFault(c, "doubled-list", "expired-base"))
	for _, f := range inspect.Check(replay.Load(after, sim.At), inspect.Options{}) {
		if f.Remedy == inspect.Automatic {
			t.Fatalf("the automatic repair left %+v", f)
		}
	}
}

func checkNamedRepair(t *testing.T, c *replay.Cache, id string) {
	plan, err := migrate.Repair(c.DB, fuzzOptions(), migrate.Choice{Fix: []string{id}})
	after := applied(t)(plan, err)
	switch id {
	case "mobile-row-unusable":
		// Deleting such a row can remove one key and uncover another.
	case "snapshot-over-write":
		// Moving one row can uncover another case, so more keys may change than the finding named.
		if !slices.Equal(sortedFrames(after, replay.WAL), sortedFrames(c.DB, replay.WAL)) {
			t.Fatalf("%s added or removed a log row", id)
		}
	default:
		checkKeysStay(t, id, c, after, keysAtFault(c, id))
	}
	mayDrop := slices.Contains([]string{"frame-too-large", "frame-refused", "queued-pubsub", "stale-write"}, id)
	losses := strings.Join(plan.Losses, "\n")
	left := distinctWrites(after)
	for _, w := range c.Pending {
		_, isFrame := w.Value.Payload()
		if !isFrame || slices.Contains(left, w.Frame) {
			continue
		}
		isListed := strings.Contains(losses, w.Key.String()) ||
			w.Command != nil && strings.Contains(losses, words.Command(w.Command))
		if !mayDrop || !isListed {
			t.Fatalf("%s removed the pending write %q, and listed the losses %q", id, w.Frame, plan.Losses)
		}
	}
}

// keysAtFault returns the keys that are written by the log rows of some findings.
func keysAtFault(c *replay.Cache, ids ...string) map[string]bool {
	isEvidence := map[inspect.Evidence]bool{}
	for _, f := range inspect.Check(c, inspect.Options{}) {
		// These repairs work on log rows, but promise to change no key.
		if slices.Contains(ids, f.ID) && !slices.Contains([]string{"clock-ahead", "wal-row-unusable", "wide-rows"}, f.ID) {
			for _, row := range f.Rows {
				isEvidence[row] = true
			}
		}
	}
	keys := map[string]bool{}
	for _, row := range c.Log {
		if isEvidence[inspect.Evidence{Store: replay.WAL, Key: row.Key}] {
			keys[row.Subject] = true
		}
	}
	return keys
}

// checkKeysStay fails if a key that is not exempt has another value after a change, or gains or loses an expiry time.
func checkKeysStay(t *testing.T, change string, c *replay.Cache, after *idbdump.Database, exempt map[string]bool) {
	result := replay.Load(after, sim.At)
	for _, key := range slices.Concat(c.State().Keys(), result.State().Keys()) {
		was, is := c.Lookup(key), result.Lookup(key)
		if !exempt[key] && (!was.Same(is) || (was.Deadline == 0) != (is.Deadline == 0)) {
			t.Fatalf("%s changed %q from %+v to %+v", change, key, was, is)
		}
	}
}

// checkWireIDsRise fails if a write comes after a higher wire id of its client, so that the server would skip it.
func checkWireIDsRise(t *testing.T, change string, db *idbdump.Database) {
	highestIDs := map[string]int64{}
	for _, w := range replay.Load(db, sim.At).Pending {
		if w.Client == "" || w.Refused() {
			continue
		}
		if w.WireID < highestIDs[w.Client] {
			t.Fatalf("after %s, the server would skip %q", change, w.Frame)
		}
		highestIDs[w.Client] = w.WireID
	}
}
