package migrate_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// history plays overlapping tabs. For odd seeds it then gives the older rows the keys and values of an old SDK, with the queue scrambled.
func history(seed uint64) (*idbdump.Database, migrate.Options) {
	w := sim.Play(seed, true)
	db := w.DB()
	if seed%2 == 1 {
		for _, store := range db.Stores {
			old := store.Rows[:min(len(store.Rows), w.IntN(2*len(store.Rows)+1))]
			if store.Name == replay.Outbox {
				w.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
			}
			for i := range old {
				if old[i].Key = idbdump.NumberKey(float64(i)); !strings.Contains(old[i].Value.Data, "\xff") {
					old[i].Value.Kind = idbdump.Text
				}
			}
		}
	}
	return db, migrate.Options{At: time.UnixMilli(w.Now), Shared: seed%3 == 0, TabsOpen: seed%6 == 0}
}

func must(t *testing.T) func(*migrate.Plan, error) *idbdump.Database {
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

func sameState(a, b *idbdump.Database, at time.Time) bool {
	return maps.EqualFunc(replay.Load(a, at).State(), replay.Load(b, at).State(), func(v, w replay.Value) bool { return v.Equal(&w) })
}

func data(rows []idbdump.Row) (all []string) {
	for _, row := range rows {
		all = append(all, row.Value.Data)
	}
	return all
}

// delivered is a server of its own, so that the forecast is not its own judge.
func delivered(db *idbdump.Database) (frames []string) {
	marks := map[string]string{}
	for _, row := range db.Rows(replay.Outbox) {
		if command := replay.Decode(row.Value); command[2] > marks[command[1]] { // these ids all have ten digits
			marks[command[1]], frames = command[2], append(frames, row.Value.Data)
		}
	}
	return slices.Sorted(slices.Values(frames))
}

func everyWrite(db *idbdump.Database) []string {
	return slices.Compact(slices.Sorted(slices.Values(data(db.Rows(replay.Outbox)))))
}

func undoes(t *testing.T, seed uint64, before, after *idbdump.Database, options migrate.Options) {
	t.Helper()
	if restored := must(t)(migrate.Restore(after, before, options, false)); restored.Digest() != before.Digest() {
		t.Fatalf("seed %d: restore does not undo the change", seed)
	}
}

func TestCompactionKeepsTheState(t *testing.T) {
	for seed := range uint64(400) {
		db, options := history(seed)
		after := must(t)(migrate.Compact(db, options))
		live, _, rows := replay.Load(db, options.At).Size()
		if !sameState(db, after, options.At) || !sameState(db, after, options.At.Add(time.Hour)) || len(after.Rows(replay.WAL)) != rows {
			t.Fatalf("seed %d: %d keys became %v", seed, live, replay.Load(after, options.At).State())
		}
		if !slices.Equal(db.Rows(replay.Outbox), after.Rows(replay.Outbox)) {
			t.Fatalf("seed %d: the outbox changed", seed)
		}
		if sdk := replay.Load(db, options.At).SDK(); !sdk.UsesTabIDs() && replay.Load(after, options.At).SDK().UsesTabIDs() {
			t.Fatalf("seed %d: SDK %s cannot read the snapshot", seed, sdk.Name)
		}
		undoes(t, seed, db, after, options)
	}
}

func TestMigrationKeepsTheLogAndDeliversEveryWrite(t *testing.T) {
	for seed := range uint64(400) {
		db, options := history(seed)
		after := must(t)(migrate.Upgrade(db, options))
		if !slices.Equal(data(db.Rows(replay.WAL)), data(after.Rows(replay.WAL))) || !slices.Equal(delivered(after), everyWrite(db)) {
			t.Fatalf("seed %d: the log changed, or a write is not delivered", seed)
		}
		for _, row := range slices.Concat(after.Rows(replay.WAL), after.Rows(replay.Outbox)) {
			if row.Key < idbdump.ArrayKey() || row.Value.Kind != idbdump.Bytes {
				t.Fatalf("seed %d: row %s is not as SDK 0.5 writes it", seed, row.Key)
			}
		}
		if again, err := migrate.Upgrade(after, options); err != nil || !again.Empty() {
			t.Fatalf("seed %d: a second migration: %+v, %v", seed, again, err)
		}
		undoes(t, seed, db, after, options)
	}
}

func TestMigrationKeepsOrderBesideEarlierMigratedRows(t *testing.T) {
	options := migrate.Options{At: sim.At}
	first := must(t)(migrate.Upgrade(sim.Parse("wal 0 SET k 1\nwal 1 SET k 2\nwal 0,A,0 SET other 1"), options))
	mixed := first.With(replay.WAL, append(sim.Parse("wal 0 SET k 3").Rows(replay.WAL), first.Rows(replay.WAL)...))
	if second := must(t)(migrate.Upgrade(mixed, options)); !slices.Equal(data(second.Rows(replay.WAL)), data(mixed.Rows(replay.WAL))) {
		t.Errorf("got %v", second.Rows(replay.WAL))
	}
}

func TestNoRepairLosesAWrite(t *testing.T) {
	for seed := range uint64(1000) {
		db, options := history(seed)
		after := must(t)(migrate.Repair(db, options, migrate.Choice{}))
		if !slices.Equal(delivered(after), everyWrite(db)) || !sameState(db, after, options.At) {
			t.Fatalf("seed %d: a write is lost, or a key changed", seed)
		}
		for _, f := range inspect.Check(replay.Load(after, options.At), inspect.Options{}) {
			if f.Remedy == inspect.Automatic {
				t.Fatalf("seed %d: still there: %+v", seed, f)
			}
		}
	}
}

// With its whole log and nothing acknowledged, a repaired queue must give an empty server what the device shows.
func TestARepairedQueueRebuildsTheLocalState(t *testing.T) {
	for seed := range uint64(300) {
		w := sim.NewWorld(seed)
		tabs := []*sim.Tab{w.Load()}
		for range 40 {
			if w.Wait(24 * time.Millisecond); w.IntN(10) == 0 {
				tabs = append(tabs, w.Load())
			}
			tabs[w.IntN(len(tabs))].WriteSomething()
		}
		options := migrate.Options{At: time.UnixMilli(w.Now)}
		repaired := replay.Load(must(t)(migrate.Repair(w.DB(), options, migrate.Choice{})), options.At)
		if server := repaired.Reconnect(replay.State{}).Server; !maps.EqualFunc(server, repaired.State(), func(v, w replay.Value) bool { return v.Same(&w) }) {
			t.Fatalf("seed %d: the server gets %v, and the device shows %v", seed, server, repaired.State())
		}
	}
}

func TestEveryRepairMendsItsFinding(t *testing.T) {
	states := map[string]string{
		"a counter on an expired base": "", "a merge on an expired base": `{"c":1}`, "two snapshots": "x y z", "two that differ": "z",
		"a write that missed a snapshot": "new", "a first write that missed one": "6", "a fast clock": "3", "EX in the log": "2",
	}
	for _, c := range sim.Hazards() {
		id, _, _ := strings.Cut(c.Finding, " ")
		mendable := func(db *idbdump.Database) bool {
			return slices.ContainsFunc(inspect.Check(replay.Load(db, sim.At), inspect.Options{}), func(f inspect.Finding) bool { return f.ID == id && f.Remedy != inspect.NoRemedy })
		}
		for _, options := range []migrate.Options{{At: sim.At}, {At: sim.At, Shared: true, TabsOpen: true}} {
			if !mendable(c.Has) || id == "store-missing" && options.Shared { // which no page can add
				continue
			}
			after := must(t)(migrate.Repair(c.Has, options, migrate.Choice{Fix: []string{id}}))
			if mendable(after) {
				t.Errorf("%s: %s is still there", c.Name, id)
			}
			value := replay.Load(after, sim.At).State()["k"]
			if want, listed := states[c.Name]; listed && value.Text+strings.Join(value.Items, " ") != want {
				t.Errorf("%s: k is %+v, want %q", c.Name, value, want)
			}
		}
	}
}

func TestOnlyANameDiscards(t *testing.T) {
	db, options := sim.Parse("out A,0 A:0 SET k v EX 0\nout A,1 - PUBLISH news hi\nout A,2 B:0 SET k v\nwal 0 SET k v EX 5"), migrate.Options{At: sim.At}
	if plan, err := migrate.Repair(db, options, migrate.Choice{}); err != nil || !plan.Empty() || len(plan.Cautions) != 3 {
		t.Errorf("got %+v, %v", plan, err)
	}
	for name, left := range map[string]int{"B:4294967296": 2, `["A", 1]`: 2, "4294967296": -1, "1": -1} {
		plan, err := migrate.Repair(db, options, migrate.Choice{Drop: []string{name}})
		if (err != nil) != (left < 0) || err == nil && len(plan.After.Rows(replay.Outbox)) != left {
			t.Errorf("--drop %s: got %+v, %v", name, plan, err)
		}
	}
}

func TestRestoreNeverLowersTheEpoch(t *testing.T) {
	after := must(t)(migrate.Restore(sim.Parse("meta client_id A\nmeta epoch 9"), sim.Parse("meta client_id A\nmeta epoch 2\nwal 0 SET k v"), migrate.Options{At: sim.At}, false))
	if _, epoch := replay.Load(after, sim.At).Identity(); epoch != 9 || len(after.Rows(replay.WAL)) != 1 {
		t.Errorf("got %+v", after)
	}
}

// Few keys and values, with the server's rows among them, make it hard to tell which row a write belongs to.
func TestADefaultRepairNeverMakesAKeyWorse(t *testing.T) {
	mended := 0
	for seed := range uint64(3000) {
		w := sim.NewWorld(seed)
		w.CompactAbove = 5 + w.IntN(40)
		tabs := []*sim.Tab{w.Load(), w.Load()}
		for range 4 + w.IntN(20) {
			w.Now += 1 + w.Int64N(60)
			command := [][]string{{"DEL", "a"}, {"DEL", "b"}, {"SET", "a", "1"}, {"SET", "a", "2"}, {"SET", "b", "1"}, {"SET", "b", "2"}, {"INCRBY", "b", "1"}}[w.IntN(7)]
			switch tab, roll := tabs[w.IntN(len(tabs))], w.IntN(12); {
			case roll == 0:
				tabs = append(tabs, w.Load())
			case roll < 3 && tab == tabs[len(tabs)-1]: // another tab would make the server skip what was taken over from it
				tab.Sync(w.IntN(tab.Queued() + 1))
			case roll < 5 && command[0] != "INCRBY":
				tab.Receive(command...)
			default:
				tab.Write(command...)
			}
		}
		before, options := w.Cache(), migrate.Options{At: time.UnixMilli(w.Now)}
		after := replay.Load(must(t)(migrate.Repair(before.DB, options, migrate.Choice{})), options.At)
		truth := slices.SortedFunc(slices.Values(before.WireOrder()), func(a, b int) int {
			return slices.Index(w.Made, before.Pending[a].Frame) - slices.Index(w.Made, before.Pending[b].Frame)
		})
		for _, key := range []string{"a", "b"} {
			right, was, is := before.Result(key, truth), before.Result(key, before.WireOrder()), after.Result(key, after.WireOrder())
			if !is.Same(was) && !is.Same(right) {
				t.Fatalf("seed %d: %s would have been %v, should be %v, and is now %v", seed, key, was, right, is)
			} else if !is.Same(was) {
				mended++
			}
		}
	}
	if mended < 200 {
		t.Errorf("only %d keys were mended", mended)
	}
}

func TestRestoreSeesAWriteThatRepeatsAnOldValue(t *testing.T) {
	options := migrate.Options{At: sim.At}
	for _, rows := range [][]string{{"wal 0 SET k dark", "wal 1 SET k light", "wal 2 SET k dark"}, {"wal 0,A,0 SET k dark", "wal 1,A,1 SET k light", "wal 2,A,2 SET k dark"}} {
		compacted := must(t)(migrate.Compact(sim.Parse(strings.Join(rows, "\n")), options))
		if _, err := migrate.Restore(compacted, sim.Parse(strings.Join(rows[:2], "\n")), options, false); !errors.Is(err, idbdump.ErrUsage) {
			t.Errorf("%v: got %v", rows, err)
		}
	}
}
