package replay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"recached/replay"
)

// commandFamilies holds commands on the key k whose order matters in many ways.
var commandFamilies = [][]string{
	{"SET k 1", "SET k 007", "SET k x", "DEL other k", "SET k 2 PXAT @5", "PEXPIREAT k @5", "PEXPIREAT k @9999999"},
	{"INCRBY k 1", "INCRBY k -1", "INCRBY k 0", "INCRBY k 2"},
	{"INCRBY k 1", "INCRBY k 9223372036854775807", "INCRBY k -9223372036854775807"},
	{"RPUSH k a", "RPUSH k a a", "RPUSH k b", "RPUSH k a b"},
	{"HSET k a 1", "HSET k a 2", "HSET k b 1 a 1", "HSET k c 1"},
	{"SADD k a", "SADD k b a", "ZADD k 1 a", "ZADD k 2 a 1.0 b"},
	{
		"JSET k $ {}", `JSET k $ {"a":[1,{}]}`, "JSET k $ [null]", "JSET k $ null", "JSET k $.a 1", "JSET k $.a null",
		"JSET k $.a {}", "JSET k $.a []", "JSET k $.a [null,2]", "JSET k $.a.b 1", "JSET k $.a.c 2", "JSET k $.a.b.c 1",
		"JSET k $.a[0] 3", "JSET k $.a[0].b 1", "JSET k $.a[1].b[0] 1", "JSET k $[0].a 1", "JSET k $.b 1.10",
	},
	{
		"JMERGE k null", "JMERGE k {}", "JMERGE k 1", `JMERGE k {"a":1}`, `JMERGE k {"a":null}`, `JMERGE k {"a":{}}`,
		`JMERGE k {"a":{"b":1}}`, `JMERGE k {"a":{"b":null}}`, `JMERGE k {"a":[1],"":2}`, `JMERGE k {"a":{"b":{"d":1}}}`,
		"JSET k $.a.c 2", "JSET k $.a.b.c 1", "JSET k $.a[0] 3", "JSET k $.a 1",
	},
}

// randomWritesToOneKey returns the rows of a cache in which a few clients have pending writes to k.
func randomWritesToOneKey(random *rand.Rand) string {
	var choices []string
	for range 1 + random.IntN(3) {
		choices = append(choices, commandFamilies[random.IntN(len(commandFamilies))]...)
	}
	var rows, commands []string
	for i := range 2 + random.IntN(8) {
		commands = append(commands, choices[random.IntN(len(choices))])
		rows = append(rows, fmt.Sprintf("out %d %c:%d %s", i, 'A'+random.IntN(5), i, commands[i]))
	}
	// The device has run some of the same commands in another order, so that a reordering often gives its value.
	for i, chosen := range random.Perm(len(commands))[random.IntN(len(commands)+1):] {
		rows = append(rows, fmt.Sprintf("wal %d %s", i, commands[chosen]))
	}
	return strings.Join(rows, "\n")
}

func TestTryingAClientLastAgreesWithRunningEveryWrite(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[replay.Trial]int{}
	for range 4000 {
		rows := randomWritesToOneKey(random)
		cache := loadRows(rows)
		writes := cache.WireOrder()
		asSent := cache.Result("k", writes)
		reordering := cache.Reorder("k", writes)
		for _, client := range []string{"A", "B", "C", "D", "E"} {
			order := reordering.WithClientLast(client)
			result := cache.Result("k", order)
			if !cache.KeyResult("k", order).Equal(result) {
				t.Fatalf("KeyResult differs from Result for the order %v of\n%s", order, rows)
			}
			want := replay.Trial{ChangesResult: !result.Same(asSent), GivesLocalValue: result.Same(cache.Lookup("k"))}
			if got := reordering.TryClientLast(client); got != want {
				t.Fatalf("with %s last: got %v, want %v, for\n%s", client, got, want, rows)
			}
			outcomes[want]++
		}
	}
	if len(outcomes) != 4 {
		t.Errorf("only these outcomes occurred: %v", outcomes)
	}
}

func TestWithClientLastKeepsBothOrders(t *testing.T) {
	cache := loadRows("out 0 A:0 DEL k; out 1 B:0 DEL k; out 2 A:1 DEL k; out 3 C:0 DEL k")
	if got := cache.Reorder("k", cache.WireOrder()).WithClientLast("A"); !slices.Equal(got, []int{1, 3, 0, 2}) {
		t.Errorf("got %v", got)
	}
}
