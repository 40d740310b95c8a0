package delivery_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
	"recached/replay/delivery"
)

// passed makes the server skip all of client A's writes, by running a later one.
const passed = "A:99 DEL other;"

// A rescueCase is a cache in the notation of parse, and a server in that of serverAfter. Every case is about key k.
type rescueCase struct {
	name, cache, server string
	options             delivery.Options
	// results are those of the writes in order. value is what the server holds afterwards, or "" for nothing.
	results, value string
}

func rescueCases() []rescueCase {
	const edit = "wal 0,A,0 DEL k; wal 0,A,1 SET k old; wal 100,A,2 SET k new; lost A:0 SET k new;"
	const counter = "wal 0 INCRBY k 1; wal 1 INCRBY k 20; wal 2 INCRBY k 300; " +
		"answered A:0 INCRBY k 1; lost A:1 INCRBY k 20; out 0 A:2 INCRBY k 300"
	const answered = "wal 0 SET k v; answered A:0 SET k v"
	const reset = "wal 0,A,0 INCRBY k 5; lost A:0 INCRBY k 5; wal 100,A,1 DEL k; " +
		"wal 200,A,2 INCRBY k 1; lost A:1 INCRBY k 1"
	const titled = `wal 0,A,0 JSET k $.title "mine"; lost A:0 JSET k $.title "mine"; wal 2000,A,3 DEL k; ` +
		`wal 2000,A,4 JSET k $ {"x":1}; wal 3000,A,5 JSET k $.y 2; lost A:1 JSET k $.y 2`
	const shared = "wal 0,A,0 INCRBY k 5; lost A:0 INCRBY k 5; wal 100,A,1 DEL k; wal 100,A,2 SET k 100; " +
		"wal 200,A,3 INCRBY k 1; lost A:1 INCRBY k 1"
	// Tab A's increments were skipped and tab B's ran, so the server's value lacks two that are not adjacent.
	const twoGaps = "wal 0,A,0 INCRBY k 1; lost A:0 INCRBY k 1; wal 1,B,0 INCRBY k 20; lost B:0 INCRBY k 20; " +
		"wal 2,A,1 INCRBY k 300; lost A:1 INCRBY k 300; wal 100,B,1 DEL k; wal 100,B,2 SET k 20; " +
		"wal 200,B,3 INCRBY k 4000; lost B:1 INCRBY k 4000"
	const twoGapsDown = "wal 0,A,0 INCRBY k -1; lost A:0 INCRBY k -1; wal 1,B,0 INCRBY k 20; lost B:0 INCRBY k 20; " +
		"wal 2,A,1 INCRBY k -300; lost A:1 INCRBY k -300; wal 100,B,1 DEL k; wal 100,B,2 SET k 20; " +
		"wal 200,B,3 INCRBY k 4000; lost B:1 INCRBY k 4000"
	const compacted = "wal 900,B,0 SET k old; lost A:0 SET k new"
	const forEver = "wal 0 SET k v; lost A:0 SET k v"
	const forHours = "wal 0,A,0 SET k v PXAT @7200000; lost A:0 SET k v EX 7200"
	const setBack = "wal 0,B,0 SET k second; wal 1000,A,0 SET k first; out B,0 A:0 SET k first; out B,1 B:1 SET k second"
	// Tab A has saved the server's reply that j is gone, in a row that looks like that of its own DEL.
	const deletedTwice = "wal 0,A,0 DEL j; wal 1,A,1 SET k first; wal 2,B,0 SET k second; wal 3,A,2 DEL j; " +
		"lost A:0 DEL j; lost A:1 SET k first; lost B:0 SET k second"
	// The frame of tab A's second increment is gone, so the first seems to have the second's row.
	const addedTwice = "wal 0,A,0 INCRBY j 1; wal 1,A,1 SET k first; wal 2,B,0 SET k second; wal 3,A,2 INCRBY j 1; " +
		"lost A:0 INCRBY j 1; lost A:1 SET k first; lost B:0 SET k second"
	named := delivery.Options{Keys: []string{"k"}}
	first := delivery.Options{Writes: []string{"A:4294967296"}}
	discarded := delivery.Options{Discarded: func(string) bool { return true }}
	var none delivery.Options
	return []rescueCase{
		{"a missing write", edit, "SET k old", none, "ran", "new"},
		{"a skipped write", edit, passed + "SET k old", none, "resent", "new"},
		{"a write that ran", edit, "SET k new", none, "not-sent", "new"},
		{"a colleague's edit", edit, "SET k theirs", none, "held", "theirs"},
		{"a colleague's deletion of an old key", edit, "", none, "held", ""},
		{"a colleague's edit, overruled", edit, passed + "SET k theirs", named, "resent", "new"},
		{"a colleague's edit in the log", edit + "wal 200,A,3 DEL k; wal 200,A,4 SET k theirs", "SET k theirs",
			none, "held", "theirs"},
		{"a colleague's edit that was undone", edit + "wal 200,A,3 DEL k; wal 200,A,4 SET k theirs", "SET k old",
			none, "held", "old"},
		{"a write that the server sent back", edit + "wal 200,A,3 DEL k; wal 200,A,4 SET k new", "SET k old",
			none, "not-sent", "old"},
		{"a later edit whose frame is gone", edit + "wal 200,A,3 SET k newer", "SET k newer", none, "not-sent", "newer"},
		{"a discarded write", edit, "SET k old", discarded, "held", "old"},

		{"increments", counter, "A:0 INCRBY k 1", none, "ran ran", "321"},
		{"a gap in a counter", counter, "A:0 INCRBY k 1; A:2 INCRBY k 300", none, "resent not-sent", "321"},
		{"a gap, and no mark", counter, "SET k 301", none, "ran not-sent", "321"},
		{"a colleague's increment", counter, "SET k 4001", none, "held held", "4001"},
		{"a colleague's increment, overruled", counter, "SET k 4001", named, "resent resent", "4321"},
		{"one increment of a held counter", counter, "SET k 4301", delivery.Options{Writes: []string{"4294967297"}},
			"resent held", "4321"},
		{"pending increments that cancel", "wal 0 INCRBY k 7; wal 1 INCRBY k 5; wal 2 INCRBY k -5; " +
			"out 0 A:1 INCRBY k 5; out 1 A:2 INCRBY k -5", "SET k 7", none, "ran ran", "7"},
		{"equal increments", "wal 0 INCRBY k 1; wal 1 INCRBY k 1; wal 2 INCRBY k 1; " +
			"lost A:0 INCRBY k 1; lost A:1 INCRBY k 1; lost A:2 INCRBY k 1", passed + "SET k 1",
			none, "not-sent resent resent", "3"},
		{"equal increments, of which the pending one goes", "wal 0,A,0 INCRBY k 1; wal 1,B,0 INCRBY k 1; " +
			"out A,0 A:0 INCRBY k 1; lost B:0 INCRBY k 1", "B:0 INCRBY k 1", none, "ran not-sent", "2"},
		{"a counter that may have been reset", reset, "A:1 INCRBY k 1", none, "held held", "1"},
		{"a counter that was not reset", reset, "A:1 INCRBY k 1", first, "resent not-sent", "6"},
		{"a counter that was not reset, by its key", reset, "A:1 INCRBY k 1", named, "resent not-sent", "6"},
		{"a reverted value that the app added to", "wal 0,A,0 DEL k; wal 0,A,1 SET k 3; wal 1000,A,2 SET k 10; " +
			"lost A:0 SET k 10; wal 2000,A,3 DEL k; wal 2000,A,4 SET k 3; wal 3000,A,5 INCRBY k 1; lost A:1 INCRBY k 1",
			"SET k 3; A:1 INCRBY k 1", first, "resent resent", "11"},
		{"a field that the server's document lacked", titled, passed + `JSET k $ {"x":1,"y":2}`,
			none, "held held", `{"x":1,"y":2}`},
		{"a field that the server's document lacked, named", titled, passed + `JSET k $ {"x":1,"y":2}`,
			named, "resent not-sent", `{"title":"mine","x":1,"y":2}`},
		{"an increment among other people's", shared, passed + "SET k 101", none, "not-sent not-sent", "101"},
		{"an increment among other people's, named", shared, passed + "SET k 101", first, "resent not-sent", "106"},
		{"a counter that fell short before the app went on", twoGaps, passed + "SET k 4020",
			none, "held held held not-sent", "4020"},
		{"a counter that lacks two subtractions", twoGapsDown, passed + "SET k 4020",
			none, "held not-sent held not-sent", "4020"},
		{"a counter that fell short, and lacks a later increment", twoGaps, passed + "SET k 20",
			none, "held held held ran", "4020"},
		{"a counter that fell short, named", twoGaps, passed + "SET k 4020",
			delivery.Options{Writes: []string{"A:4294967296", "A:4294967297"}}, "resent held resent not-sent", "4321"},
		{"pending writes that undo each other", "wal 0 SET k off; wal 1 SET k on; wal 2 SET k off; " +
			"answered A:0 SET k off; out 0 A:1 SET k on; lost A:2 SET k off", "A:0 SET k off", none, "ran ran", "off"},
		{"a pending write that would change nothing", "wal 0 DEL k; out 0 A:0 DEL k", "", none, "not-sent", ""},
		{"a pending write that only removes the time to live", "wal 0 SET k v EX 5; wal 1 SET k v; " +
			"answered A:0 SET k v EX 5; out 0 A:1 SET k v", "A:0 SET k v EX 5", none, "ran", "v"},

		{"a lost write that only removes the time to live", forEver, passed + "SET k v EX 500", none, "held", "v"},
		{"a lost time to live, named", forEver, passed + "SET k v EX 500", named, "resent", "v"},
		{"a skipped write that only removes the time to live", "wal 0 SET k v EX 500; wal 1 SET k v; " +
			"answered A:0 SET k v EX 500; out 0 A:1 SET k v", passed + "SET k v EX 500", none, "held", "v"},
		{"a lost write that only adds a time to live", forHours, "SET k v", none, "held", "v"},
		{"a lost write that only extends it", forHours, "SET k v EX 500", none, "held", "v"},
		{"a lost write that only shortens it", forHours, "SET k v EX 90000", none, "held", "v"},
		{"a time to live that arrived", forHours, "SET k v EX 7200", none, "not-sent", "v"},

		{"a clock that was set back, and the newer edit is missing", setBack, "A:0 SET k first", none, "held held", "first"},
		{"a clock that was set back, and both edits ran", setBack, "A:0 SET k first; B:1 SET k second",
			none, "held held", "second"},
		{"a clock that was set back, named", setBack, "", named, "ran ran", "second"},
		{"two tabs and a repeated DEL, and all ran", deletedTwice, "SET k second",
			none, "not-sent not-sent not-sent", "second"},
		{"two tabs and a repeated DEL, and none ran", deletedTwice, "", none, "not-sent ran ran", "second"},
		{"two tabs and a repeated increment, and all ran", addedTwice, "SET j 2; SET k second",
			none, "not-sent not-sent not-sent", "second"},

		{"an answered write", answered, "", none, "", ""},
		{"an answered write that is named", answered, passed, first, "resent", "v"},
		{"an answered write replaces an older one", "wal 0 SET k a; wal 1 SET k b; lost A:0 SET k a; " +
			"answered A:1 SET k b", "SET k theirs", none, "not-sent", "theirs"},

		{"a later write is needed again", "wal 0 SET k 10; wal 1 INCRBY k 1; lost A:0 SET k 10; answered A:1 INCRBY k 1",
			"A:1 INCRBY k 1", none, "resent resent", "11"},
		{"a gap in a document", `wal 0 JMERGE k {"a":1,"b":1}; wal 1 JMERGE k {"b":2}; ` +
			`lost A:0 JMERGE k {"a":1,"b":1}; lost A:1 JMERGE k {"b":2}`,
			`A:1 JMERGE k {"b":2}`, none, "resent resent", `{"a":1,"b":2}`},
		{"two tabs, of which one was skipped", "wal 0,A,0 INCRBY k 1; wal 1,B,0 INCRBY k 20; wal 2,A,1 INCRBY k 300; " +
			"lost A:0 INCRBY k 1; out B,0 B:0 INCRBY k 20; lost A:1 INCRBY k 300", passed, none, "resent ran resent", "321"},
		{"some frames are gone", "wal 0 INCRBY k 1; wal 1 INCRBY k 20; wal 2 INCRBY k 300; out 0 A:1 INCRBY k 20",
			"SET k 1", none, "ran", "21"},

		{"a snapshot includes the increment", "wal 0 SET k 105; out 0 A:0 INCRBY k 5", "SET k 100", none, "ran", "105"},
		{"a snapshot, and the increment ran", "wal 0 SET k 105; out 0 A:0 INCRBY k 5", "SET k 105", none, "not-sent", "105"},
		{"a snapshot of a new counter", "wal 0 SET k 5; out 0 A:0 INCRBY k 5", "SET k 0", none, "ran", "5"},
		{"a snapshot hides the old document", `wal 0 JSET k $ {"a":1,"b":2}; out 0 A:0 JMERGE k {"b":2}`,
			`JSET k $ {"a":1,"b":1}`, none, "held", `{"a":1,"b":1}`},
		{"a snapshot of the server's older value", compacted, passed + "SET k old", none, "held", "old"},
		{"a snapshot of the server's older value, named", compacted, passed + "SET k old", named, "resent", "new"},
		{"a snapshot that hides a pending write", "wal 900,B,0 SET k old; out B,0 A:0 SET k new", "SET k old",
			none, "held", "old"},
		{"an old DEL, and the DEL of a value from the server", "wal 900,B,0 SET k theirs; wal 2000,A,7 DEL k; " +
			"wal 2000,A,8 SET k theirs; lost A:0 DEL k", "A:0 DEL k; SET k theirs", none, "held", "theirs"},
		{"a lost write to a key that the device no longer has", "lost A:0 SET k v", "", none, "held", ""},

		{"an expired write", "wal 0,A,0 SET k v PXAT @60000; out A,0 A:0 SET k v EX 60", "", none, "held", ""},
		{"a write that has not expired", "wal 0,A,0 SET k v PXAT @7200000; lost A:0 SET k v EX 7200", "", none, "ran", "v"},
		{"a lost write that may have expired", "wal 0 SET k v EX 60; lost A:0 SET k v EX 60", "", none, "held", ""},
		{"a pending write that ran and expired", "wal 0 SET k v EX 2; out 0 A:0 SET k v EX 2", "A:0 SET k v EX 2; DEL k",
			none, "held", ""},
		{"a last edit whose frame is gone", "wal 0 SET k a; wal 1 SET k b; answered A:0 SET k a", "SET k a", none, "", "a"},
		{"two frames with one id", "wal 0 SET k a; lost A:0 SET k a; lost A:0 SET k b", "", none, "held held", ""},
		{"no wire id", "wal 0 SET k v; out 0 - SET k v", "", none, "held", ""},
		{"no wire id, allowed", "wal 0 SET k v; out 0 - SET k v", "", delivery.Options{Unprotected: true}, "ran", "v"},
		{"an unknown command", "wal 0 SET k v; wal 1 APPEND k x; out 0 A:0 SET k v", "", none, "held", ""},
		{"a pending write with an unknown option", "wal 0 SET k v NX; out 0 A:0 SET k v NX", "", none, "held", ""},
		{"an unknown command after a write that ran", "wal 0 SET k v; wal 1 APPEND k x; answered A:0 SET k v; " +
			"out 0 A:1 APPEND k x", "SET k v", none, "held", "v"},
		{"a DEL of two keys, of which the first is absent", "wal 0 DEL j k; out 0 A:0 DEL j k", "SET k v",
			none, "held", "v"},
		{"a DEL of two keys, named", "wal 0 DEL j k; out 0 A:0 DEL j k", passed + "SET k v", first, "resent", ""},
		{"a new expiry time", "wal 0 SET k v; wal 1 PEXPIREAT k @7200000; out 0 A:0 PEXPIREAT k @7200000", "SET k v",
			none, "held", "v"},
	}
}

// heldIfCutOff are the cases in which a cut can leave a value that is not explained. The next run holds the key.
var heldIfCutOff = []string{"a later write is needed again", "two tabs, of which one was skipped"}

// lackFrames are the cases in which the server lacks a change that cannot be sent.
var lackFrames = []string{"some frames are gone", "a last edit whose frame is gone"}

func TestEachCaseIsRescuedOnceHoweverItIsCutOff(t *testing.T) {
	for _, c := range rescueCases() {
		db := parse(c.cache)
		whole := serverAfter(c.server)
		plan, err := whole.rescue(t, db, c.options)
		if got := whole.Values()["k"]; err != nil || results(plan) != c.results || got != c.value {
			t.Errorf("%s: got %q and the value %q (%v), want %q and %q", c.name, results(plan), got, err, c.results, c.value)
			continue
		}
		wantsAttention := strings.Contains(c.results, "held") || slices.Contains(lackFrames, c.name)
		if plan.NeedsAttention() != wantsAttention {
			t.Errorf("%s: NeedsAttention is %v", c.name, !wantsAttention)
		}
		// A cut after the last frame is a second run.
		for cut := range 2 * (len(whole.frames) + 1) {
			l := serverAfter(c.server)
			l.cutAt, l.runsLast = cut/2+1, cut%2 == 1
			_, err := l.rescue(t, db, c.options)
			if errors.Is(err, delivery.ErrCut) != (l.cutAt <= len(whole.frames)) {
				t.Errorf("%s: a cut at frame %d gave %v", c.name, l.cutAt, err)
			}
			l.cutAt = 0
			again := must(l.rescue(t, db, c.options))
			isHeld := again.Count(delivery.Held) > 0 && slices.Contains(heldIfCutOff, c.name)
			if !maps.Equal(l.Values(), whole.Values()) && !isHeld {
				t.Errorf("%s: after cut %d, the server has %v, and the results are %s", c.name, cut, l.Values(), results(again))
			}
		}
	}
}

func TestNamingAHeldCounterAddsEachIncrementOnceHoweverItIsCutOff(t *testing.T) {
	db := parse("wal 0 INCRBY k 1; wal 1 INCRBY k 20; lost A:0 INCRBY k 1; out 0 A:1 INCRBY k 20")
	named := delivery.Options{Keys: []string{"k"}}
	for cut := range 16 {
		l := serverAfter("SET k 4000")
		l.cutAt, l.runsLast = cut/2, cut%2 == 1
		_, _ = l.rescue(t, db, named) // it fails if it is cut off
		l.cutAt = 0
		must(l.rescue(t, db, named))
		must(l.rescue(t, db, named))
		l.DoFrame(db.Rows(replay.Outbox)[0].Value.Data) // the device reconnects
		if got := l.Values()["k"]; got != "4021" {
			t.Errorf("after cut %d, the counter is %s", cut, got)
		}
	}
}

func TestNamingAWriteThatAddsUpTwiceRunsItOnce(t *testing.T) {
	for _, command := range []string{"APPEND k x", "RPUSH k x"} {
		db := parse("wal 0 APPEND k old; wal 1 " + command + "; out 0 A:0 " + command)
		l := serverAfter("")
		l.before = func(string) string { return "+DUP" } // as after a first rescue, which ran it under its own id
		plan := must(l.rescue(t, db, delivery.Options{Keys: []string{"k"}}))
		if results(plan) != "held" || len(l.frames) != 1 {
			t.Errorf("%s: the result is %s, after the frames %q", command, results(plan), l.frames)
		}
	}
}

func TestAnEditDuringTheRescueIsNotOverwritten(t *testing.T) {
	db := parse("wal 0 SET k mine; lost A:0 SET k mine")

	l := serverAfter(passed)
	plan := must(delivery.Lost(db, sim.At, delivery.Options{}))
	plan.Judge(must(l.Read(t.Context(), plan.KeyNames(), nil, sim.At)))
	l.Do("SET", "k", "theirs")
	if err := plan.Deliver(t.Context(), l, nil); !errors.Is(err, delivery.ErrChanged) || len(l.frames) > 0 {
		t.Errorf("after an edit before the consent, got %v, and sent %q", err, l.frames)
	}

	l = serverAfter(passed)
	l.before = func(string) string {
		l.Do("SET", "k", "theirs")
		return ""
	}
	plan = must(l.rescue(t, db, delivery.Options{}))
	if results(plan) != "held" || len(l.frames) != 1 || plan.Keys[0].Status != delivery.KeyDiffers {
		t.Errorf("after an edit between the rounds, got %s, and sent %q", results(plan), l.frames)
	}
}

func TestARescueIsNotRepeatedAfterSomebodyUndidIt(t *testing.T) {
	db := parse("wal 0 SET k mine; lost A:0 SET k mine")
	l := serverAfter(passed)
	must(l.rescue(t, db, delivery.Options{}))
	l.Do("DEL", "k")
	plan := must(l.rescue(t, db, delivery.Options{}))
	if results(plan) != "held" || len(l.Values()) > 0 {
		t.Errorf("got %s, and the server has %v", results(plan), l.Values())
	}
}

// A rescue by one release must be a repeat for every later one.
func TestTheDerivedClientIDNeverChanges(t *testing.T) {
	l := serverAfter(passed)
	must(l.rescue(t, parse("wal 0 SET k v; lost A:0 SET k v"), delivery.Options{}))
	want := replay.Encode("DEDUP", "!resent:4241a8c8cc8cfcf6c665f1050b406588", "4294967296", "SET", "k", "v")
	if len(l.frames) != 2 || l.frames[1] != want {
		t.Errorf("sent %q", l.frames)
	}
}

func TestANameThatMatchesNothingIsWrongUsage(t *testing.T) {
	db := parse("lost A:0 SET k v; lost B:0 SET k w")
	for _, options := range []delivery.Options{
		{Keys: []string{"j"}}, {Writes: []string{"7"}}, {Writes: []string{"4294967296"}},
	} {
		if _, err := delivery.Lost(db, sim.At, options); !errors.Is(err, idbdump.ErrUsage) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestAWriteThatRanIsNotSentAgainWhenSomebodyRemovesItsEffect(t *testing.T) {
	db := parse("wal 0 INCRBY k 1; wal 1 SET j x; out 0 A:0 INCRBY k 1; out 1 A:1 SET j x")
	l := serverAfter("")
	l.before = func(string) string {
		l.Do("DEL", "k")
		return ""
	}
	plan := must(l.rescue(t, db, delivery.Options{}))
	if results(plan) != "ran ran" || len(l.frames) != 2 || !plan.NeedsAttention() {
		t.Errorf("got %s, and sent %q", results(plan), l.frames)
	}
}

func TestAGapIsFoundInTheLongHistoryOfADocument(t *testing.T) {
	const count = 1000
	tab := sim.NewWorld(1).Load()
	for i := range count {
		tab.Write("JMERGE", "k", fmt.Sprintf(`{"field%d":"%040d","revision":%d}`, i, i, i))
	}
	for _, skipped := range [][2]int{{10, 11}, {100, 160}, {700, count}} {
		l := serverAfter("")
		for i, frame := range tab.Made {
			if i < skipped[0] || i >= skipped[1] {
				l.DoFrame(frame)
			}
		}
		plan := must(l.rescue(t, tab.DB(), delivery.Options{}))
		if got := l.Values()["k"]; plan.NeedsAttention() || got != tab.Cache().Lookup("k").Text {
			t.Errorf("%v: the key is %s (%s), with %d bytes", skipped, plan.Keys[0].Status, plan.Keys[0].Reason, len(got))
		}
		l.Do("JMERGE", "k", `{"colleague":1}`)
		if key := must(l.rescue(t, tab.DB(), delivery.Options{})).Keys[0]; !strings.Contains(key.Reason, "somebody else") {
			t.Errorf("after a colleague's edit, the key is %s (%s)", key.Status, key.Reason)
		}
	}
}

func TestAPendingIncrementThatOnlyATotalVouchesForIsPointedOut(t *testing.T) {
	db := parse("wal 0 INCRBY k 1; wal 1 SET i x; wal 2 SET j x; " +
		"out 0 A:0 INCRBY k 1; out 1 A:1 SET i x; out 2 A:2 SET j x")
	for server, want := range map[string]bool{"SET k 1": true, "SET k 1; SET i x": false, "": false} {
		if got := must(serverAfter(server).rescue(t, db, delivery.Options{})).Writes[0]; got.Unjudged != want {
			t.Errorf("after %q, got %+v", server, got)
		}
	}
}
