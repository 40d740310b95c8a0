package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"recached/internal/testtools/sim"
	"recached/replay"
)

// loadSample loads a cache whose reconnect was watched with the real SDK and server of 0.3.2.
func loadSample(t *testing.T, name string) *replay.Cache {
	t.Helper()
	return replay.Load(readDump(t, "../fixtures/recorded/server/"+name+".json"), sim.At)
}

// serverOf returns a server of a version, or of an unknown one for "".
func serverOf(t *testing.T, version string, keys replay.State) replay.Server {
	t.Helper()
	parsed, err := replay.ParseServerVersion(version)
	if err != nil && version != "" {
		t.Fatal(err)
	}
	return replay.Server{Version: parsed, Keys: keys}
}

// allFates gives each write's fate, followed by "/" and each other fate that it may have.
func allFates(forecast replay.Forecast) string {
	var writes []string
	for i, fate := range forecast.Fates {
		for _, other := range forecast.Otherwise[i] {
			fate += "/" + other.Fate
		}
		writes = append(writes, string(fate))
	}
	return strings.Join(writes, " ")
}

func TestFatesFollowTheServersVersion(t *testing.T) {
	nIsText := replay.State{"n": stringValue("text")}
	large := loadRows("out 0 A:0 SET k " + tooLarge + "; out 1 A:1 DEL k")
	unsubscribes := loadRows("out 0 - SUBSCRIBE c; out 1 A:1 DEL k; out 2 - UNSUBSCRIBE c; out 3 A:3 DEL k")
	for name, c := range map[string]struct {
		cache *replay.Cache
		keys  replay.State
		want  map[string]string
	}{
		"subscribe": {loadSample(t, "subscribe"), nil, map[string]string{
			"0.3.2": "runs runs refused refused", "0.4": "runs runs refused refused", "0.5.0": "runs runs runs runs",
			"": "runs runs runs/refused runs/refused",
		}},
		"unsubscribe": {unsubscribes, nil, map[string]string{"0.3.2": "runs refused runs runs"}},
		"binary": {loadSample(t, "binary"), nil, map[string]string{
			"0.3.2": "refused runs", "0.6.0-dev": "runs runs", "": "runs/refused runs",
		}},
		"refused-mark": {loadSample(t, "refused-mark"), nIsText, map[string]string{
			"0.3.2": "refused skipped skipped", "0.5": "refused runs skipped",
			"0.4.0": "refused runs/skipped skipped", "": "refused runs/skipped skipped",
		}},
		"large": {large, nil, map[string]string{
			"0.3.2": "runs runs", "0.3.3": "runs runs", "0.3.4": "blocks waits",
			"0.3": "blocks/runs waits/runs", "": "blocks/runs waits/runs",
		}},
	} {
		for version, want := range c.want {
			checkPrinted(t, name+" on "+version, allFates(c.cache.ReconnectTo(serverOf(t, version, c.keys))), want)
		}
	}
}

func TestLiveQueriesFollowBothVersions(t *testing.T) {
	newerDoc := replay.State{"doc": {Type: "json", Text: `{"v":2}`}}
	before := replay.State{"todo:1": stringValue("old"), "todo:n": stringValue("100"), "todo:gone": stringValue("x")}
	deleted := replay.State{"todo:1": stringValue("my edit"), "todo:n": stringValue("5")}
	const sameOthers = "map[todo:1:unchanged todo:2:%s todo:n:unchanged]"
	for _, c := range []struct {
		sample, sdk, server string
		keys                replay.State
		want, otherwise     string
	}{
		{"json-snapshot", "0.3.2", "0.3.2", newerDoc, "map[doc:unchanged]", "[]"},
		{"json-snapshot", "0.3.2", "0.5", newerDoc, "map[doc:replaced]", "[]"},
		{"json-snapshot", "", "", newerDoc, "map[doc:replaced]", "[{doc unchanged a server before 0.5}]"},
		{"deleted-on-server", "0.3.2", "", deleted, fmt.Sprintf(sameOthers, "unchanged"), "[]"},
		{"deleted-on-server", "0.3.5", "", deleted, fmt.Sprintf(sameOthers, "removed"), "[]"},
		{"deleted-on-server", "", "", deleted, fmt.Sprintf(sameOthers, "removed"),
			"[{todo:2 unchanged an SDK before 0.3.3}]"},
		{"reconcile", "0.3.2", "0.3.2", before, "map[todo:1:unchanged todo:2:unchanged todo:n:replaced]", "[]"},
		{"reconcile", "", "", before, "map[todo:1:unchanged todo:2:unchanged todo:n:replaced]", "[]"},
	} {
		cache := loadSample(t, c.sample)
		sdk := cache.SDK()
		if c.sdk != "" {
			sdk = mustParseSDK(t, c.sdk)
		}
		result := cache.ReconcileWith(sdk, []string{"*"}, serverOf(t, c.server, c.keys))
		name := fmt.Sprintf("%s with SDK %q and server %q", c.sample, c.sdk, c.server)
		checkPrinted(t, name, actions(result), c.want)
		checkPrinted(t, name, result.Otherwise, c.otherwise)
	}
}

func TestAnEarlyServerAnswersALargeQueryInPart(t *testing.T) {
	keys := replay.State{}
	for i := range 12_000 {
		keys[fmt.Sprint("k", i)] = stringValue("new")
	}
	cache := loadRows("wal 0 SET k0 old")
	for version, want := range map[string]string{"0.3.2": "unknown 0 1", "0.5": " 0 1", "": " 12000 2"} {
		result := cache.ReconcileWith(mustParseSDK(t, "0.3.2"), []string{"k*"}, serverOf(t, version, keys))
		got := fmt.Sprintf("%s %d %d", actions(result)["k0"], len(result.Otherwise), len(result.Notes))
		checkPrinted(t, "the action, the other actions and the notes on "+version, got, want)
	}
}

func TestAnUnreadKeyIsNotTakenForAMissingOne(t *testing.T) {
	cache := loadRows("wal 0 SET k 1; out 0 A:0 JSET k $[0] 1")
	server := replay.Server{Keys: replay.State{}, Unread: map[string]bool{"k": true}}
	checkPrinted(t, "fates", allFates(cache.ReconnectTo(server)), "runs")
	checkPrinted(t, "actions", actions(cache.ReconcileWith(cache.SDK(), []string{"*"}, server)), "map[k:unknown]")
}

func TestWritesUpToTheMarkDoNotRun(t *testing.T) {
	cache := loadRows("out 0 A:0 DEL k; out 1 A:1 DEL k; out 2 A:2 DEL k; out 3 A:3 DEL k; out 4 B:0 DEL k")
	second := cache.Pending[1].WireID
	mark := replay.Mark{WireID: second + 1, Refused: map[int64]string{second: "ERR", second + 2: "ERR"}}
	forecast := cache.ReconnectTo(replay.Server{Marks: map[string]replay.Mark{cache.Pending[0].Client: mark}})
	checkPrinted(t, "fates", allFates(forecast), "skipped refused skipped runs runs")
}

func TestAPassedWriteIsLackingOnlyIfTheServersValueShowsIt(t *testing.T) {
	const increment = "wal 0,A,0 SET k 4; wal 1,A,1 INCRBY k 1; out A,1 A:1 INCRBY k 1"
	for _, c := range []struct{ rows, serverValue, want string }{
		{"out 0 A:1 SET k new", "old", "[0] []"},
		{"out 0 A:1 SET k new", "new", "[] []"},
		{"out 0 A:1 SET k new", "", "[] [0]"},
		{"out 0 A:1 SET k 1; out 1 A:2 SET k 2", "old", "[] []"},
		{"out 0 A:1 SET k 2; out 1 A:0 SET k 1", "2", "[] []"},
		{"out 0 A:1 SET k 2; out 1 A:0 SET k 1", "1", "[0 1] []"},
		{"out 0 A:1 DEL k", "old", "[0] []"},
		{"out 0 A:1 JSET k $ 1", "text", "[0] []"},
		{increment, "4", "[0] []"},
		{increment, "5", "[] []"},
		{increment + "; wal 2,A,2 SET k 4", "4", "[] [0]"},
	} {
		cache := loadRows(c.rows)
		first := cache.Pending[0]
		server := replay.Server{Marks: map[string]replay.Mark{first.Client: {WireID: first.WireID}}}
		if c.serverValue != "" {
			server.Keys = replay.State{"k": stringValue(c.serverValue)}
		}
		lacking, unknown := cache.PassedWrites(server)
		checkPrinted(t, c.rows+" with "+c.serverValue, fmt.Sprint(lacking, unknown), c.want)
	}
}
