package sim

import (
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/replay"
)

// A Hazard is the smallest cache with a finding, and a cache that just misses it. The clock is At.
type Hazard struct {
	Name string
	// Finding is the id and the severity, with a question mark if it is not certain.
	Finding       string
	Has, NearMiss *idbdump.Database
}

// edited is a hazard whose near miss has some text replaced.
func edited(name, finding, rows string, oldAndNew ...string) Hazard {
	lines := strings.NewReplacer("; ", "\n")
	return Hazard{name, finding, Parse(lines.Replace(rows)), Parse(lines.Replace(strings.NewReplacer(oldAndNew...).Replace(rows)))}
}

func withLog(values ...idbdump.Value) *idbdump.Database {
	rows := make([]idbdump.Row, len(values))
	for i, value := range values {
		rows[i] = idbdump.Row{Key: number(i), Value: value}
	}
	return Empty().With(replay.WAL, rows)
}

func manySets(rows, keys int) *idbdump.Database {
	values := make([]idbdump.Value, rows)
	for i := range values {
		values[i] = Frame("SET", fmt.Sprint("k", i%keys), "v")
	}
	return withLog(values...)
}

func queued(frameSize int) *idbdump.Database {
	overhead := len(Envelope("A", 0, "SET", "k", strings.Repeat("x", frameSize)).Data) - frameSize
	return Empty().With(replay.Outbox, []idbdump.Row{{Key: OutboxKey("A", 0), Value: Envelope("A", 0, "SET", "k", strings.Repeat("x", frameSize-overhead))}})
}

// Hazards returns at least one case of each finding that a browser's rows alone can show.
func Hazards() []Hazard {
	text := func(value string) idbdump.Value {
		return idbdump.Value{Kind: idbdump.Text, Data: replay.Encode("SET", "k", value)}
	}
	newer := Empty()
	newer.Version++
	without := func(store string, version uint64) *idbdump.Database {
		db := Parse("wal 0,A,0 SET k v")
		db.Version = version
		db.Stores = slices.DeleteFunc(db.Stores, func(s idbdump.Store) bool { return s.Name == store })
		return db
	}
	return []Hazard{
		{"no outbox", "store-missing error", without(replay.Outbox, 3), without(replay.Outbox, 1)},
		{"no log", "store-missing warning", without(replay.WAL, 2), without(replay.Meta, 2)},
		{"no meta", "store-missing info", without(replay.Meta, 3), Empty()},
		edited("split over tags", "outbox-id-order error", "out A,2 A:2 SET a 1; out B,0 A:0 SET b 1; out B,1 C:9 SET c 1", "A,2", "C,2"),
		edited("reversed by a reload", "outbox-id-order error", "out 0 A:1 SET a 1; out 1 A:0 SET b 1", "A:1", "B:1"),
		edited("lower epoch last", "outbox-id-order error", "out 0 A:4294967296 SET a 1; out 1 A:7 SET b 1", "A:7", "A:4294967297"),
		edited("bare frames reversed", "outbox-id-order error", "wal 0 SET k 1; wal 1 SET k 2; out 1 - SET k 2; out 2 - SET k 1", "out 2", "out 0"),
		edited("one wire id twice", "outbox-id-clash error", "out 0 A:0 SET a 1; out 1 A:0 SET b 1", "SET b", "SET a"),
		edited("an earlier load's write", "outbox-older-epoch info?", "meta client_id A; meta epoch 2; out 0 A:0 SET a 1", "epoch 2", "epoch 1"),
		edited("two tabs' SETs", "outbox-tab-order error", "wal 0,B,0 SET k old; wal 5,A,0 SET k new; out A,0 A:0 SET k new; out B,0 B:0 SET k old", "wal 0,B", "wal 9,B"),
		edited("a DEL and a counter", "outbox-tab-order error", "wal 0,B,0 DEL k; wal 5,A,0 INCRBY k 2; out A,0 A:0 INCRBY k 2; out B,0 B:0 DEL k", "DEL k", "INCRBY k 3"),
		edited("one field merged twice", "outbox-tab-order error",
			`wal 0,C,0 JMERGE k {"a":1}; wal 5,A,0 JMERGE k {"a":2}; out A,0 A:0 JMERGE k {"a":2}; out C,0 C:0 JMERGE k {"a":1}`, `"a":2`, `"b":2`),
		edited("two tabs, compacted", "outbox-tab-order warning?", "wal 9,C,0 SET k new; out A,0 A:0 SET k new; out B,0 B:0 SET k old", "C,0 SET k new", "C,0 SET k old"),
		edited("a SET that was made twice", "outbox-tab-order error",
			"wal 0,B,0 SET k open; wal 50,A,0 SET k shut; out A,0 A:0 SET k shut; out B,2 B:2 SET k open", "out A,0", "wal 90,B,1 DEL k; wal 90,B,2 SET k open; out A,0"),
		edited("a third write, compacted", "outbox-tab-order error",
			"wal 0,C,0 SET k old; wal 5,B,0 SET k new; out A,0 A:0 SET k first; out B,0 B:0 SET k new; out C,0 C:0 SET k old", "wal 0,C", "wal 9,C"),
		edited("the older write compacted", "outbox-tab-order warning?", "wal 5,A,0 DEL k; out A,0 A:0 DEL k; out B,0 B:0 SET k old", "out A,0", "out C,0"),
		edited("a DEL that was made twice", "outbox-tab-order warning?",
			"wal 0,A,0 DEL k; wal 50,B,0 SET k old; wal 90,A,1 DEL k; out A,1 A:1 DEL k; out B,0 B:0 SET k old", "out A,1", "out C,1"),
		edited("a counter from the server", "pending-write-hidden warning?",
			"wal 0,A,0 SET k 5; wal 1,A,1 INCRBY k 1; wal 250,A,2 DEL k; wal 251,A,3 SET k 9; out A,1 A:1 INCRBY k 1", "k 9", "k 6"),
		edited("an overflow", "wal-row-unusable warning", "wal 0 SET k 5000000000000000000; wal 1 INCRBY k 5000000000000000000", "INCRBY k 5", "INCRBY k 1"),
		edited("EX under an odd key", "relative-ttl warning", "wal A,1 SET k 1 EX 60", " EX 60", ""),
		edited("under both key shapes", "outbox-duplicate warning", "out 0 A:0 INCRBY k 1; out A,0 A:0 INCRBY k 1", "A,0 A:0", "A,0 A:1"),
		edited("no twin", "outbox-without-wal info?", "wal 0,A,0 SET k 2; out A,0 A:0 SET k 1", "k 2", "k 1"),
		edited("a hole", "outbox-without-wal info?", "wal 0 SET k 1; wal 2 SET k 2", "wal 2", "wal 1"),
		edited("mixed key shapes", "legacy-rows info?", "wal 0 SET k 1; wal 0,A,0 SET k 2", "0,A,0", "1"),
		edited("a counter on an expired base", "expired-base error", "wal 0,A,0 SET k 40 PXAT @60; wal 59,A,1 INCRBY k 2", "wal 59", "wal 60"),
		edited("a merge on an expired base", "expired-base error",
			`wal 0,A,0 JSET k $ {"a":1}; wal 0,A,1 PEXPIREAT k @60; wal 9,B,0 JMERGE k {"b":1}; wal 70,B,1 JSET k $.c 1`, "JSET k $.c 1", "DEL k"),
		edited("a base that will expire", "expiring-base info", "wal 0,A,0 SET k 40 PXAT @9000000; wal 5,A,1 INCRBY k 2", " PXAT @9000000", ""),
		edited("a write that missed a snapshot", "snapshot-over-write warning?",
			"wal 0,B,900 SET k new; wal 3,A,0 SET k old; wal 3,A,1 SET other 1", "wal 0,B", "wal 4,B"),
		edited("a first write that missed one", "snapshot-over-write warning?",
			"wal 0,B,0 INCRBY k 1; wal 3,A,0 SET k 5; wal 3,A,1 HSET h f v", "wal 3,A,1 HSET", "wal 3,A,1 DEL h; wal 3,A,2 HSET"),
		edited("two snapshots", "doubled-list error", "wal 0,A,0 RPUSH k x y; wal 0,B,1 RPUSH k x y z", "wal 0,B,1", "wal 0,B,0 DEL k; wal 0,B,1"),
		edited("two that differ", "doubled-list error", "wal 0,A,0 RPUSH k x y; wal 0,B,0 RPUSH k z", "k z", "other z"),
		edited("a fast clock", "clock-ahead warning", "wal 0,A,0 SET k 1; wal 3700000,B,0 SET k 2; wal 3700000,B,1 INCRBY k 1", "3700000", "3601000"),
		edited("EX in the log", "relative-ttl warning", "wal 0 SET k 1 EX 60; wal 1 INCRBY k 1", "INCRBY k 1", "SET k 2"),
		edited("PX in the log", "relative-ttl warning", "wal 0,A,0 SET k 1 PX 60", "PX 60", "PXAT @9000000"),
		edited("the server's value on top", "pending-write-hidden warning?",
			"wal 0,A,0 SET k mine; wal 250,A,1 DEL k; wal 250,A,2 SET k theirs; out A,0 A:0 SET k mine", "theirs", "mine"),
		edited("EX 0", "frame-refused error", "out A,0 A:0 SET k v EX 0", "EX 0", "EX 1"),
		edited("an empty key", "frame-refused error", `out A,0 A:0 SET "" v`, `"" v`, `k ""`),
		edited("broken JSON", "frame-refused error", "out A,0 A:0 JMERGE k {", "{", "{}"),
		edited("a skipped row", "wal-row-unusable warning", `wal 0 SET "" v`, `""`, "k"),
		edited("a refused row", "wal-row-unusable warning", "wal 0 SET k v; wal 1 INCRBY k 1", "k v", "k 7"),
		edited("an unknown command", "wal-row-unusable warning?", "wal 0 LPUSH k v", "LPUSH", "RPUSH"),
		edited("an old write", "stale-write info", "wal -700000000,A,0 SET k v; out A,0 A:0 SET k v", "-700000000", "-500000000"),
		edited("a lapsed write", "stale-write info", "wal 0,A,0 SET k v PXAT @60000; out A,0 A:0 SET k v EX 60", "@60000", "@6000000"),
		edited("a message", "queued-pubsub warning", "out A,0 - PUBLISH news hello", "PUBLISH news hello", "SUBSCRIBE news"),
		edited("an old SDK's queue", "reload-drops-writes info?", "out 0 A:0 SET a 1; out 1 A:1 SET b 1", "out 0", "out A,0", "out 1", "out A,1"),
		{"a frame over 8 MiB", "frame-too-large error", queued(replay.MaxFrame + 1), queued(replay.MaxFrame)},
		{"too many keys", "compacts-every-load warning", manySets(1001, 1001), manySets(1001, 1000)},
		{"a long log", "wal-over-threshold info?", manySets(1001, 10), manySets(1000, 10)},
		{"garbled bytes", "mangled-text warning?", withLog(text("a\uFFFD")), withLog(Frame("SET", "k", "a\uFFFD"))},
		{"views on memory", "wide-rows warning", Wide(2, 1_300_000), Wide(2, 100)},
		{"a missing blob", "row-unreadable error", withLog(idbdump.Value{Kind: idbdump.Unreadable, Data: "gone"}), withLog(text("v"))},
		{"a newer schema", "newer-schema warning", newer, Empty()},
	}
}
