package inspect_test

import (
	"errors"
	"testing"
	"time"

	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func pastOf(t *testing.T, rows string, millis int64) *inspect.Past {
	t.Helper()
	past, err := inspect.Until(replay.Load(sim.Parse(rows), sim.At), time.UnixMilli(sim.Start+millis))
	if err != nil {
		t.Fatal(err)
	}
	return past
}

func TestThePastHasTheRowsUpToItsTimeAndTheirPendingWrites(t *testing.T) {
	const (
		early = "wal 0,A,0 SET k 1\nout A,0 A:0 SET k 1\nwal 10,B,0 INCRBY k 1\nout B,1 - PUBLISH news hello\n"
		late  = "wal 11,A,1 DEL k\nout A,1 A:1 DEL k\nwal 12,B,1 SET other 1"
	)
	past := pastOf(t, early+late, 10)
	if past.DB.Digest() != sim.Parse(early).Digest() {
		t.Errorf("it has the rows %v", past.DB.Stores)
	}
	if past.LaterRows != 2 || past.LaterWrites != 1 || past.UndatedWrites != 1 || past.Unknown != nil {
		t.Errorf("got %+v", past)
	}
}

func TestATimeBeforeTheLogReachesIsNotKnown(t *testing.T) {
	for name, test := range map[string]struct {
		rows string
		from int64
	}{
		"before the first row":    {rows: "wal 100,A,0 SET k 1", from: 100},
		"after rows with no time": {rows: "wal 7 SET k 0\nwal 100,A,0 SET k 1", from: 100},
		"before a snapshot":       {rows: "wal 10,B,9 SET k 1\nwal 100,A,0 HSET h a 1\nwal 100,A,1 SET k 1", from: 100},
	} {
		before, at := pastOf(t, test.rows, test.from-1), pastOf(t, test.rows, test.from)
		if before.Unknown == nil || at.Unknown != nil || at.LogFrom.UnixMilli() != sim.Start+test.from {
			t.Errorf("%s: got %+v and then %+v", name, before, at)
		}
	}
}

func TestALogWithoutTimesHasNoPast(t *testing.T) {
	_, err := inspect.Until(replay.Load(sim.Parse("wal 0 SET k 1"), sim.At), sim.At)
	if !errors.Is(err, inspect.ErrNoTimes) {
		t.Errorf("got %v", err)
	}
}
