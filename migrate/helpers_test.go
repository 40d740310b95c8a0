package migrate_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// randomCache plays overlapping tabs. For odd seeds it then gives the older rows the keys and values of an old SDK,
// and shuffles those of the outbox.
func randomCache(seed uint64) (*idbdump.Database, migrate.Options) {
	world := sim.Play(seed, true)
	db := world.DB()
	options := migrate.Options{At: time.UnixMilli(world.Now), Shared: seed%3 == 0, TabsOpen: seed%6 == 0}
	if seed%2 == 0 {
		return db, options
	}
	for _, store := range db.Stores {
		old := store.Rows[:min(len(store.Rows), world.IntN(2*len(store.Rows)+1))]
		if store.Name == replay.Outbox {
			world.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
		}
		for i := range old {
			old[i].Key = idbdump.NumberKey(float64(i))
			if !strings.Contains(old[i].Value.Data, "\xff") {
				old[i].Value.Kind = idbdump.Text
			}
		}
	}
	return db, options
}

// applied returns a function that takes the results of planning, and returns the database that the edit gives.
func applied(t *testing.T) func(*migrate.Plan, error) *idbdump.Database {
	return func(plan *migrate.Plan, err error) *idbdump.Database {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		after, err := plan.Edit.Apply(plan.Before)
		if err != nil {
			t.Fatal(err)
		}
		return after
	}
}

// sameKeys reports whether a reload at a time shows the same keys, values and expiry times in two databases.
func sameKeys(a, b *idbdump.Database, at time.Time) bool {
	equal := func(v, w replay.Value) bool { return v.Equal(&w) }
	return maps.EqualFunc(replay.Load(a, at).State(), replay.Load(b, at).State(), equal)
}

// frames returns the bytes of the readable rows of an object store, in order.
func frames(db *idbdump.Database, store string) (all []string) {
	for _, row := range db.Rows(store) {
		if frame, ok := row.Value.Payload(); ok {
			all = append(all, frame)
		}
	}
	return all
}

func sortedFrames(db *idbdump.Database, store string) []string {
	return slices.Sorted(slices.Values(frames(db, store)))
}

// distinctWrites returns the frame of each pending write once, sorted.
func distinctWrites(db *idbdump.Database) []string {
	return slices.Compact(sortedFrames(db, replay.Outbox))
}

// deliveredWrites returns the frames that a server would run, sorted. All must have a wire id. It follows the
// server's rule itself, so that the tests do not depend on the forecast that the plans are verified with.
func deliveredWrites(db *idbdump.Database) (delivered []string) {
	highestIDs := map[string]int64{}
	for _, row := range db.Rows(replay.Outbox) {
		command := replay.Decode(row.Value) // DEDUP CLIENT WIRE_ID COMMAND...
		client := command[1]
		wireID, _ := strconv.ParseInt(command[2], 10, 64)
		if wireID > highestIDs[client] {
			highestIDs[client] = wireID
			delivered = append(delivered, row.Value.Data)
		}
	}
	return slices.Sorted(slices.Values(delivered))
}

func checkRestoreUndoes(t *testing.T, seed uint64, before, after *idbdump.Database, options migrate.Options) {
	t.Helper()
	restored := applied(t)(migrate.Restore(after, before, options, false))
	if restored.Digest() != before.Digest() {
		t.Fatalf("seed %d: a restore does not undo the change", seed)
	}
}
