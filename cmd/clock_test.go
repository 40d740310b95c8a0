package cmd_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const farAhead = "--at=+36500d"

func liveNow(db *idbdump.Database) []string { return replay.Load(db, time.Now()).State().Keys() }

func TestAFutureClockDeletesNoLiveMobileRow(t *testing.T) {
	u := newUser(t)
	entry := func(key string, left time.Duration) string {
		value := replay.Value{Type: "string", Text: "v", Deadline: uint64(time.Now().Add(left).UnixMilli())}
		return fmt.Sprintf("('%s', x'%x')", key, replay.EncodeEntry(key, value))
	}
	path := u.mobileAfter("DELETE FROM kv; INSERT INTO kv (key, entry) VALUES ('broken', x'93a1'), " + entry("live", time.Hour) + ", " + entry("dead", -time.Hour))
	u.run(0, "repair", path, "--fix=mobile-row-unusable", farAhead, "--yes").says("1 row has expired only at the time being checked")
	if db := u.export(path); len(db.Rows(replay.KV)) != 1 || !slices.Equal(liveNow(db), []string{"live"}) {
		t.Errorf("the file holds %v", db.Rows(replay.KV))
	}
}

func TestNoClockDiscardsALiveKey(t *testing.T) {
	const century = "7000000000000"
	for _, c := range []struct {
		rows string
		args []string
	}{
		{"wal 0,A,0 SET k v PXAT " + century, []string{"compact", "--at=7100000000000"}},
		// A relative expiry starts afresh at every load, and would be fixed in the past.
		{"wal 0 SET k old\nwal 1 SET k v EX 60\nwal 2 SET other 1\nwal 3 DEL other", []string{"compact", simAt}},
		{"wal 0 SET k v EX 60", []string{"repair", "--fix=relative-ttl", simAt}},
		// The counter started again after its deadline, which the clock lies before.
		{"wal 0,A,0 SET k 40 PXAT @7000000\nwal 8000000,A,1 INCRBY k 2\nwal 1,A,2 DEL other", []string{"compact", simAt}},
		// At the clock the second row is refused; now it is what makes the key.
		{"wal 0,A,0 SET k text PXAT @7000000\nwal 8000000,A,1 INCRBY k 2", []string{"repair", "--fix=wal-row-unusable", simAt}},
	} {
		u, db := newUser(t), sim.Parse(c.rows)
		dump := u.dump(db)
		u.change(append(c.args, dump)...)
		before, after := replay.Load(db, time.Now()).Lookup("k"), replay.Load(readDump(dump), time.Now()).Lookup("k")
		if before == nil || !before.Same(after) {
			t.Errorf("%v on %q: k was %v, and is %v", c.args, c.rows, before, after)
		}
		if u.change(append(c.args, dump)...).Changed {
			t.Errorf("a second %v on %q changed something", c.args, c.rows)
		}
	}
}

func TestRestoreSeesANewerKeyWhateverTheClock(t *testing.T) {
	u := newUser(t)
	current := u.dump(sim.Parse(fmt.Sprint("wal 0,A,0 SET draft new PXAT ", time.Now().Add(time.Hour).UnixMilli())))
	u.run(2, "restore", current, "--from", u.dump(sim.Empty()), farAhead, "--yes").says("SET draft new", "--discard-newer")
}

func TestARepairMendsWhatCheckFindsAtAFutureClock(t *testing.T) {
	u := newUser(t)
	deadline := time.Now().Add(time.Hour).UnixMilli()
	dump := u.dump(sim.Parse(fmt.Sprint("wal 0,A,0 SET k 40 PXAT ", deadline, "\nwal 5,A,1 INCRBY k 2")))
	u.run(3, "check", dump, farAhead).says("expired-base")
	u.change("repair", dump, farAhead)
	u.run(0, "check", dump, farAhead)
	u.run(0, "replay", dump).says("k\tstring\t42")

	sample := u.copyOf(recorded + "findings/expired-base.json")
	u.change("repair", sample)
	u.run(0, "check", sample)
}

func TestAPlanSaysThatOnlyTheClockMakesAWriteStale(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Parse(fmt.Sprint("wal ", time.Now().UnixMilli()-sim.Start, ",A,0 SET k v\nout A,0 A:0 SET k v")))
	u.run(0, "repair", dump, "--fix=stale-write", farAhead, "--dry-run").says("1 pending write is stale only at the time being checked")
	u.run(0, "repair", u.dump(sim.Parse("wal 0,A,0 SET k v\nout A,0 A:0 SET k v")), "--fix=stale-write", farAhead, "--dry-run").says("never be sent").omits("only at the time being checked")
}
