package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"recached/replay/server"
)

// slowLinkPatience is shorter than the whole of each transfer below. It is longer than the second or so for which a
// busy machine can pause a process with large buffers under the race detector.
const slowLinkPatience = 4 * time.Second

func TestTheLargestValueIsReadOverASlowLink(t *testing.T) {
	const size, parts = 64 << 20, 64
	server.SetPatience(t, slowLinkPatience)
	onBothPorts(t, "GET", ofAString(func(p peer) {
		message := p.message()
		put(message, fmt.Sprintf("$%d|", size))
		for range parts {
			put(message, strings.Repeat("x", size/parts))
			time.Sleep(slowLinkPatience / 50)
		}
		put(message, "|")
		message.Close()
	}), func(t *testing.T, url string) {
		state, err := server.Read(t.Context(), server.Query{URL: url, Keys: []string{"k"}})
		if err != nil || len(state["k"].Text) != size {
			t.Errorf("got %d bytes and the error %v", len(state["k"].Text), err)
		}
	})
}

func TestASlowUploadIsNoStall(t *testing.T) {
	server.SetPatience(t, slowLinkPatience)
	frames := framesOf("SET k " + strings.Repeat("x", 48<<20))
	address := serveTCP(t, func(conn net.Conn) {
		greetings := framesOf("PING", "PING", "TYPE recached:probe")
		for i, reply := range []string{"+PONG|", "+PONG|", "+none|"} {
			_, _ = io.CopyN(io.Discard, conn, int64(len(greetings[i])))
			put(conn, reply)
		}
		for left := len(frames[0]); left > 0; left -= 1 << 20 {
			_, _ = io.CopyN(io.Discard, conn, int64(min(left, 1<<20)))
			time.Sleep(slowLinkPatience * 3 / 100)
		}
		put(conn, "+OK|")
	})
	if _, err := dial(t, server.Config{URL: address}).Send(t.Context(), frames, 1, always); err != nil {
		t.Error(err)
	}
}

func TestCancellingEndsEveryCallAtOnce(t *testing.T) {
	check := func(t *testing.T, call func(ctx context.Context) error) {
		t.Helper()
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(20*time.Millisecond, func() { cancel(errors.New("a cause of the caller's own")) })
		start := time.Now()
		if err := call(ctx); !errors.Is(err, context.Canceled) || time.Since(start) > 3*time.Second {
			t.Errorf("got the error %v after %v", err, time.Since(start))
		}
	}
	for _, scheme := range []string{"redis", "rediss", "ws", "wss"} {
		check(t, func(ctx context.Context) error {
			_, err := server.Dial(ctx, server.Config{URL: scheme + "://" + listen(t).Addr().String()})
			return err
		})
	}
	onBothPorts(t, "calls", func(peer, string) { <-t.Context().Done() }, func(t *testing.T, url string) {
		config := server.Config{URL: url}
		check(t, func(ctx context.Context) error {
			_, err := dial(t, config).Version(ctx)
			return err
		})
		check(t, func(ctx context.Context) error {
			_, err := dial(t, config).Read(ctx, []string{"k"}, nil, time.Time{})
			return err
		})
		frames := framesOf("DEL a", "SET k "+strings.Repeat("x", 16<<20))
		check(t, func(ctx context.Context) error {
			_, err := dial(t, config).Send(ctx, frames, 2, always)
			return err
		})
	})
}
