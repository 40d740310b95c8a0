package delivery_test

import (
	"fmt"
	"runtime"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
	"recached/replay/delivery"
	"recached/replay/server"
)

func TestEveryShapeIsJudgedInLinearTime(t *testing.T) {
	for _, shape := range sim.Shapes {
		if !replay.IsCache(shape.Make(100).DB) {
			continue
		}
		allocated := func(size int) float64 {
			db := shape.Make(size).DB
			// The server has had the older half of the writes.
			onServer := replay.Load(shape.Make(size/2).DB, sim.At).State()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			plan, err := delivery.Lost(db, sim.At, delivery.Options{})
			if err != nil {
				t.Fatal(err)
			}
			plan.Judge(server.Keys{State: onServer})
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if ratio := allocated(1600) / allocated(200); ratio > 16 {
			t.Errorf("%s: eight times the rows allocate %.0f times the bytes", shape.Name, ratio)
		}
	}
}

// Each of the server's values lacks all the writes so far. Going through those again for each would take many minutes.
func TestAKeyWhoseServerValuesLackVeryManyWritesIsHeld(t *testing.T) {
	const writes = 10_000
	var log []idbdump.Row
	db := sim.Empty()
	for i := range writes {
		command := []string{"JSET", "k", fmt.Sprint("$.field", i), "1"}
		for _, logged := range [][]string{{"DEL", "k"}, {"JSET", "k", "$", "{}"}, command} {
			log = append(log, idbdump.Row{Key: sim.WALKey(sim.Start, "A", len(log)), Value: sim.Frame(logged...)})
		}
		lost := idbdump.Row{Key: sim.OutboxKey("A", i), Value: sim.Envelope("A", i, command...)}
		db.Leftovers = append(db.Leftovers, idbdump.Remnant{Store: replay.Outbox, Row: lost})
	}
	plan, err := delivery.Lost(db.With(replay.WAL, log), sim.At, delivery.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan.Judge(server.Keys{State: replay.State{"k": {Type: "json", Text: "{}"}}})
	if held := plan.Count(delivery.Held); held != writes || len(plan.Planned()) > 0 {
		t.Errorf("%d writes are held and %d planned", held, len(plan.Planned()))
	}
}
