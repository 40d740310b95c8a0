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

func TestAutomaticRepairsLoseNoWriteAndChangeNoKey(t *testing.T) {
	for seed := range uint64(500) {
		db, options := randomCache(seed)
		after := applied(t)(migrate.Repair(db, options, migrate.Choice{}))
		if !slices.Equal(deliveredWrites(after), distinctWrites(db)) || !sameKeys(db, after, options.At) {
			t.Fatalf("seed %d: a write is lost, or a key changed", seed)
		}
		for _, f := range inspect.Check(replay.Load(after, options.At), inspect.Options{}) {
			if f.Remedy == inspect.Automatic {
				t.Fatalf("seed %d: still there: %+v", seed, f)
			}
		}
	}
}

// Nothing has been compacted or synced here, so the pending writes alone must rebuild what the device shows.
func TestARepairedOutboxGivesAnEmptyServerTheDevicesKeys(t *testing.T) {
	for seed := range uint64(300) {
		world := sim.NewWorld(seed)
		tabs := []*sim.Tab{world.Load()}
		for range 40 {
			world.Wait(24 * time.Millisecond)
			if world.IntN(10) == 0 {
				tabs = append(tabs, world.Load())
			}
			tabs[world.IntN(len(tabs))].WriteSomething()
		}
		options := migrate.Options{At: time.UnixMilli(world.Now)}
		repaired := replay.Load(applied(t)(migrate.Repair(world.DB(), options, migrate.Choice{})), options.At)
		server := repaired.Reconnect(replay.State{}).Server
		if !maps.EqualFunc(server, repaired.State(), func(v, w replay.Value) bool { return v.Same(&w) }) {
			t.Fatalf("seed %d: the server gets %v, and the device shows %v", seed, server, repaired.State())
		}
	}
}

func hasRepairable(db *idbdump.Database, id string) bool {
	return slices.ContainsFunc(inspect.Check(replay.Load(db, sim.At), inspect.Options{}), func(f inspect.Finding) bool {
		return f.ID == id && f.Remedy != inspect.NoRemedy
	})
}

func TestEveryRepairRemovesItsFinding(t *testing.T) {
	// wantValues holds the value of the key "k" after the repair, for the hazards in which that is the point.
	wantValues := map[string]string{
		"a counter was added to before it expired":     "",
		"a document was merged into before it expired": `{"c":1}`,
		"two snapshots of one list":                    "x y z",
		"two snapshots of a list that differ":          "z",
		"a write that missed a snapshot":               "new",
		"a tab's first write missed a snapshot":        "6",
		"a fast clock":                                 "3",
		"EX in the log":                                "2",
	}
	valuesChecked := map[string]bool{}
	for _, hazard := range sim.Hazards() {
		id, _, _ := strings.Cut(hazard.Finding, " ")
		for _, options := range []migrate.Options{{At: sim.At}, {At: sim.At, Shared: true, TabsOpen: true}} {
			if !hasRepairable(hazard.Has, id) || id == "store-missing" && options.Shared {
				continue
			}
			after := applied(t)(migrate.Repair(hazard.Has, options, migrate.Choice{Fix: []string{id}}))
			if hasRepairable(after, id) {
				t.Errorf("%s: %s is still there", hazard.Name, id)
			}
			if want, ok := wantValues[hazard.Name]; ok {
				valuesChecked[hazard.Name] = true
				value := replay.Load(after, sim.At).State()["k"]
				if value.Text+strings.Join(value.Items, " ") != want {
					t.Errorf("%s: k is %+v, want %q", hazard.Name, value, want)
				}
			}
		}
	}
	if len(valuesChecked) != len(wantValues) {
		t.Errorf("a hazard has been renamed; only these were checked: %v", valuesChecked)
	}
}

func TestRemovingACopyNeverPutsAWriteBehindANewerOne(t *testing.T) {
	for rows, want := range map[string]string{
		"out 0 A:0 SET a 1\nout A,0 A:0 SET a 1":                    "out A,0 A:0 SET a 1",
		"out 0 A:0 SET a 1\nout 1 A:1 SET b 1\nout A,0 A:0 SET a 1": "out 0 A:0 SET a 1\nout 1 A:1 SET b 1",
	} {
		choice := migrate.Choice{Fix: []string{"outbox-duplicate"}}
		after := applied(t)(migrate.Repair(sim.Parse(rows), migrate.Options{At: sim.At}, choice))
		if after.Digest() != sim.Parse(want).Digest() {
			t.Errorf("%q: the outbox is %v", rows, after.Rows(replay.Outbox))
		}
	}
}

func TestARunningBrowserGetsTheOtherRepairsButNoNewStore(t *testing.T) {
	db := sim.Parse("out A,0 A:1 SET a 1\nout A,1 A:0 SET b 1")
	db.Stores = slices.DeleteFunc(db.Stores, func(store idbdump.Store) bool { return store.Name == replay.WAL })
	options := migrate.Options{At: sim.At, Shared: true}
	plan, err := migrate.Repair(db, options, migrate.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	if plan.After.Store(replay.WAL) != nil || len(deliveredWrites(plan.After)) != 2 || len(plan.Cautions) != 1 {
		t.Errorf("the steps are %q, and the cautions %q", plan.Steps, plan.Cautions)
	}
	_, err = migrate.Repair(db, options, migrate.Choice{Fix: []string{"store-missing"}})
	if !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("naming the repair gives %v", err)
	}
}

// rowsWithRepairsByName has three findings whose repairs discard something.
const rowsWithRepairsByName = `
	out A,0 A:0 SET k v EX 0
	out A,1 - PUBLISH news hi
	out A,2 B:0 SET k v
	wal 0 SET k v EX 5`

func TestARepairThatDiscardsIsOnlyAdvisedUnlessItIsNamed(t *testing.T) {
	plan, err := migrate.Repair(sim.Parse(rowsWithRepairsByName), migrate.Options{At: sim.At}, migrate.Choice{})
	if err != nil || !plan.Empty() {
		t.Fatalf("got %+v, %v", plan, err)
	}
	var advised, texts []string
	for _, note := range plan.Advice {
		advised = append(advised, note.Finding)
		texts = append(texts, note.Text)
	}
	want := []string{"frame-refused", "relative-ttl", "queued-pubsub"}
	if !slices.Equal(advised, want) || !slices.Equal(texts, plan.Cautions) {
		t.Errorf("the advice is %+v, and the cautions are %q", plan.Advice, plan.Cautions)
	}
}

func TestDropNeedsANameThatMatchesExactlyOneWrite(t *testing.T) {
	for name, want := range map[string]error{
		"B:4294967296": nil,
		`["A", 1]`:     nil,
		"4294967296":   idbdump.ErrUsage, // two clients have this wire id
		"1":            migrate.ErrNoSuchWrite,
	} {
		choice := migrate.Choice{Drop: []string{name}}
		plan, err := migrate.Repair(sim.Parse(rowsWithRepairsByName), migrate.Options{At: sim.At}, choice)
		if !errors.Is(err, want) || err == nil && len(plan.After.Rows(replay.Outbox)) != 2 {
			t.Errorf("%s: got %+v, %v", name, plan, err)
		}
	}
}

// playAmbiguousHistory writes few values to the keys "a" and "b", with values from the server among them.
// That makes it hard to tell which log row belongs to which pending write.
func playAmbiguousHistory(seed uint64) *sim.World {
	commands := []string{"DEL a", "DEL b", "SET a 1", "SET a 2", "SET b 1", "SET b 2", "INCRBY b 1"}
	world := sim.NewWorld(seed)
	world.CompactAbove = 5 + world.IntN(40)
	tabs := []*sim.Tab{world.Load(), world.Load()}
	for range 4 + world.IntN(20) {
		world.Now += 1 + world.Int64N(60)
		command := strings.Fields(commands[world.IntN(len(commands))])
		tab := tabs[world.IntN(len(tabs))]
		roll := world.IntN(12)
		switch {
		case roll == 0:
			tabs = append(tabs, world.Load())
		case roll < 3 && tab == tabs[len(tabs)-1]:
			// Only the newest tab syncs. An older one would make the server skip the writes taken over from it.
			tab.Sync(world.IntN(tab.Queued() + 1))
		case roll < 5 && command[0] != "INCRBY":
			tab.Receive(command...)
		default:
			tab.Write(command...)
		}
	}
	return world
}

func TestAnAutomaticRepairNeverMakesAKeyWorseOnTheServer(t *testing.T) {
	improved := 0
	for seed := range uint64(3000) {
		world := playAmbiguousHistory(seed)
		before := world.Cache()
		options := migrate.Options{At: time.UnixMilli(world.Now)}
		after := replay.Load(applied(t)(migrate.Repair(before.DB, options, migrate.Choice{})), options.At)
		trueOrder := slices.SortedFunc(slices.Values(before.WireOrder()), func(a, b int) int {
			return slices.Index(world.Made, before.Pending[a].Frame) - slices.Index(world.Made, before.Pending[b].Frame)
		})
		for _, key := range []string{"a", "b"} {
			right := before.Result(key, trueOrder)
			unrepaired := before.Result(key, before.WireOrder())
			repaired := after.Result(key, after.WireOrder())
			if repaired.Same(unrepaired) {
				continue
			}
			if !repaired.Same(right) {
				t.Fatalf("seed %d: %s would have been %v, should be %v, and is %v", seed, key, unrepaired, right, repaired)
			}
			improved++
		}
	}
	if improved < 200 {
		t.Errorf("only %d keys were improved", improved)
	}
}

func TestNamingAMissingStoreIsRefusedInARunningBrowser(t *testing.T) {
	db := sim.Parse("out A,0 A:0 SET k v")
	db.Store(replay.Outbox).Name = "outbix" // so the finding has no repair, which must not turn the refusal into success
	options := migrate.Options{At: sim.At, Shared: true}
	_, err := migrate.Repair(db, options, migrate.Choice{Fix: []string{"store-missing"}})
	if !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("got %v", err)
	}
}

func TestFixingTheExpiryOfAWriteThatAnEarlierRepairBroughtBackKeepsTheKey(t *testing.T) {
	db := sim.Parse("wal 0,A,5 SET k new EX 60\nwal 100,B,0 SET k old\nwal 100,B,1 SET j x")
	options := migrate.Options{At: sim.At, Now: sim.At.Add(time.Hour)}
	choice := migrate.Choice{Fix: []string{"snapshot-over-write", "relative-ttl"}}
	after := applied(t)(migrate.Repair(db, options, choice))
	wantExpiry := uint64(options.Now.Add(time.Minute).UnixMilli())
	value := replay.Load(after, options.Now).Lookup("k")
	if value == nil || value.Text != "new" || value.Deadline != wantExpiry {
		t.Errorf("k is %+v, want new until %d", value, wantExpiry)
	}
}
