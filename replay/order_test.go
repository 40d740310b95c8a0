package replay_test

import (
	"fmt"
	"testing"
)

func TestEachOrderSortsMoreThanTheLast(t *testing.T) {
	for _, c := range []struct{ name, rows, wire, client, log string }{{
		name: "a client keeps its places",
		rows: "out 0 A:2 DEL k; out 1 B:0 DEL k; out 2 - PUBLISH c m; out 3 A:1 DEL k",
		wire: "[3 1 2 0]", client: "[3 1 2 0]", log: "[3 1 2 0]",
	}, {
		name: "writes with no wire id follow their log rows",
		rows: "wal 0 DEL a; wal 1 DEL b; out 0 - DEL b; out 1 - DEL a",
		wire: "[0 1]", client: "[1 0]", log: "[1 0]",
	}, {
		name: "they stay if one has no log row",
		rows: "wal 0 DEL a; wal 1 DEL b; out 0 - DEL b; out 1 - DEL a; out 2 - DEL c",
		wire: "[0 1 2]", client: "[0 1 2]", log: "[0 1 2]",
	}, {
		name: "clients interleave, and a message follows the write before it",
		rows: `wal 0,B,0 SET k 1; wal 1,A,0 SET k 2; wal 2,B,1 SET k 3
			out A,0 A:0 SET k 2; out A,1 - PUBLISH c m; out B,0 B:0 SET k 1; out B,1 B:1 SET k 3`,
		wire: "[0 1 2 3]", client: "[0 1 2 3]", log: "[2 0 1 3]",
	}, {
		name: "a write whose row was compacted away comes first",
		rows: "wal 0,A,0 SET k 1; out A,0 A:0 SET k 1; out B,0 B:0 SET k 2",
		wire: "[0 1]", client: "[0 1]", log: "[1 0]",
	}} {
		cache := loadRows(c.rows)
		checkPrinted(t, c.name+": WireOrder", cache.WireOrder(), c.wire)
		checkPrinted(t, c.name+": ClientOrder", cache.ClientOrder(), c.client)
		checkPrinted(t, c.name+": LogOrder", cache.LogOrder(), c.log)
	}
}

func TestArrangeNeverReordersOneClientsWrites(t *testing.T) {
	cache := loadRows("out 0 A:0 DEL a; out 1 A:1 DEL b; out 2 B:0 DEL c; out 3 B:1 DEL d")
	checkPrinted(t, "no rule", cache.SendOrderKeeping(nil), "[0 1 2 3]")
	checkPrinted(t, "B's last write before A's last", cache.SendOrderKeeping([][]int{{3, 1}}), "[0 2 3 1]")
	for _, impossible := range [][][]int{{{1, 0}}, {{1, 2}, {3, 0}}} {
		if got := cache.SendOrderKeeping(impossible); got != nil {
			t.Errorf("%v: got %v", impossible, got)
		}
	}
}

func TestWritesWithOneWireIDAreCopiesOrClash(t *testing.T) {
	cache := loadRows(`out 0 A:0 SET k; out 1 A:0 SET k 1; out 2 B:0 SET k 1; out 3 A:0 SET k 2; out 4 A:0 SET k 1
		out 5 - DEL k; out 6 - DEL k`)
	var copyOf []int
	var clashes []int
	for i, write := range cache.Pending {
		copyOf = append(copyOf, write.CopyOf)
		if write.Clashes {
			clashes = append(clashes, i)
		}
	}
	checkPrinted(t, "copies", copyOf, "[-1 -1 -1 -1 1 -1 -1]")
	checkPrinted(t, "clashes", clashes, "[3]") // the first write is refused, so it leaves its wire id free
}

func TestResultRunsWritesOnTheLocalValue(t *testing.T) {
	cache := loadRows("wal 0 SET k 10; out 0 A:0 INCRBY k 1; out 1 B:0 SET k 5; out 2 C:0 DEL k; out 3 D:0 SADD k m")
	for want, writes := range map[string][]int{"11": {0, 3}, "5": {0, 1}, "6": {1, 0}, "1": {2, 0}} {
		checkPrinted(t, fmt.Sprint(writes), cache.Result("k", writes).Text, want)
	}
	checkPrinted(t, "deleted", cache.Result("k", []int{0, 2}), "<nil>")
	checkPrinted(t, "the cache itself", cache.Lookup("k").Text, "10")
}
