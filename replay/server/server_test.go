package server_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/internal/testtools/rig"
	"recached/replay"
	"recached/replay/internal/resp"
	"recached/replay/server"
)

const password = "s3cret"

// checkedAt is the time being checked, in Unix milliseconds.
const checkedAt = 1_000_000

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// startRedis starts a real redis-server that asks for the password, and returns its address.
func startRedis(t *testing.T, options ...string) string {
	t.Helper()
	rig.RequireProgram(t, "redis-server")
	listener := listen(t)
	address := listener.Addr().String()
	listener.Close() // it was only opened to find a free port
	host, port, _ := net.SplitHostPort(address)
	args := []string{"--bind", host, "--port", port, "--requirepass", password, "--save", "", "--dir", t.TempDir()}
	process := exec.CommandContext(t.Context(), "redis-server", append(args, options...)...)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Wait() }) // the end of the test's context has killed it
	for giveUp := time.Now().Add(20 * time.Second); time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return address
		}
	}
	t.Fatal("redis-server did not start")
	return ""
}

func dial(t testing.TB, config server.Config) *server.Conn {
	t.Helper()
	conn, err := server.Dial(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// framesOf encodes commands whose words are separated by spaces.
func framesOf(lines ...string) (frames []string) {
	for _, line := range lines {
		frames = append(frames, resp.Encode(strings.Split(line, " ")))
	}
	return frames
}

func runCommands(t *testing.T, url string, lines ...string) {
	t.Helper()
	conn := dial(t, server.Config{URL: url, Password: password})
	_, err := conn.Send(t.Context(), framesOf(lines...), 1, func(i int, reply server.Reply) bool {
		if reply.IsError() {
			t.Errorf("%s: %s", lines[i], reply.Text)
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
}

func mustRead(t *testing.T, address string, keys, patterns []string) replay.State {
	t.Helper()
	query := server.Query{URL: address, Password: password, Keys: keys, Patterns: patterns}
	query.At = time.UnixMilli(checkedAt)
	state, err := server.Read(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func checkState(t *testing.T, got, want replay.State) {
	t.Helper()
	for _, key := range slices.Concat(got.Keys(), want.Keys()) {
		if !got.Lookup(key).Equal(want.Lookup(key)) {
			t.Errorf("key %q: got %+v, want %+v", key, got.Lookup(key), want.Lookup(key))
		}
	}
}

func TestEveryTypeIsReadWithoutAWrite(t *testing.T) {
	address := startRedis(t)
	runCommands(t, address, "SET text \xff", "RPUSH list b a", "SADD set b a", "HSET hash g 1 f 2",
		"ZADD zset 0.1 b inf a 1e21 c", "XADD stream 1 f v",
		// From here on, Redis itself refuses anything but a read.
		"ACL SETUSER default -@all +ping +scan +type +pttl +get +hgetall +lrange +smembers +zrange")
	checkState(t, mustRead(t, address, []string{"absent", "text"}, []string{"*"}), replay.State{
		"text":   {Type: "string", Text: "\xff"},
		"list":   {Type: "list", Items: []string{"b", "a"}},
		"set":    {Type: "set", Items: []string{"a", "b"}},
		"hash":   {Type: "hash", Items: []string{"f", "2", "g", "1"}},
		"zset":   {Type: "zset", Items: []string{"a", "inf", "b", "0.1", "c", "1000000000000000000000"}},
		"stream": {Type: "stream"},
	})
}

func TestPatternsAreReadAsRecachedReadsThem(t *testing.T) {
	address := startRedis(t)
	runCommands(t, address, "MSET a1 v a22 v a[1] v a\\b v a*b v b1 v")
	for pattern, want := range map[string][]string{
		"a?":   {"a1"},
		"*1":   {"a1", "b1"},
		"a[1]": {"a[1]"},
		`a\b`:  {`a\b`},
		"a*":   {"a1", "a22", "a[1]", `a\b`},
		"a2":   nil,
		"a?b":  {"a*b", `a\b`},
	} {
		got := mustRead(t, address, nil, []string{pattern}).Keys()
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestMoreKeysThanOneRoundTripHoldsAreRead(t *testing.T) {
	address := startRedis(t)
	command := "MSET"
	want := replay.State{}
	for i := range 2345 {
		command += fmt.Sprintf(" k%d %d", i, i)
		want[fmt.Sprint("k", i)] = replay.Value{Type: "string", Text: fmt.Sprint(i)}
	}
	runCommands(t, address, command)
	checkState(t, mustRead(t, address, nil, []string{"k*"}), want)
}

func TestThePasswordIsCheckedEvenWithNoKeyToRead(t *testing.T) {
	address := startRedis(t)
	for _, c := range []struct {
		query server.Query
		works bool
	}{
		{server.Query{URL: address}, false},
		{server.Query{URL: address, Password: "wrong"}, false},
		{server.Query{URL: "redis://:" + password + "@" + address}, true},
		{server.Query{URL: "redis://:wrong@" + address, Password: password}, true},
	} {
		if _, err := server.Read(t.Context(), c.query); (err == nil) != c.works {
			t.Errorf("%+v: got the error %v", c.query, err)
		}
	}
}

func TestAURLOfAnotherKindIsRefused(t *testing.T) {
	address := listen(t).Addr().String()
	for _, url := range []string{"http://" + address, "redis://" + address + "/not-a-number"} {
		if _, err := server.Read(t.Context(), server.Query{URL: url}); !errors.Is(err, server.ErrURL) {
			t.Errorf("%s: got the error %v", url, err)
		}
	}
}

func TestAServerThatNeverAnswersEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	start := time.Now()
	_, err := server.Read(ctx, server.Query{URL: listen(t).Addr().String()})
	if took := time.Since(start); err == nil || took > 2500*time.Millisecond {
		t.Errorf("got the error %v after %v", err, took)
	}
}
