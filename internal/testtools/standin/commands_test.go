package standin

import (
	"maps"
	"testing"
	"time"
)

func TestKeysExpire(t *testing.T) {
	now := time.UnixMilli(1_000_000)
	server := New(Options{Now: func() time.Time { return now }})
	play(t, server, []exchange{
		{"SET a 1 EX 2", "+OK"},
		{"INCRBY a 1", ":2"},
		{"SET a 3 KEEPTTL", "+OK"},
		{"PTTL a", ":2000\r\n"},
		{"SET b 1 PX 2600", "+OK"},
		{"TTL b", ":3\r\n"},
		{"SET c 1 PXAT 1000000", "+OK"},
		{"TYPE c", "+none"},
		{"SET d 1 EX 1", "+OK"},
		{"SET d 2", "+OK"},
		{"TTL d", ":-1"},
		{"SET e 1 EX", syntaxError},
	})
	now = now.Add(2 * time.Second)
	if got := server.Values(); !maps.Equal(got, map[string]string{"b": "1", "d": "2"}) {
		t.Errorf("got %v", got)
	}
}

func TestCountersDoNotOverflow(t *testing.T) {
	play(t, New(Options{}), []exchange{
		{"INCRBY n 9223372036854775807", ":9223372036854775807"},
		{"INCRBY n 1", "-ERR increment or decrement would overflow"},
		{"INCRBY m -9223372036854775808", ":-9223372036854775808"},
		{"INCRBY m -1", "-ERR increment or decrement would overflow"},
	})
}

func TestDocumentsAreSetMergedAndPrinted(t *testing.T) {
	for _, version := range []string{"0.3.2", "0.5.0"} {
		play(t, New(Options{Version: version}), []exchange{
			{`JSET j $.z.list [1,2.50,-0,1e3,1e-7,"\u003c\n"]`, "+OK"},
			{`JSET j z.list[0] {"k":null}`, "+OK"},
			{`JSET j z.list[6] 1`, "-ERR index 6 out of bounds (len 6)"},
			{`JSET j z.list.a 1`, "-ERR path segment '.a' is not an object"},
			{`JSET j $..a 1`, "-ERR invalid JSON path: empty field"},
			{`JMERGE j {"a":{"b":true,"c":null}}`, "+OK"},
			{"JGET j", bulk(`{"a":{"b":true},"z":{"list":[{"k":null},2.5,-0.0,1000.0,1e-7,"<\n"]}}`)},
			{`JMERGE j {"z":null}`, "+OK"},
			{"JGET j $.z", replyNil},
			{"JGET j $.a.b", bulk("true")},
			{"JMERGE j {}{}", "-ERR invalid JSON patch"},
			{"GET j", wrongType},
			{"JMERGE j null", "+OK"},
			{"TYPE j", "+none"},
		})
	}
}

func TestCollectionsAreReadInOrder(t *testing.T) {
	play(t, New(Options{}), []exchange{
		{"HSET h b 1 a 2", ":2"},
		{"HGETALL h", bulks("a", "2", "b", "1")},
		{"RPUSH l c b a", ":3"},
		{"LRANGE l -2 9", bulks("b", "a")},
		{"SADD s b a b", ":2"},
		{"SMEMBERS s", bulks("a", "b")},
		{"ZADD z 2 a -inf b", ":2"},
		{"ZRANGE z 0 -1 WITHSCORES", bulks("b", "-inf", "a", "2")},
		{"SADD h a", wrongType},
		{"SADD  a", "-ERR key cannot be empty"},
		{"ZRANGE  0 1", "-ERR key cannot be empty"},
	})
}

func TestScanPagesThroughTheMatchingKeys(t *testing.T) {
	server := New(Options{})
	for _, key := range []string{"a3", "a1", "a2", "aé", "[b]", "c*d"} {
		server.Do("SET", key, "v")
	}
	play(t, server, []exchange{
		{"SCAN 0 MATCH a? COUNT 2", array(bulk("2"), bulks("a1", "a2"))},
		{"SCAN 2 MATCH a? COUNT 2", array(bulk("0"), bulks("a3"))},
		{"SCAN 0 MATCH a??", array(bulk("0"), bulks("aé"))},
		{"SCAN 0 MATCH [*]", array(bulk("0"), bulks("[b]"))},
		{"SCAN 0 MATCH c*", array(bulk("0"), bulks())},
		{"SCAN 9", array(bulk("0"), bulks())},
		{"SCAN 0 COUNT 0", syntaxError},
	})
}

func TestACommandOfTheSessionDoesNothingInAnEnvelope(t *testing.T) {
	play(t, New(Options{}), []exchange{
		{"DEDUP c 1 SUBSCRIBE news", "-ERR only in pub/sub context"},
		{"DEDUP c 2 AUTH p", "-ERR AUTH is handled by the connection layer"},
		{"DEDUP c 3 SYNC a", "-ERR SYNC is only available"},
		{"DEDUP c 4 PUBLISH news hi", ":0"},
	})
}

func TestAWriteRunsAgainOnceItsMarkIsForgotten(t *testing.T) {
	server := New(Options{Password: "p", SyncSecret: "s"})
	frame := bulks("DEDUP", "c", "0", "INCRBY", "n", "1")
	got := server.DoFrame(frame) + server.DoFrame(frame)
	server.ForgetMarks()
	got += server.DoFrame(frame)
	if got != ":1\r\n+DUP\r\n:2\r\n" || len(server.Ran()) != 2 {
		t.Errorf("got %q, and ran %v", got, server.Ran())
	}
	if reply := server.DoFrame(frame[:20]); !isFailure(reply) {
		t.Errorf("half a frame got %q", reply)
	}
}
