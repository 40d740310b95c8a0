package inspect_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestExplainSaysWhyAKeyHasItsValue(t *testing.T) {
	for _, c := range []struct{ rows, want string }{
		{"wal 0,A,0 SET other 1", "no log row names it"},
		{"out A,0 A:0 SET k 1", "The outbox has a pending write to this key"},
		{"wal 0,A,0 SET k 1", "it was last written by the SET in tab A at 2025-03-14T09:00:00Z"},
		{"wal 0 SET k 1\nwal 1 DEL k", "it was deleted by the DEL in row 1"},
		{"wal 0 SET k text\nwal 1 INCRBY k 1", "the SET in row 0. A later row is refused because"},
		{"wal 0,A,0 SET k 1 PXAT @60000", "it expired at 2025-03-14T09:01:00Z"},
		{"wal 0,A,0 SET k 40 PXAT @60000\nwal 5,A,1 INCRBY k 2", "it expired at 2025-03-14T09:01:00Z, and later rows"},
	} {
		h := inspect.Explain(replay.Load(sim.Parse(c.rows), sim.At), replay.Forecast{}, "k")
		if !strings.Contains(h.Reason, c.want) {
			t.Errorf("%q: got %q, want %q", c.rows, h.Reason, c.want)
		}
		if (h.ExpiredAt != nil) != strings.Contains(c.want, "expired") {
			t.Errorf("%q: ExpiredAt is %v", c.rows, h.ExpiredAt)
		}
	}
}

func TestAZeroForecastStandsForOneWithoutAServer(t *testing.T) {
	c := replay.Load(sim.Parse("out A,0 A:2 SET k 1\nout B,0 A:1 SET k 2"), sim.At)
	writes := inspect.Explain(c, replay.Forecast{}, "k").Pending
	if len(writes) != 2 || writes[0].Fate != replay.Runs || writes[1].Fate != replay.Duplicate {
		t.Errorf("the pending writes are %+v", writes)
	}
	counts := inspect.Forecast(c, replay.Forecast{}, c.SDK(), 0).Counts
	if counts[replay.Runs] != 1 || counts[replay.Duplicate] != 1 {
		t.Errorf("the counts are %v", counts)
	}
}

func TestAPendingWriteCountsForTheTabThatMadeIt(t *testing.T) {
	// Tab B has taken over the write of tab A.
	c := replay.Load(sim.Parse("wal 0,A,0 SET k 1\nwal 2000,A,1 SET k 2\nout B,0 A:1 SET k 2"), sim.At)
	tabs := inspect.Sessions(c)
	if len(tabs) != 2 {
		t.Fatalf("there are %d tabs", len(tabs))
	}
	a, b := tabs[0], tabs[1]
	if a.Name != "A" || a.Rows != 2 || a.Pending != 1 || a.Last.Sub(*a.First).Seconds() != 2 {
		t.Errorf("the first tab is %+v", a)
	}
	if b.Name != "B" || b.Rows != 0 || b.Pending != 0 || b.First != nil {
		t.Errorf("the second tab is %+v", b)
	}
}

func TestDiffStatesTakesANilState(t *testing.T) {
	d := inspect.DiffStates(nil, replay.State{"k": {Type: "string", Text: "1"}})
	if len(d.Added) != 1 || d.Added[0].Key != "k" {
		t.Errorf("got %+v", d)
	}
}

func TestATrailHasTheJSONOfAHistory(t *testing.T) {
	for seed := range uint64(20) {
		c := replay.Load(sim.Play(seed, true).DB(), sim.At)
		keys := append(inspect.KnownKeys(c), "never written")
		trails, err := json.Marshal(inspect.Trails(c, replay.Forecast{}, keys), json.Deterministic(true))
		if err != nil {
			t.Fatal(err)
		}
		histories, err := json.Marshal(inspect.ExplainEach(c, replay.Forecast{}, keys), json.Deterministic(true))
		if err != nil || string(trails) != string(histories) {
			t.Fatalf("seed %d: %v\n%s\n%s", seed, err, trails, histories)
		}
	}
}
