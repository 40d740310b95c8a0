package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// checkRows compares an object store with rows written as "KEY VALUE", with a space for each CRLF of the value.
func checkRows(t *testing.T, db *idbdump.Database, store string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range db.Rows(store) {
		got = append(got, fmt.Sprint(row.Key, " ", strings.TrimSpace(strings.ReplaceAll(row.Value.Data, "\r\n", " "))))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has the rows\n%q, want\n%q", store, got, want)
	}
}

func TestParseReadsEachKindOfRow(t *testing.T) {
	db := sim.Parse(`
		wal 500,A,0 SET k v PXAT @900
		wal 7 SET k ""
		out B,0 A:2 DEL k
		out 3 - PUBLISH c m
		meta epoch 2`)
	checkRows(t, db, replay.WAL,
		`7 *3 $3 SET $1 k $0`,
		`[1741942800500,"A",0] *5 $3 SET $1 k $1 v $4 PXAT $13 1741942800900`)
	checkRows(t, db, replay.Outbox,
		`3 *3 $7 PUBLISH $1 c $1 m`,
		`["B",0] *5 $5 DEDUP $1 A $10 4294967298 $3 DEL $1 k`)
	checkRows(t, db, replay.Meta, `"epoch" 2`)
}

func TestParsePanicsOnATypingMistake(t *testing.T) {
	for _, text := range []string{"log 0 SET k v", "wal O SET k v", "out A,0 A:x DEL k"} {
		t.Run(text, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			sim.Parse(text)
		})
	}
}

func TestANewTabTakesThePendingWritesOverAndKeepsTheirWireIDs(t *testing.T) {
	w := sim.NewWorld(1)
	first := w.Load()
	first.Session = "A"
	first.Write("DEL", "a")
	w.Wait(time.Second)
	first.Write("DEL", "b")
	first.Sync(1)
	second := w.Load()
	checkRows(t, w.DB(), replay.WAL,
		`[1741942800000,"A",0] *2 $3 DEL $1 a`,
		`[1741942801000,"A",1] *2 $3 DEL $1 b`)
	checkRows(t, w.DB(), replay.Outbox, `["`+second.Session+`",0] *5 $5 DEDUP $1 A $10 4294967297 $3 DEL $1 b`)
}

func TestLargeHasTheSizeThatItIsAskedFor(t *testing.T) {
	db := sim.Large(200, 7)
	keys := replay.Load(db, sim.At).State().Keys()
	if len(db.Rows(replay.WAL)) != 200 || len(db.Rows(replay.Outbox)) != 7 || len(keys) != 10 {
		t.Errorf("got %d log rows, %d pending writes and %d keys",
			len(db.Rows(replay.WAL)), len(db.Rows(replay.Outbox)), len(keys))
	}
}

func TestPlayDependsOnlyOnItsSeed(t *testing.T) {
	digest := sim.Play(5, true).DB().Digest()
	if sim.Play(5, true).DB().Digest() != digest || sim.Play(6, true).DB().Digest() == digest {
		t.Error("the same seed must give the same rows, and another seed other rows")
	}
}
