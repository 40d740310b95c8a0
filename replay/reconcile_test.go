package replay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"recached/replay"
)

func actions(r replay.Reconciliation) map[string]string {
	byKey := map[string]string{}
	for _, key := range r.Keys {
		byKey[key.Key] = key.Action
	}
	return byKey
}

func TestLiveQueriesReplaceTheKeysThatTheyCover(t *testing.T) {
	cache := loadRows(`wal 0 SET t:same 1; wal 1 SET t:stale old; wal 2 SET t:gone v; wal 3 SET outside v
		wal 4 SET t:edit new; out 0 A:0 SET t:edit new`)
	server := replay.State{
		"t:same": stringValue("1"), "t:stale": stringValue("new"), "t:new": stringValue("v"),
		"t:edit": stringValue("old"), "elsewhere": stringValue("v"),
	}
	for version, want := range map[string]string{
		"0.4":   "map[t:edit:unchanged t:gone:removed t:new:added t:same:unchanged t:stale:replaced]",
		"0.3.3": "map[t:edit:unchanged t:gone:removed t:new:added t:same:unchanged t:stale:replaced]",
		"0.3.2": "map[t:edit:unchanged t:gone:unchanged t:new:added t:same:unchanged t:stale:replaced]",
	} {
		result := cache.Reconcile(mustParseSDK(t, version), []string{"t:*"}, server)
		checkPrinted(t, "SDK "+version, actions(result), want)
		checkPrinted(t, "uncovered keys", result.Uncovered, "1")
		for _, key := range result.Keys {
			if key.Pending != (key.Key == "t:edit") {
				t.Errorf("SDK %s: got %+v", version, key)
			}
		}
	}
}

func TestOnlyAWriteThatStaysQueuedProtectsItsKey(t *testing.T) {
	cache := loadRows(`wal 0 SET a 1; wal 1 SET b 1; wal 2 SET c 1
		out 0 A:0 DEL a; out 1 A:1 SET b ` + tooLarge + "; out 2 A:2 DEL c")
	for version, want := range map[string]string{
		"0.5":   "map[a:removed b:protected c:protected]",
		"0.3.2": "map[a:unchanged b:unchanged c:unchanged]",
	} {
		result := cache.Reconcile(mustParseSDK(t, version), []string{"*"}, replay.State{})
		checkPrinted(t, "SDK "+version, actions(result), want)
		if !strings.Contains(strings.Join(result.Notes, "\n"), "too large") {
			t.Errorf("SDK %s: got the notes %q", version, result.Notes)
		}
	}
}

func TestAQueryOverTheServersLimitsChangesNothing(t *testing.T) {
	cache := loadRows("wal 0 SET key v")
	for _, c := range []struct {
		earlierQueries, serverKeys int
		isRefused                  bool
	}{{63, 0, false}, {64, 0, true}, {0, 10_000, false}, {0, 10_001, true}} {
		server := replay.State{}
		for i := range c.serverKeys {
			server[fmt.Sprint("k", i)] = stringValue("v")
		}
		patterns := append(slices.Repeat([]string{"other"}, c.earlierQueries), "k*")
		result := cache.Reconcile(mustParseSDK(t, "0.5"), patterns, server)
		isRemoved := actions(result)["key"] == "removed"
		if isRemoved == c.isRefused || (len(result.Notes) > 0) != c.isRefused {
			t.Errorf("%+v: the key is removed: %t, and the notes are %q", c, isRemoved, result.Notes)
		}
	}
}
