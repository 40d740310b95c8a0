package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestFates(t *testing.T) {
	for rows, want := range map[string]string{
		"out 0 A:5 SET k 1; out 1 B:0 SET k 2; out 2 A:4 SET k 3; out 3 A:6 SET k 4":            "[runs runs skipped runs]",
		"out 0 A:5 SET k v EX 0; out 1 A:4 SET k 3":                                             "[refused runs]",
		"out 0 - INCRBY k 1; out 1 - INCRBY k 1; out 2 A:0 LPUSH k v":                           "[runs runs unknown]",
		"out 0 A:0 ZADD k nan m; out 1 A:1 SET k v EX 9223372036854776; out 2 A:2 JSET k $.. 1": "[refused refused refused]",
		"out 0 A:0 SET k " + strings.Repeat("x", replay.MaxFrame) + "; out 1 B:0 SET k 1":       "[blocks waits]",
	} {
		if got := fmt.Sprint(replay.Load(sim.Parse(strings.ReplaceAll(rows, "; ", "\n")), sim.At).Reconnect(nil).Fates); got != want {
			t.Errorf("%.80s: got %s, want %s", rows, got, want)
		}
	}
}

func TestAServersRefusedJSETLeavesNothing(t *testing.T) {
	c := replay.Load(sim.Parse("wal 0 JSET k $.a[0] 1\nout 0 A:0 JSET k $.a[0] 1"), sim.At)
	if local, server := c.State()["k"].Text, c.Reconnect(replay.State{}).Server; local != `{"a":null}` || len(server) > 0 {
		t.Errorf("got %s locally and %v on the server", local, server)
	}
}

func TestAQueuedWriteProtectsItsKey(t *testing.T) {
	c := replay.Load(sim.Parse("wal 0,A,0 SET a 1\nwal 0,A,1 SET b 1\nout A,0 A:0 SET a "+strings.Repeat("x", replay.MaxFrame)), sim.At)
	old, _ := replay.ParseSDK("0.3.2")
	for sdk, want := range map[replay.SDK]string{c.SDK(): "protected removed", old: "unchanged unchanged"} {
		if r := c.Reconcile(sdk, []string{"*"}, replay.State{}); r.Keys[0].Action+" "+r.Keys[1].Action != want {
			t.Errorf("SDK %s: got %+v", sdk.Name, r)
		}
	}
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		pattern, key    string
		matches, covers bool
	}{
		{"a*c", "abbc", true, true}, {"a*c", "abcd", false, false}, {"?", "é", false, false}, {"??", "é", true, true},
		{"[a]", "a", false, false}, {`[a]\*`, `[a]\x`, true, true}, {"*", "*a", true, false}, {"a*", "a*b", true, false}, {"*", "", true, true},
	} {
		if replay.Match(c.pattern, c.key) != c.matches || replay.Covers(c.pattern, c.key) != c.covers {
			t.Errorf("%+v", c)
		}
	}
}

func TestWhatAnOldSDKsLoadDestroys(t *testing.T) {
	c := replay.Load(sim.Parse("wal 0 SET k v\nout 0 A:0 SET k 0\nout 1 A:1 SET k 1\nout B,0 B:0 SET k 2"), sim.At)
	for version, want := range map[string]string{"0.3.2": "delete 1 of 3", "0.2.1": "ignore 1 log row and 3 pending writes", "0.3.4": "[]", "0.5": "[]"} {
		sdk, err := replay.ParseSDK(version)
		if got := fmt.Sprint(c.StartUp(sdk).Dangers); err != nil || !strings.Contains(got, want) {
			t.Errorf("SDK %s: got %s, %v", version, got, err)
		}
	}
}
