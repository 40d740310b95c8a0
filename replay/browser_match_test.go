package replay_test

import (
	"fmt"
	"testing"

	"recached/internal/testtools/sim"
	"recached/replay"
)

// describeLogRows gives the position of each pending write's log row, with ? if it is unsure, or - for none.
func describeLogRows(c *replay.Cache) (rows []string) {
	for _, write := range c.Pending {
		switch {
		case write.Twin < 0:
			rows = append(rows, "-")
		case write.TwinUnsure:
			rows = append(rows, fmt.Sprint(write.Twin, "?"))
		default:
			rows = append(rows, fmt.Sprint(write.Twin))
		}
	}
	return rows
}

func TestEachPendingWriteGetsItsLogRow(t *testing.T) {
	for _, c := range []struct{ name, log, outbox, want string }{{
		name:   "the row is in the tab of the write's client, whichever tab holds the write",
		log:    "wal 0,A,0 SET k v; wal 100,B,0 SET k v",
		outbox: "out B,0 A:0 SET k v",
		want:   "[0]",
	}, {
		name:   "another tab's row does not count",
		log:    "wal 0,B,0 SET k v",
		outbox: "out A,0 A:0 SET k v; out B,0 B:0 SET other v",
		want:   "[- -]",
	}, {
		name:   "a time to live is logged as an expiry time",
		log:    "wal 0,A,0 SET k v PXAT @5000",
		outbox: "out A,0 A:0 SET k v EX 5",
		want:   "[0]",
	}, {
		name:   "of equal commands, the newest are still pending",
		log:    "wal 0,A,0 INCRBY k 1; wal 1,A,1 INCRBY k 1; wal 2,A,2 INCRBY k 1",
		outbox: "out A,0 A:2 INCRBY k 1; out A,1 A:1 INCRBY k 1",
		want:   "[2 1]",
	}, {
		name:   "a compaction removed the older row",
		log:    "wal 2,A,2 INCRBY k 1",
		outbox: "out A,0 A:1 INCRBY k 1; out A,1 A:2 INCRBY k 1",
		want:   "[- 0]",
	}, {
		name:   "a copy has the row of its original",
		log:    "wal 0,A,0 INCRBY k 1; wal 1,A,1 INCRBY k 1",
		outbox: "out A,0 A:1 INCRBY k 1; out B,0 A:1 INCRBY k 1",
		want:   "[1 1]",
	}, {
		name:   "an old SDK's rows name no tab, and a message has no row",
		log:    "wal 0 SET a 1; wal 1 SET b 1",
		outbox: "out 0 - SET b 1; out 1 - PUBLISH news hello; out 2 A:0 SET a 1",
		want:   "[1 - 0]",
	}, {
		name:   "a row that this tool moved counts, but a snapshot's does not",
		log:    "wal 0,!migrated,0 SET a 1; wal 0,!snapshot,0 SET b 1",
		outbox: "out A,0 A:0 SET a 1; out A,1 A:1 SET b 1",
		want:   "[0 -]",
	}, {
		name:   "the server may have sent the same value later",
		log:    "wal 0,A,0 SET k v; wal 300,A,1 DEL k; wal 300,A,2 SET k v",
		outbox: "out A,0 A:0 SET k v",
		want:   "[0?]",
	}, {
		name:   "a local delete and write only look like the server's",
		log:    "wal 0,A,0 DEL k; wal 0,A,1 SET k v",
		outbox: "out A,0 A:0 DEL k; out A,1 A:1 SET k v",
		want:   "[0 1]",
	}, {
		name:   "either deletion may be the server's",
		log:    "wal 0,A,0 DEL k; wal 300,A,1 DEL k",
		outbox: "out A,0 A:0 DEL k",
		want:   "[1?]",
	}, {
		name:   "after a compaction, the only deletion may be the server's",
		log:    "wal 300,A,7 DEL k",
		outbox: "out A,0 A:0 DEL k",
		want:   "[0?]",
	}, {
		name:   "an earlier write's row shows that the compaction came before",
		log:    "wal 0,A,6 SET a 1; wal 300,A,7 DEL k",
		outbox: "out A,0 A:0 SET a 1; out A,1 A:1 DEL k",
		want:   "[0 1]",
	}, {
		name:   "a later write's row was compacted away, so this one's was too",
		log:    "wal 300,A,7 DEL k",
		outbox: "out A,0 A:0 DEL k; out A,1 A:1 SET a 1",
		want:   "[- -]",
	}, {
		name:   "a row that comes after a later write's is suspect",
		log:    "wal 0,A,0 SET b 1; wal 300,A,1 SET a 1",
		outbox: "out A,0 A:0 SET a 1; out A,1 A:1 SET b 1",
		want:   "[1? 0]",
	}} {
		checkPrinted(t, c.name, describeLogRows(loadRows(c.log+";"+c.outbox)), c.want)
	}
}

// The simulation knows when each write was made, so it can judge the matches that claim to be sure.
func TestASureLogRowHasTheTimeOfItsWrite(t *testing.T) {
	sureMatches := 0
	for seed := range uint64(200) {
		world := sim.NewWorld(seed)
		tabs := []*sim.Tab{world.Load(), world.Load()}
		madeAt := map[string]int64{}
		for range 40 {
			world.Now += 100
			tab := tabs[world.IntN(len(tabs))]
			switch world.IntN(10) {
			case 0:
				tab.Sync(world.IntN(tab.Queued() + 1))
			case 1:
				tab.Receive("SET", "note:0", "wording 0")
			case 2:
				tab.Receive("DEL", "note:0")
			default:
				tab.WriteSomething()
				madeAt[world.Made[len(world.Made)-1]] = world.Now
			}
		}
		cache := world.Cache()
		for _, write := range cache.Pending {
			if write.Twin < 0 {
				t.Fatalf("seed %d: %q has no log row", seed, write.Command)
			}
			if write.TwinUnsure {
				continue
			}
			sureMatches++
			if got := int64(cache.Log[write.Twin].Time); got != madeAt[write.Frame] {
				t.Errorf("seed %d: %q was made at %d, but its row at %d", seed, write.Command, madeAt[write.Frame], got)
			}
		}
	}
	if sureMatches < 1000 {
		t.Errorf("only %d matches were sure", sureMatches)
	}
}
