package server_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"recached/internal/testtools/standin"
	"recached/replay/server"
)

func increments(count int) (frames []string) {
	for i := range count {
		frames = append(frames, framesOf(fmt.Sprint("DEDUP c ", i+1, " INCRBY n 1"))...)
	}
	return frames
}

func repliesTo(t *testing.T, conn *server.Conn, frames []string) (texts []string, err error) {
	t.Helper()
	_, err = conn.Send(t.Context(), frames, 10, func(_ int, reply server.Reply) bool {
		texts = append(texts, reply.Text)
		return true
	})
	return texts, err
}

func TestEachFrameGetsItsReplyAmongPushes(t *testing.T) {
	recached := startStandIn(t, standin.Options{})
	recached.Intercept(func([]string) standin.Fault {
		recached.Do("SET", "other", "1")
		return standin.Fault{}
	})
	frames := framesOf("DEDUP c 1 SET a x", "DEDUP c 1 SET a y", "DEDUP c 2 INCRBY n 7", "DEDUP c 3 INCRBY a 1",
		"SET binary \xff", "SUBSCRIBE news")
	got, err := repliesTo(t, dial(t, server.Config{URL: recached.URL}), frames)
	want := []string{"+OK", "+DUP", ":7", "-ERR value is not an integer or out of range", "+OK", "*3 $subscribe $news :1"}
	if err != nil || !slices.Equal(got, want) || recached.Values()["binary"] != "\xff" {
		t.Errorf("got %q and the error %v", got, err)
	}
}

func TestAFrameGoesAsItIsAndAsTextIfItCan(t *testing.T) {
	url := serveWebSocket(t, func(webSocket *websocket.Conn) {
		for {
			kind, frame, err := webSocket.Read(context.Background())
			reply := fmt.Sprintf("-%v %q\r\n", kind, frame)
			if commandIn(string(frame)) == "PING" {
				reply = "+PONG\r\n"
			}
			if err != nil || webSocket.Write(context.Background(), websocket.MessageText, []byte(reply)) != nil {
				return
			}
		}
	})
	got, err := repliesTo(t, dial(t, server.Config{URL: url}), []string{"é\r\n", "\xff", ""})
	if err != nil || !slices.Equal(got, []string{`-MessageText "é\r\n"`, `-MessageBinary "\xff"`, `-MessageText ""`}) {
		t.Errorf("got %q and the error %v", got, err)
	}
}

func TestTheWindowIsKeptAndAStopSendsNoMore(t *testing.T) {
	const stopAt = 40
	for _, window := range []int{0, 1, 7, 1000} {
		recached := startStandIn(t, standin.Options{})
		conn := dial(t, server.Config{URL: recached.URL})
		replies := 0
		sent, err := conn.Send(t.Context(), increments(5000), window, func(i int, reply server.Reply) bool {
			ran := len(recached.Ran())
			if i != replies || reply.Text != fmt.Sprint(":", i+1) || ran > min(i, stopAt)+max(window, 1) {
				t.Fatalf("window %d: reply %d is %s, and %d writes have run", window, i, reply.Text, ran)
			}
			replies++
			return i != stopAt
		})
		if err != nil || sent != replies || sent != len(recached.Ran()) || sent > stopAt+max(window, 1) {
			t.Errorf("window %d: sent %d, with %d replies and the error %v", window, sent, replies, err)
		}
		if got, err := repliesTo(t, conn, increments(1)); err != nil || got[0] != "+DUP" {
			t.Errorf("window %d: afterwards got %q and the error %v", window, got, err)
		}
	}
}

func TestACutLeavesNoWriteUncounted(t *testing.T) {
	const count = 6
	for cutAt := range count {
		recached := startStandIn(t, standin.Options{})
		conn := dial(t, server.Config{URL: recached.URL})
		var arrived atomic.Int64
		recached.Intercept(func([]string) standin.Fault {
			return standin.Fault{CutAfter: arrived.Add(1) > int64(cutAt)}
		})
		replies := 0
		sent, err := conn.Send(t.Context(), increments(count), 3, func(int, server.Reply) bool {
			replies++
			return true
		})
		checkError(t, err, "closed the connection")
		if replies != cutAt || sent < len(recached.Ran()) || sent > cutAt+3 {
			t.Errorf("cut at %d: sent %d, with %d replies", cutAt, sent, replies)
		}
		if sent, err := conn.Send(t.Context(), increments(1), 1, always); sent != 0 || err == nil {
			t.Errorf("after the cut: sent %d, with the error %v", sent, err)
		}
	}
}

func TestAReplyThatNoWriteGivesIsAnError(t *testing.T) {
	for _, reply := range []string{"+QUEUED|", "$2|OK|", "$-1|", "*0|", "%1|+a|+b|"} {
		onBothPorts(t, reply, saying(reply), func(t *testing.T, url string) {
			got, err := repliesTo(t, dial(t, server.Config{URL: url}), increments(1))
			checkError(t, err, "no reply to a write")
			if len(got) > 0 {
				t.Errorf("%q was passed on", got)
			}
		})
	}
}

func TestAKeyChangeIsNoReply(t *testing.T) {
	url := script(func(p peer, _ string) {
		p.say("*3|$9|keychange|$1|k|$1|v|")
		p.say(":1|")
	}).onSyncPort(t)
	got, err := repliesTo(t, dial(t, server.Config{URL: url}), increments(1))
	if err != nil || !slices.Equal(got, []string{":1"}) {
		t.Errorf("got %q and the error %v", got, err)
	}
}

func TestACloseCodeAndReasonAreInTheError(t *testing.T) {
	url := script(func(p peer, command string) {
		if strings.HasPrefix(command, "AUTH") {
			p.say("+OK|")
			return
		}
		_ = p.webSocket.Close(4001, "fell behind, "+password)
	}).onSyncPort(t)
	_, err := repliesTo(t, dial(t, server.Config{URL: url, Password: password}), increments(100))
	checkError(t, err, "code 4001 (fell behind, [hidden])")
}

func TestASlowCallerIsNotTakenForAStalledServer(t *testing.T) {
	conn := dial(t, server.Config{URL: startStandIn(t, standin.Options{}).URL}).WithPatience(shortPatience)
	time.Sleep(shortPatience)
	sent, err := conn.Send(t.Context(), increments(2), 1, func(int, server.Reply) bool {
		time.Sleep(shortPatience)
		return true
	})
	if sent != 2 || err != nil {
		t.Errorf("sent %d, with the error %v", sent, err)
	}
}
