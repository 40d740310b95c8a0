package replay_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestRowsThatLookLikeTheServersAreMarked(t *testing.T) {
	for rows, want := range map[string]string{
		"wal 0,A,0 DEL k; wal 20,A,1 SET k v":                                  "[true true]",
		"wal 0,A,0 DEL k; wal 0,A,1 SADD k m; wal 0,A,2 PEXPIREAT k @99999999": "[true true true]",
		"wal 0,A,0 DEL k; wal 0,A,1 JSET k $ {}":                               "[true true]",
		"wal 0,A,0 DEL k; wal 0,A,1 JSET k $.a 1":                              "[false false]",
		"wal 0,A,0 DEL k; wal 21,A,1 SET k v":                                  "[false false]",
		"wal 0,A,0 DEL k; wal 0,B,0 SET k v":                                   "[false false]",
		"wal 0,A,0 DEL k; wal 0,A,1 SET other v":                               "[false false]",
		"wal 0,A,0 DEL k other; wal 0,A,1 SET k v":                             "[false false]",
		"wal 0 DEL k; wal 1 SET k v":                                           "[false false]",
	} {
		var marks []bool
		for _, record := range loadRows(rows).Log {
			marks = append(marks, record.Rebuild)
		}
		checkPrinted(t, rows, marks, want)
	}
}

func TestReplayGoesOnAfterRowsThatItCannotUse(t *testing.T) {
	db := parseRows("wal 0 SET a 1; wal 1 LPUSH l x; wal 2 SET a; wal 3 SADD a m; wal 4 DEL a; wal 5 DEL a; wal 6 SET b 2")
	db.Rows(replay.WAL)[4].Value = idbdump.Value{Kind: idbdump.Unreadable, Data: "a bad checksum"}
	db.Rows(replay.WAL)[5].Value = idbdump.Value{Kind: idbdump.JSON, Data: "{}"}
	cache := replay.Load(db, sim.At)

	var outcomes []replay.Outcome
	for _, record := range cache.Log {
		outcomes = append(outcomes, record.Outcome)
	}
	checkPrinted(t, "outcomes", outcomes, "[applied refused skipped refused unreadable refused applied]")
	checkPrinted(t, "applied, refused and skipped", cache.Counts, "{2 3 1}")
	checkState(t, "state", cache.State(), replay.State{"a": stringValue("1"), "b": stringValue("2")})
	unknown := strings.Join(cache.Unknown, "\n")
	if len(cache.Unknown) != 3 || !strings.Contains(unknown, "a bad checksum") || !strings.Contains(unknown, "LPUSH") {
		t.Errorf("the result is incomplete for these reasons:\n%s", unknown)
	}
}

func TestAKeysHistoryHasEachRowThatNamesItOnce(t *testing.T) {
	cache := loadRows("wal 0 SET a 1; wal 1 SET b 1; wal 2 DEL b a a; wal 3 INCRBY a 5; wal 4 SET a; wal 5 PEXPIREAT a 7")
	checkPrinted(t, "histories", maps.Collect(cache.Histories()), "map[a:[0 2 3 4 5] b:[1 2]]")
	checkPrinted(t, "an unused key", cache.History("c"), "[]")
	var trace []string
	for position, value := range cache.Trace("a") {
		trace = append(trace, fmt.Sprint(position, value()))
	}
	checkPrinted(t, "trace", strings.Join(trace, ", "),
		"0 &{string 1 [] 0}, 2 <nil>, 3 &{string 5 [] 0}, 4 &{string 5 [] 0}, 5 &{string 5 [] 7}")
}

func TestASnapshotHasTheLiveKeysInOrderOfTheirLastWrite(t *testing.T) {
	cache := loadRows(`wal 0 INCRBY n 1; wal 1 SADD s m; wal 2 PEXPIREAT s 9000000000000; wal 3 SET expired v PXAT 5
		wal 4 SET deleted v; wal 5 DEL deleted; wal 6 INCRBY n 1`)
	checkPrinted(t, "snapshot", decodeFrames(cache.Snapshot()), "[[SADD s m] [PEXPIREAT s 9000000000000] [SET n 2]]")
	checkPrinted(t, "live keys, expired keys and snapshot rows", fmt.Sprint(cache.Size()), "2 1 3")
}

func TestASnapshotKeepsTheRowsOfADocumentTooDeepToParse(t *testing.T) {
	deepPath := strings.Repeat(".a", 128)
	cache := loadRows("wal 0 DEL doc k; wal 1 SET k v; wal 2 JSET doc " + deepPath + " 1")
	want := "[[DEL doc k] [JSET doc " + deepPath + " 1] [SET k v]]"
	checkPrinted(t, "snapshot", decodeFrames(cache.Snapshot()), want)
}

func decodeFrames(frames []string) (commands [][]string) {
	for _, frame := range frames {
		commands = append(commands, replay.Decode(idbdump.Value{Data: frame}))
	}
	return commands
}

func BenchmarkLoad(b *testing.B) {
	db := sim.Large(100_000, 10_000)
	for b.Loop() {
		replay.Load(db, sim.At)
	}
}
