package sim

import (
	"strings"

	"recached/idbdump"
)

// A writtenHazard is a Hazard whose rows are written in the notation of Parse.
type writtenHazard struct {
	name, finding string
	// rows are separated by line breaks, or by "; ".
	rows string
	// nearMiss holds pairs of an old and a new text. Replacing those in the rows gives the near miss.
	nearMiss []string
}

func (h writtenHazard) parse() Hazard {
	parse := func(rows string) *idbdump.Database { return Parse(strings.ReplaceAll(rows, "; ", "\n")) }
	return Hazard{
		Name:     h.name,
		Finding:  h.finding,
		Has:      parse(h.rows),
		NearMiss: parse(strings.NewReplacer(h.nearMiss...).Replace(h.rows)),
	}
}

var writtenHazards = []writtenHazard{
	{
		name:     "one client's writes under two tab ids",
		finding:  "outbox-id-order error",
		rows:     "out A,2 A:2 SET a 1; out B,0 A:0 SET b 1; out B,1 C:9 SET c 1",
		nearMiss: []string{"A,2", "C,2"},
	},
	{
		name:     "a reload reversed two writes",
		finding:  "outbox-id-order error",
		rows:     "out 0 A:1 SET a 1; out 1 A:0 SET b 1",
		nearMiss: []string{"A:1", "B:1"},
	},
	{
		name:     "a write of a lower epoch is queued last",
		finding:  "outbox-id-order error",
		rows:     "out 0 A:4294967296 SET a 1; out 1 A:7 SET b 1",
		nearMiss: []string{"A:7", "A:4294967297"},
	},
	{
		name:     "two writes with no wire id are reversed",
		finding:  "outbox-id-order error",
		rows:     "wal 0 SET k 1; wal 1 SET k 2; out 1 - SET k 2; out 2 - SET k 1",
		nearMiss: []string{"out 2", "out 0"},
	},
	{
		name:     "one wire id twice",
		finding:  "outbox-id-clash error",
		rows:     "out 0 A:0 SET a 1; out 1 A:0 SET b 1",
		nearMiss: []string{"SET b", "SET a"},
	},
	{
		name:     "a write of an earlier tab",
		finding:  "outbox-older-epoch info?",
		rows:     "meta client_id A; meta epoch 2; out 0 A:0 SET a 1",
		nearMiss: []string{"epoch 2", "epoch 1"},
	},
	{
		name:     "two tabs' SETs",
		finding:  "outbox-tab-order error",
		rows:     "wal 0,B,0 SET k old; wal 5,A,0 SET k new; out A,0 A:0 SET k new; out B,0 B:0 SET k old",
		nearMiss: []string{"wal 0,B", "wal 9,B"},
	},
	{
		name:     "a DEL and a counter",
		finding:  "outbox-tab-order error",
		rows:     "wal 0,B,0 DEL k; wal 5,A,0 INCRBY k 2; out A,0 A:0 INCRBY k 2; out B,0 B:0 DEL k",
		nearMiss: []string{"DEL k", "INCRBY k 3"},
	},
	{
		name:    "one field merged twice",
		finding: "outbox-tab-order error",
		rows: `
			wal 0,C,0 JMERGE k {"a":1}
			wal 5,A,0 JMERGE k {"a":2}
			out A,0 A:0 JMERGE k {"a":2}
			out C,0 C:0 JMERGE k {"a":1}`,
		nearMiss: []string{`"a":2`, `"b":2`},
	},
	{
		name:     "two tabs' SETs, after a compaction",
		finding:  "outbox-tab-order warning?",
		rows:     "wal 9,C,0 SET k new; out A,0 A:0 SET k new; out B,0 B:0 SET k old",
		nearMiss: []string{"C,0 SET k new", "C,0 SET k old"},
	},
	{
		name:     "a SET that was made twice",
		finding:  "outbox-tab-order error",
		rows:     "wal 0,B,0 SET k open; wal 50,A,0 SET k shut; out A,0 A:0 SET k shut; out B,2 B:2 SET k open",
		nearMiss: []string{"out A,0", "wal 90,B,1 DEL k; wal 90,B,2 SET k open; out A,0"},
	},
	{
		name:    "a third write whose log row was compacted",
		finding: "outbox-tab-order error",
		rows: `
			wal 0,C,0 SET k old
			wal 5,B,0 SET k new
			out A,0 A:0 SET k first
			out B,0 B:0 SET k new
			out C,0 C:0 SET k old`,
		nearMiss: []string{"wal 0,C", "wal 9,C"},
	},
	{
		name:     "the older write's log row was compacted",
		finding:  "outbox-tab-order warning?",
		rows:     "wal 5,A,0 DEL k; out A,0 A:0 DEL k; out B,0 B:0 SET k old",
		nearMiss: []string{"out A,0", "out C,0"},
	},
	{
		name:    "a DEL that was made twice",
		finding: "outbox-tab-order warning?",
		rows: `
			wal 0,A,0 DEL k
			wal 50,B,0 SET k old
			wal 90,A,1 DEL k
			out A,1 A:1 DEL k
			out B,0 B:0 SET k old`,
		nearMiss: []string{"out A,1", "out C,1"},
	},
	{
		name:    "a counter from the server",
		finding: "pending-write-hidden warning?",
		rows: `
			wal 0,A,0 SET k 5
			wal 1,A,1 INCRBY k 1
			wal 250,A,2 DEL k
			wal 251,A,3 SET k 9
			out A,1 A:1 INCRBY k 1`,
		nearMiss: []string{"k 9", "k 6"},
	},
	{
		name:     "an overflow",
		finding:  "wal-row-unusable warning",
		rows:     "wal 0 SET k 5000000000000000000; wal 1 INCRBY k 5000000000000000000",
		nearMiss: []string{"INCRBY k 5", "INCRBY k 1"},
	},
	{
		name:     "EX in a log row with a key of an unknown shape",
		finding:  "relative-ttl warning",
		rows:     "wal A,1 SET k 1 EX 60",
		nearMiss: []string{" EX 60", ""},
	},
	{
		name:     "one write under a number and under an array",
		finding:  "outbox-duplicate warning",
		rows:     "out 0 A:0 INCRBY k 1; out A,0 A:0 INCRBY k 1",
		nearMiss: []string{"A,0 A:0", "A,0 A:1"},
	},
	{
		name:     "a pending write with no log row",
		finding:  "outbox-without-wal info?",
		rows:     "wal 0,A,0 SET k 2; out A,0 A:0 SET k 1",
		nearMiss: []string{"k 2", "k 1"},
	},
	{
		name:     "a gap in the numbers of the log rows",
		finding:  "outbox-without-wal info?",
		rows:     "wal 0 SET k 1; wal 2 SET k 2",
		nearMiss: []string{"wal 2", "wal 1"},
	},
	{
		name:     "log rows under numbers and under arrays",
		finding:  "legacy-rows info?",
		rows:     "wal 0 SET k 1; wal 0,A,0 SET k 2",
		nearMiss: []string{"0,A,0", "1"},
	},
	{
		name:     "a counter was added to before it expired",
		finding:  "expired-base error",
		rows:     "wal 0,A,0 SET k 40 PXAT @60; wal 59,A,1 INCRBY k 2",
		nearMiss: []string{"wal 59", "wal 60"},
	},
	{
		name:    "a document was merged into before it expired",
		finding: "expired-base error",
		rows: `
			wal 0,A,0 JSET k $ {"a":1}
			wal 0,A,1 PEXPIREAT k @60
			wal 9,B,0 JMERGE k {"b":1}
			wal 70,B,1 JSET k $.c 1`,
		nearMiss: []string{"JSET k $.c 1", "DEL k"},
	},
	{
		name:     "a counter that will expire",
		finding:  "expiring-base info",
		rows:     "wal 0,A,0 SET k 40 PXAT @9000000; wal 5,A,1 INCRBY k 2",
		nearMiss: []string{" PXAT @9000000", ""},
	},
	{
		name:     "a write that missed a snapshot",
		finding:  "snapshot-over-write warning?",
		rows:     "wal 0,B,900 SET k new; wal 3,A,0 SET k old; wal 3,A,1 SET other 1",
		nearMiss: []string{"wal 0,B", "wal 4,B"},
	},
	{
		name:     "a tab's first write missed a snapshot",
		finding:  "snapshot-over-write warning?",
		rows:     "wal 0,B,0 INCRBY k 1; wal 3,A,0 SET k 5; wal 3,A,1 HSET h f v",
		nearMiss: []string{"wal 3,A,1 HSET", "wal 3,A,1 DEL h; wal 3,A,2 HSET"},
	},
	{
		name:     "two snapshots of one list",
		finding:  "doubled-list error",
		rows:     "wal 0,A,0 RPUSH k x y; wal 0,B,1 RPUSH k x y z",
		nearMiss: []string{"wal 0,B,1", "wal 0,B,0 DEL k; wal 0,B,1"},
	},
	{
		name:     "two snapshots of a list that differ",
		finding:  "doubled-list error",
		rows:     "wal 0,A,0 RPUSH k x y; wal 0,B,0 RPUSH k z",
		nearMiss: []string{"k z", "other z"},
	},
	{
		name:     "a fast clock",
		finding:  "clock-ahead warning",
		rows:     "wal 0,A,0 SET k 1; wal 3700000,B,0 SET k 2; wal 3700000,B,1 INCRBY k 1",
		nearMiss: []string{"3700000", "3601000"},
	},
	{
		name:     "EX in the log",
		finding:  "relative-ttl warning",
		rows:     "wal 0 SET k 1 EX 60; wal 1 INCRBY k 1",
		nearMiss: []string{"INCRBY k 1", "SET k 2"},
	},
	{
		name:     "PX in the log",
		finding:  "relative-ttl warning",
		rows:     "wal 0,A,0 SET k 1 PX 60",
		nearMiss: []string{"PX 60", "PXAT @9000000"},
	},
	{
		name:     "the server's value replaced a pending one",
		finding:  "pending-write-hidden warning?",
		rows:     "wal 0,A,0 SET k mine; wal 250,A,1 DEL k; wal 250,A,2 SET k theirs; out A,0 A:0 SET k mine",
		nearMiss: []string{"theirs", "mine"},
	},
	{
		name:     "the server put back the old value",
		finding:  "write-reverted warning?",
		rows:     "wal 0,A,0 SET k old; wal 100,A,1 SET k mine; wal 200,B,0 DEL k; wal 200,B,1 SET k old",
		nearMiss: []string{"B,1 SET k old", "B,1 SET k theirs"},
	},
	{
		name:    "the server never had the edit",
		finding: "write-reverted warning?",
		rows: `
			wal 0,A,0 INCRBY k 5
			wal 100,A,1 INCRBY k 1
			wal 200,B,0 DEL k
			wal 200,B,1 SET k 5
			wal 300,B,2 DEL k
			wal 300,B,3 SET k 5`,
		nearMiss: []string{"B,1 SET k 5", "B,1 SET k 6"},
	},
	{
		name:    "the edit of a document is not pending",
		finding: "write-reverted warning?",
		rows: `
			wal 0,A,0 DEL k
			wal 0,A,1 JSET k $ {"a":1}
			wal 100,A,2 JMERGE k {"b":2}
			wal 200,B,0 DEL k
			wal 200,B,1 JSET k $ {"a":1}
			out A,0 A:0 DEL other`,
		nearMiss: []string{"DEL other", `JMERGE k {"b":2}`},
	},
	{
		name:     "EX 0",
		finding:  "frame-refused error",
		rows:     "out A,0 A:0 SET k v EX 0",
		nearMiss: []string{"EX 0", "EX 1"},
	},
	{
		name:     "an empty key",
		finding:  "frame-refused error",
		rows:     `out A,0 A:0 SET "" v`,
		nearMiss: []string{`"" v`, `k ""`},
	},
	{
		name:     "broken JSON",
		finding:  "frame-refused error",
		rows:     "out A,0 A:0 JMERGE k {",
		nearMiss: []string{"{", "{}"},
	},
	{
		name:     "a skipped row",
		finding:  "wal-row-unusable warning",
		rows:     `wal 0 SET "" v`,
		nearMiss: []string{`""`, "k"},
	},
	{
		name:     "a refused row",
		finding:  "wal-row-unusable warning",
		rows:     "wal 0 SET k v; wal 1 INCRBY k 1",
		nearMiss: []string{"k v", "k 7"},
	},
	{
		name:     "an unknown command",
		finding:  "wal-row-unusable warning?",
		rows:     "wal 0 LPUSH k v",
		nearMiss: []string{"LPUSH", "RPUSH"},
	},
	{
		name:     "an old write",
		finding:  "stale-write info",
		rows:     "wal -700000000,A,0 SET k v; out A,0 A:0 SET k v",
		nearMiss: []string{"-700000000", "-500000000"},
	},
	{
		name:     "a write whose key has expired",
		finding:  "stale-write info",
		rows:     "wal 0,A,0 SET k v PXAT @60000; out A,0 A:0 SET k v EX 60",
		nearMiss: []string{"@60000", "@6000000"},
	},
	{
		name:     "a queued PUBLISH",
		finding:  "queued-pubsub warning",
		rows:     "out A,0 - PUBLISH news hello",
		nearMiss: []string{"PUBLISH news hello", "SUBSCRIBE news"},
	},
	{
		name:     "an old SDK's queue",
		finding:  "reload-drops-writes info?",
		rows:     "out 0 A:0 SET a 1; out 1 A:1 SET b 1",
		nearMiss: []string{"out 0", "out A,0", "out 1", "out A,1"},
	},
}
