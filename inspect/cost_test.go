package inspect_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// checkLinear fails if work on a cache of eight times the size allocates far more than eight times the bytes.
func checkLinear(t *testing.T, cache func(size int) *idbdump.Database, work func(*replay.Cache)) {
	t.Helper()
	allocated := func(size int) float64 {
		c := replay.Load(cache(size), sim.At)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work(c)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if ratio := allocated(1600) / allocated(200); ratio > 16 {
		t.Errorf("eight times the rows allocate %.0f times the bytes", ratio)
	}
}

func TestEveryShapeIsCheckedAndRepairedInLinearTime(t *testing.T) {
	for _, shape := range sim.Shapes {
		if !replay.IsCache(shape.Make(100).DB) {
			continue
		}
		t.Run(shape.Name, func(t *testing.T) {
			checkLinear(t, func(size int) *idbdump.Database { return shape.Make(size).DB }, func(c *replay.Cache) {
				for _, finding := range inspect.Check(c, inspect.Options{Server: replay.State{}}) {
					inspect.ProposeRepair(c, finding, inspect.RepairOptions{})
				}
			})
		})
	}
}

func TestManyTabsOnOneKeyAreCheckedInLinearTime(t *testing.T) {
	commands := map[string]func(i int) []string{
		"SET":             func(int) []string { return []string{"SET", "k", "same"} },
		"JSET":            func(i int) []string { return []string{"JSET", "k", fmt.Sprint("$.items.f", i), "1"} },
		"JSET of a field": func(int) []string { return []string{"JSET", "k", "$.f", "1"} },
		"JMERGE":          func(i int) []string { return []string{"JMERGE", "k", fmt.Sprintf(`{"f%d":1}`, i)} },
		"HSET":            func(i int) []string { return []string{"HSET", "k", fmt.Sprint(i), "v"} },
		"RPUSH":           func(int) []string { return []string{"RPUSH", "k", "same"} },
		"INCRBY after a SET": func(i int) []string {
			return []string{map[bool]string{true: "SET", false: "INCRBY"}[i == 0], "k", "1"}
		},
		"JMERGE that makes objects": func(i int) []string {
			if i%2 == 0 {
				return []string{"JSET", "k", fmt.Sprint("$.f", i), "1"}
			}
			return []string{"JMERGE", "k", fmt.Sprintf(`{"f%d":{"a":1}}`, i-1)}
		},
		"sums near overflow": func(i int) []string {
			if i == 0 {
				return []string{"SET", "k", "0"}
			}
			return []string{"INCRBY", "k", fmt.Sprint(int64(1-i%2*2) << 62)}
		},
		"DEL of many keys": func(i int) []string {
			command := []string{"DEL", "k"}
			for n := 0; i%100 == 0 && n < 100; n++ {
				command = append(command, fmt.Sprint(n))
			}
			return command
		},
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			cache := func(size int) *idbdump.Database {
				outbox := make([]idbdump.Row, size)
				for i := range outbox {
					tab := fmt.Sprintf("tab%05d", i/2)
					outbox[i] = idbdump.Row{Key: sim.OutboxKey(tab, i%2), Value: sim.Envelope(tab, i%2, command(i)...)}
				}
				// The device's own value is one that no order gives, so that every tab has to be tried.
				log := []idbdump.Row{{Key: sim.WALKey(sim.Start, "other", 0), Value: sim.Frame(command(size + 1)...)}}
				return sim.Empty().With(replay.Outbox, outbox).With(replay.WAL, log)
			}
			checkLinear(t, cache, func(c *replay.Cache) { inspect.Check(c, inspect.Options{}) })
		})
	}
}

func TestOrdersThatWereNotTriedAreReported(t *testing.T) {
	for tabs, wantsFinding := range map[int]bool{50: false, 150: true} {
		var rows []string
		for i := range tabs {
			rows = append(rows,
				fmt.Sprintf("out T%03d,0 T%03d:0 JSET k $.f%d 1", i, i, i),
				fmt.Sprintf(`out T%03d,1 T%03d:1 JMERGE k {"f%d":{"a":1}}`, i, i, i))
		}
		findings := inspect.Check(replay.Load(sim.Parse(strings.Join(rows, "\n")), sim.At), inspect.Options{})
		isReported := slices.ContainsFunc(findings, func(f inspect.Finding) bool {
			return f.ID == "outbox-tab-order" && !f.Certain && strings.Contains(f.Message, "too many tabs")
		})
		if isReported != wantsFinding {
			t.Errorf("%d tabs: got %v", tabs, findings)
		}
	}
}
