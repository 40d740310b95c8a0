package replay_test

import (
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// tooLarge is a value that makes a write exceed the server's limit.
var tooLarge = strings.Repeat("x", replay.MaxFrame)

func TestEachWriteGetsItsFate(t *testing.T) {
	for _, c := range []struct{ rows, want string }{
		{"out 0 A:5 SET k 1; out 1 B:0 SET k 2; out 2 A:4 SET k 3; out 3 A:6 SET k 4", "[runs runs skipped runs]"},
		{"out 0 A:5 SET k 1; out 1 A:5 SET k 1; out 2 A:5 SET k 2", "[runs skipped skipped]"},
		{"out 0 A:5 SET k v EX 0; out 1 A:4 SET k 3", "[refused runs]"},
		{"out 0 - INCRBY k 1; out 1 - INCRBY k 1; out 2 - PUBLISH c m", "[runs runs runs]"},
		{"out 0 A:1 LPUSH k v; out 1 A:0 SET k v", "[unknown skipped]"},
		{"out 0 A:0 ZADD k nan m; out 1 A:1 SET k v EX 9223372036854776", "[refused refused]"},
		{"out 0 A:0 JSET k $.. 1; out 1 A:1 JSET k $[0] 1; out 2 - DEDUP A -1 DEL k", "[refused runs refused]"},
		{"out 0 A:0 SET k " + tooLarge + "; out 1 B:0 SET k 1", "[blocks waits]"},
	} {
		checkPrinted(t, c.rows, loadRows(c.rows).Reconnect(nil).Fates, c.want)
	}
}

func TestADamagedWriteIsRefusedButAnUnreadableOneIsUnknown(t *testing.T) {
	db := parseRows("out 0 A:0 DEL k; out 1 A:1 DEL k; out 2 A:2 DEL k")
	rows := db.Rows(replay.Outbox)
	rows[0].Value.Data = strings.TrimSuffix(rows[0].Value.Data, "\r\n") + "xx" // only the log tolerates this
	rows[1].Value = idbdump.Value{Kind: idbdump.Unreadable, Data: "a bad checksum"}
	checkPrinted(t, "fates", replay.Load(db, sim.At).Reconnect(nil).Fates, "[refused unknown runs]")
}

func TestTheServersKeysDecideWhatRuns(t *testing.T) {
	cache := loadRows("out 0 A:5 INCRBY text 1; out 1 A:3 INCRBY count 2; out 2 A:2 SET count 0; out 3 A:4 DEL gone")
	untouched := replay.Value{Type: "json", Text: `{"b": 1.50}`}
	before := replay.State{
		"text": stringValue("words"), "count": stringValue("40"), "gone": stringValue("v"), "doc": untouched,
	}
	forecast := cache.Reconnect(before)
	checkPrinted(t, "fates", forecast.Fates, "[refused runs skipped runs]")
	want := replay.State{"text": stringValue("words"), "count": stringValue("42"), "doc": untouched}
	checkState(t, "the server afterwards", forecast.Server, want)
	checkPrinted(t, "the caller's copy", before["count"].Text, "40")
	if after := cache.Reconnect(nil).Server; after != nil {
		t.Errorf("an unknown server became %v", after)
	}
}

func TestAFailedJSETLeavesAKeyInTheCacheButNotOnTheServer(t *testing.T) {
	cache := loadRows("wal 0 JSET k $.a[0] 1; out 0 A:0 JSET k $.a[0] 1")
	checkState(t, "the cache", cache.State(), replay.State{"k": {Type: "json", Text: `{"a":null}`}})
	checkState(t, "the server", cache.Reconnect(replay.State{}).Server, nil)
}
