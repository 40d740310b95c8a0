package replay_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// cacheOfCommands returns a cache whose log has the commands, in which | separates the arguments.
func cacheOfCommands(commands []string) *replay.Cache {
	var rows []idbdump.Row
	for i, command := range commands {
		rows = append(rows, idbdump.Row{Key: sim.WALKey(1, "A", i), Value: sim.Frame(strings.Split(command, "|")...)})
	}
	return replay.Load(sim.Empty().With(replay.WAL, rows), sim.At)
}

// oneKeysLife has commands, each with what it changes.
var oneKeysLife = [][2]string{
	{"DEL|k", "no change"},
	{"SET|k|Launch is on Friday", "created: Launch is on Friday"},
	{"SET|k|Launch moves to Monday", "…is on Friday → …moves to Monday"},
	{"SET|k|Launch moves to Monday", "no change"},
	{"SET|k|Launch moves to Monday week", "…Monday → …Monday week"},
	{`SET|k|{"id":1,"done":false,"n":2}`, `replaced with {"id":1,"done":false,"n":2}`},
	{`SET|k|{"id":1,"done":true,"n":2}`, `…"done":false… → …"done":true…`},
	{"INCRBY|k|1", "no change"},
	{"SET|k|日本語日本語日本語日本語あ日本語日本語日本語", "replaced with 日本語日本語日本語日本語あ日本語日本語日本語"},
	{"SET|k|日本語日本語日本語日本語い日本語日本語日本語", "…本語日本語あ日本語日本語… → …本語日本語い日本語日本語…"},
	{"SET|k|5|PXAT|2000000000000", "replaced with 5; expires 2033-05-18 03:33:20 UTC"},
	{"INCRBY|k|2", "5 → 7"},
	{"SET|k|7", "no longer expires"},
	{`SET|k|a → b\n`, `7 → "a → b\\n"`},
	{"DEL|a|k|b", "deleted"},
	{"RPUSH|k|milk|eggs", "created: [milk, eggs]"},
	{"RPUSH|k|a, b", `added "a, b" (3 items)`},
	{"HSET|k|a|b", "no change"},
	{"LPOP|k", "unknown"},
	{"RPUSH|k|tea", "perhaps added tea (4 items)"},
	{"SET|k|", `perhaps replaced a list (4 items) with ""`},
	{"DEL|k", "deleted"},
	{"HSET|k|name|Ann|age|3", "created: {name: Ann, age: 3}"},
	{"HSET|k|name|Cy|name|Bob|age|3|city|Oslo", "name: Ann → Bob; added city: Oslo (3 fields)"},
	{"SADD|k|name", "no change"},
	{"PEXPIREAT|k|5000", "expired 1970-01-01 00:00:05 UTC"},
	{"PEXPIREAT|k|2000000000000", "no change"},
	{"ZADD|k|1|a|2.50|b", "created: {a: 1, b: 2.5}"},
	{"ZADD|k|3|a|2.5|b", "a: 1 → 3"},
	{"DEL|k", "deleted (2 members)"},
	{"SADD|k|a", "created: {a}"},
	{"SADD|k|a", "no change"},
	{"SADD|k|1|2|3|4|5|6|7|8|9|10|a|1", "added 1, 2, 3, 4, 5, 6, 7, 8 and 2 more (11 members)"},
	{"SET|k|old|PXAT|7000", "replaced a set (11 members) with old; expired 1970-01-01 00:00:07 UTC"},
	{`JSET|k|$|{"a":1,"l":[1,2]}`, `created: {"a":1,"l":[1,2]}`},
	{`JSET|k|$.b.c|"x"`, `added $.b: {"c":"x"}`},
	{"JSET|k|$.l[1]|5", "$.l[1]: 2 → 5"},
	{"JSET|k|$.l[2]|5", "no change"},
	{"JSET|k|$.z.y[3]|5", `added $.z: {"y":null}`},
	{"JSET|k|$.z.y.x|5", `$.z.y: null → {"x":5}`},
	{`JMERGE|k|{"a":null,"b":{"c":"y","d.e":1},"no":null}`, `removed $.a; $.b.c: "x" → "y"; added $.b["d.e"]: 1`},
	{`JSET|k|$|{"b":{"c":"y"},"l":[1,5,6],"z":{"y":{"x":5}}}`, `removed $.b["d.e"]; added $.l[2]: 6`},
	{"JMERGE|k|{", "no change"},
	{"JMERGE|k|null", "deleted"},
}

func TestAKeysStepsSayWhatEachRowChanged(t *testing.T) {
	var commands []string
	for _, row := range oneKeysLife {
		commands = append(commands, row[0])
	}
	count := 0
	for step := range cacheOfCommands(commands).KeySteps("k") {
		count++
		if got, want := step.Change(), oneKeysLife[step.Row][1]; got != want {
			t.Errorf("%s: got %s, want %s", commands[step.Row], got, want)
		}
	}
	if count != len(commands) {
		t.Errorf("got %d steps for %d rows", count, len(commands))
	}
}

func TestAStepReportsAChangeExactlyIfTheValueDiffers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var commands []string
	for len(commands) < 20_000 {
		// Neighbours suit each other's type, so most of a run of them is applied.
		start := random.IntN(len(oneKeysLife))
		for range 10 {
			row := oneKeysLife[(start+random.IntN(8))%len(oneKeysLife)]
			if row[1] != "unknown" {
				commands = append(commands, row[0])
			}
		}
	}
	cache := cacheOfCommands(commands)
	var before *replay.Value
	for step := range cache.KeySteps("k") {
		change, after := step.Change(), step.Value()
		if after != nil && cache.IsExpired(after.Deadline) {
			after = nil
		}
		isBornExpired := before == nil && strings.Contains(change, "; expired")
		if (change == "no change") != before.Equal(after) && !isBornExpired || !utf8.ValidString(change) {
			t.Fatalf("%s turned %v into %v, and is said to be %q", commands[step.Row], before, after, change)
		}
		before = after
	}
	if want := cache.Lookup("k"); !before.Equal(want) {
		t.Errorf("the steps end at %v, and a reload at %v", before, want)
	}
}
