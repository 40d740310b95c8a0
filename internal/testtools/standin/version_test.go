package standin

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestOnlyOnTheFirstVersionARefusalUsesUpItsID(t *testing.T) {
	for version, want := range map[string]string{"0.3.2": "+DUP", "0.4.0": "+OK", "0.10.0-dev": "+OK"} {
		play(t, New(Options{Version: version}), []exchange{
			{"SET n text", "+OK"},
			{"DEDUP c 3 INCRBY n 1", notAnInteger},
			{"DEDUP c 2 SET a 1", want},
			{"DEDUP c 1 SET a 2", "+DUP"},
		})
	}
}

func TestTheLastRefusalsAreRepeatedBelowTheMark(t *testing.T) {
	server := New(Options{Version: "0.5.0"})
	server.Do("SET", "n", "text")
	for id := range refusalsKept + 1 {
		server.Do("DEDUP", "c", strconv.Itoa(id), "INCRBY", "n", "1")
	}
	play(t, server, []exchange{
		{"DEL n", ":1"},
		{"DEDUP c 64 INCRBY n 1", ":1"},
		{"DEDUP c 64 INCRBY n 1", "+DUP"},
		{"DEDUP c 1 INCRBY n 1", notAnInteger},
		{"DEDUP c 0 INCRBY n 1", "+DUP"},
	})
}

func TestBinaryValuesAndSubscribersAreServedFromVersion05(t *testing.T) {
	for version, want := range map[string]string{"0.4.0": "-ERR", "0.5.0": "+OK"} {
		client := dial(t, start(t, Options{Version: version}))
		client.ask("CLIENT DEDUPBARRIER ON", want)
		client.ask("DEDUP c 1 SET a \xff", want)
		client.ask("DEDUP c 2 SET \xff a", "-ERR argument")
		client.ask("SUBSCRIBE news", "*3")
		client.ask("DEDUP c 3 SET a 1", want)
	}
}

func TestAMessageOver8MiBEndsTheConnectionFromVersion034(t *testing.T) {
	value := strings.Repeat("v", 8<<20)
	before := dial(t, start(t, Options{Version: "0.3.3"}))
	before.send("SET", "a", value)
	before.expect(replyOK)

	after := dial(t, start(t, Options{Version: "0.3.4"}))
	overhead := len(bulks("SET", "a", value)) - len(value)
	after.send("SET", "a", value[overhead:])
	after.expect(replyOK)
	after.send("SET", "a", value[overhead-1:])
	after.expectCut()
}

func TestAFrameOver16MiBEndsTheConnectionOnTheFirstVersion(t *testing.T) {
	client := dial(t, start(t, Options{}))
	client.send("SET", "a", strings.Repeat("v", 16<<20))
	client.expectCut()
}

func TestOnlyTheFirstVersionAnnouncesARefusedSET(t *testing.T) {
	for version, want := range map[string]string{"0.3.2": asPush(bulks("SET", "b", "1")), "0.5.0": "+PONG"} {
		server := start(t, Options{Version: version, MaxKeys: 1})
		server.Do("SET", "a", "text")
		client := dial(t, server)
		play(t, server, []exchange{{"INCRBY a 1", notAnInteger}, {"SET b 1", "-ERR max keys"}})
		client.ask("PING", want)
	}
}

func TestAFailedJSETLeavesObjectsBehindOnlyOnTheFirstVersion(t *testing.T) {
	for version, want := range map[string]string{"0.3.2": `map[j:{"a":null} k:{"a":null}]`, "0.5.0": "map[j:{}]"} {
		server := New(Options{Version: version})
		play(t, server, []exchange{{"JSET j $ {}", "+OK"}, {"JSET j $.a[0] 1", "-ERR"}, {"JSET k $.a[0] 1", "-ERR"}})
		if got := fmt.Sprint(server.Values()); got != want {
			t.Errorf("%s: got %s", version, got)
		}
	}
}

func TestLaterSnapshotsAreWholeOrRefused(t *testing.T) {
	first, later := New(Options{}), New(Options{Version: "0.5.0"})
	for _, server := range []*Server{first, later} {
		server.Do("JSET", "j", "$", "1")
		for n := range largestSnapshot {
			server.Do("SET", strconv.Itoa(n), "v")
		}
	}
	state := "*4\r\n" + bulk("qstate") + bulk("j") + bulk("j")
	play(t, first, []exchange{{"QSUB j", state + "+json\r\n"}, {"QSUB *", "*20002\r\n"}})
	play(t, later, []exchange{{"QSUB j", state + bulks("json", "1")}, {"QSUB *", "-ERR live query initial state"}})
}
