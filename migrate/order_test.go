package migrate_test

import (
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// lastValue returns the value of the last write to k that is no copy, when the outbox is sent in an order.
func lastValue(c *replay.Cache, order []int) (value string) {
	for _, position := range order {
		if w := &c.Pending[position]; w.CopyOf < 0 && w.Keys[0] == "k" {
			value = w.Command[2]
		}
	}
	return value
}

func TestAMisleadingLogDoesNotMakeTheOlderEditWin(t *testing.T) {
	const setBack = "wal 0,B,0 SET k second; wal 1000,A,0 SET k first;"
	cases := []struct {
		name, cache string
		// outboxTells is set if the outbox shows the true order, so that sending by the log's order must get it right.
		outboxTells bool
	}{
		{"the clock was set back", setBack + "out B,0 A:0 SET k first; out B,1 B:1 SET k second", true},
		{"a row is still in the future", "wal 0,B,0 SET k second; wal 99000000,A,0 SET k first;" +
			"out C,0 A:0 SET k first; out C,1 B:1 SET k second", false},
		{"the server repeated a DEL", "wal 0,A,0 DEL j; wal 1,A,1 SET k first; wal 2,B,0 SET k second; wal 3,A,2 DEL j;" +
			"out A,0 A:0 DEL j; out A,1 A:1 SET k first; out B,0 B:0 SET k second", true},
		{"a rollback", "wal 0 SET k second; wal 0,A,0 SET k first;" +
			"out 0 A:0 SET k first; out 1 O:1 SET k second; out A,0 A:0 SET k first", true},
		{"a rollback with reversed copies", "wal 0 SET k second; wal 0,A,0 SET j x; wal 1,A,1 SET k first;" +
			"out 0 A:1 SET k first; out 1 A:0 SET j x; out 2 O:2 SET k second;" +
			"out A,0 A:0 SET j x; out A,1 A:1 SET k first", true},
		{"a rollback and another upgrade", "wal 0 SET k second; wal 0,A,0 SET k first;" +
			"out C,0 A:0 SET k first; out C,1 O:1 SET k second; out C,2 A:0 SET k first", true},
	}
	options := migrate.Options{At: sim.At, Now: sim.At}
	changes := map[string]func(*idbdump.Database) (*migrate.Plan, error){
		"repair": func(db *idbdump.Database) (*migrate.Plan, error) {
			return migrate.Repair(db, options, migrate.Choice{})
		},
		"migrate": func(db *idbdump.Database) (*migrate.Plan, error) { return migrate.Upgrade(db, options) },
	}
	for _, c := range cases {
		db := sim.Parse(strings.ReplaceAll(c.cache, ";", "\n"))
		before := replay.Load(db, sim.At)
		if got := lastValue(before, before.LogOrder()); c.outboxTells && got != "second" {
			t.Errorf("%s: the order of making ends with %q", c.name, got)
		}
		for name, change := range changes {
			plan, err := change(db)
			if err != nil {
				t.Fatalf("%s: %s: %v", c.name, name, err)
			}
			after := replay.Load(plan.After, sim.At)
			if got := after.Reconnect(replay.State{}).Server["k"].Text; got != "second" {
				t.Errorf("%s: after %s, the server ends with %q", c.name, name, got)
			}
		}
	}
}
