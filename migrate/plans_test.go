package migrate_test

import (
	"errors"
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

func TestCompactionKeepsTheKeysAndTheOutbox(t *testing.T) {
	for seed := range uint64(400) {
		db, options := randomCache(seed)
		after := applied(t)(migrate.Compact(db, options))
		original, compacted := replay.Load(db, options.At), replay.Load(after, options.At)
		if !sameKeys(db, after, options.At) || !sameKeys(db, after, options.At.Add(time.Hour)) {
			t.Fatalf("seed %d: %v became %v", seed, original.State(), compacted.State())
		}
		_, _, snapshotRows := original.Size()
		if len(compacted.Log) != snapshotRows {
			t.Fatalf("seed %d: the log has %d rows, want %d", seed, len(compacted.Log), snapshotRows)
		}
		if !slices.Equal(db.Rows(replay.Outbox), after.Rows(replay.Outbox)) {
			t.Fatalf("seed %d: the outbox changed", seed)
		}
		if !original.SDK().UsesTabIDs() && compacted.SDK().UsesTabIDs() {
			t.Fatalf("seed %d: SDK %s cannot read the snapshot", seed, original.SDK().Name)
		}
		checkRestoreUndoes(t, seed, db, after, options)
	}
}

func TestCompactionAdvisesTheRepairsThatNeedTheLog(t *testing.T) {
	for rows, want := range map[string][]string{
		"wal 0,A,0 RPUSH k x\nwal 0,B,0 RPUSH k x": {""}, // an automatic repair needs no name
		"wal 0,A,0 RPUSH k x\nwal 0,B,0 RPUSH k y": {"doubled-list"},
		"out A,0 A:0 SET k v EX 0":                 nil,
	} {
		plan, err := migrate.Compact(sim.Parse(rows), migrate.Options{At: sim.At})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, note := range plan.Advice {
			if note.Next == inspect.ActionRepair && slices.Contains(plan.Cautions, note.Text) {
				got = append(got, note.Finding)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: the advice is %+v", rows, plan.Advice)
		}
	}
}

func TestMigrationKeepsTheLogAndDeliversEveryWrite(t *testing.T) {
	for seed := range uint64(400) {
		db, options := randomCache(seed)
		after := applied(t)(migrate.Upgrade(db, options))
		if !slices.Equal(frames(db, replay.WAL), frames(after, replay.WAL)) {
			t.Fatalf("seed %d: the log changed", seed)
		}
		if !slices.Equal(deliveredWrites(after), distinctWrites(db)) {
			t.Fatalf("seed %d: a write is not delivered", seed)
		}
		for _, row := range slices.Concat(after.Rows(replay.WAL), after.Rows(replay.Outbox)) {
			if row.Key < idbdump.ArrayKey() || row.Value.Kind != idbdump.Bytes {
				t.Fatalf("seed %d: row %s is not as SDK 0.5 writes it", seed, row.Key)
			}
		}
		again, err := migrate.Upgrade(after, options)
		if err != nil || !again.Empty() {
			t.Fatalf("seed %d: a second migration gives %+v, %v", seed, again, err)
		}
		checkRestoreUndoes(t, seed, db, after, options)
	}
}

func TestASecondMigrationKeepsTheOrderOfTheLog(t *testing.T) {
	options := migrate.Options{At: sim.At}
	first := applied(t)(migrate.Upgrade(sim.Parse("wal 0 SET k 1\nwal 1 SET k 2\nwal 0,A,0 SET other 1"), options))
	byOldSDK := sim.Parse("wal 0 SET k 3").Rows(replay.WAL)
	mixed := first.With(replay.WAL, append(byOldSDK, first.Rows(replay.WAL)...))
	second := applied(t)(migrate.Upgrade(mixed, options))
	if !slices.Equal(frames(second, replay.WAL), frames(mixed, replay.WAL)) {
		t.Errorf("got %v", second.Rows(replay.WAL))
	}
}

func TestClearErasesOnlyWhatIsAskedFor(t *testing.T) {
	const log, outbox, meta = "wal 0 SET k 1\n", "out 0 A:0 SET k 1\n", "meta epoch 1\n"
	for _, c := range []struct {
		keys, outbox bool
		left         string
	}{{true, true, meta}, {true, false, outbox + meta}, {false, true, log + meta}} {
		after := applied(t)(migrate.Clear(sim.Parse(log+outbox+meta), migrate.Options{At: sim.At}, c.keys, c.outbox))
		if after.Digest() != sim.Parse(c.left).Digest() {
			t.Errorf("%+v: got %v", c, after.Stores)
		}
	}
}

func TestAPlanNeedsConsentToLoseAnUnreadableRow(t *testing.T) {
	db := sim.Parse("wal 0 SET k 1\nwal 1 SET j 2")
	db.Rows(replay.WAL)[1].Value = idbdump.Value{Kind: idbdump.Unreadable, Data: "its file is missing"}
	_, err := migrate.Repair(db, migrate.Options{At: sim.At}, migrate.Choice{})
	if !errors.Is(err, migrate.ErrUnreadable) || !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("got %v", err)
	}
	after := applied(t)(migrate.Repair(db, migrate.Options{At: sim.At, DropUnreadable: true}, migrate.Choice{}))
	if after.Digest() != sim.Parse("wal 0 SET k 1").Digest() {
		t.Errorf("got %v", after.Stores)
	}
}

func TestRestoreNeverLowersTheEpoch(t *testing.T) {
	db := sim.Parse("meta client_id A\nmeta epoch 9")
	dump := sim.Parse("meta client_id A\nmeta epoch 2\nwal 0 SET k v")
	after := applied(t)(migrate.Restore(db, dump, migrate.Options{At: sim.At}, false))
	_, epoch := replay.Load(after, sim.At).Identity()
	if epoch != 9 || len(after.Rows(replay.WAL)) != 1 {
		t.Errorf("got %+v", after)
	}
}

func TestRestoreSeesANewerWriteThatRepeatsAnOldValue(t *testing.T) {
	options := migrate.Options{At: sim.At}
	for _, rows := range [][]string{
		{"wal 0 SET k dark", "wal 1 SET k light", "wal 2 SET k dark"},
		{"wal 0,A,0 SET k dark", "wal 1,A,1 SET k light", "wal 2,A,2 SET k dark"},
	} {
		compacted := applied(t)(migrate.Compact(sim.Parse(strings.Join(rows, "\n")), options))
		dump := sim.Parse(strings.Join(rows[:2], "\n"))
		if _, err := migrate.Restore(compacted, dump, options, false); !errors.Is(err, migrate.ErrNewerWrites) {
			t.Errorf("%v: got %v", rows, err)
		}
	}
}

// rowsInFiles returns the rows of some databases as a search of the files would find them.
func rowsInFiles(versions ...string) (found []idbdump.Remnant) {
	for _, rows := range versions {
		for _, store := range sim.Parse(rows).Stores {
			for _, row := range store.Rows {
				found = append(found, idbdump.Remnant{Store: store.Name, Row: row})
			}
		}
	}
	return found
}

func TestRecoverQueuesEachDeletedWriteOnceInWireIDOrder(t *testing.T) {
	const pending = "out 0 A:2 SET c 3"
	found := rowsInFiles("out 0 A:1 SET b 2\nout 1 A:0 SET a 1", "out 5 A:0 SET a 1", pending)
	r := migrate.Recover(sim.Parse(pending), found, sim.At)
	want := sim.Parse("out 0 A:0 SET a 1\nout 1 A:1 SET b 2\nout 2 A:2 SET c 3")
	if r.Dump.Digest() != want.Digest() || len(r.Rows) != 2 {
		t.Errorf("the outbox is %q, from the rows %+v", frames(r.Dump, replay.Outbox), r.Rows)
	}
}

func TestARecoveredRowIsPlainInJSONAndQuotedForAPerson(t *testing.T) {
	row := idbdump.Row{Key: sim.OutboxKey("A", 0), Value: sim.Envelope("A", 0, "SADD", "k", `a\ b`)}
	got := migrate.Recover(sim.Parse(""), []idbdump.Remnant{{Store: replay.Outbox, Row: row}}, sim.At).Rows[0]
	if got.Content != `A 4294967296 SADD k a\ b` || got.Shown != `A 4294967296 SADD k "a\\ b"` {
		t.Errorf("got %+v", got)
	}
}

func TestRecoverPutsOnlyTheLastLogBackAndOnlyIntoAnEmptyOne(t *testing.T) {
	const snapshot = "wal 0 SET k 2"
	found := rowsInFiles("wal 0 INCRBY k 1\nwal 1 INCRBY k 1", snapshot)
	for current, wantAdvice := range map[string]int{"": 1, snapshot: 0} {
		r := migrate.Recover(sim.Parse(current), found, sim.At)
		if r.Dump.Digest() != sim.Parse(snapshot).Digest() || len(r.Dump.LeftOut[0].Rows) != 2 {
			t.Errorf("%q: the log is %q, and %v is left out", current, frames(r.Dump, replay.WAL), r.Dump.LeftOut)
		}
		if len(r.Advice) != wantAdvice {
			t.Errorf("%q: the advice is %+v", current, r.Advice)
		}
	}
}
