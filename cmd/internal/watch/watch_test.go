package watch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/watch"
	"recached/idbdump/source"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// A session feeds a tracker with the events of one socket, on a clock of its own.
type session struct {
	*watch.Tracker
	now time.Time
}

func newSession(isLive bool) *session {
	return &session{Tracker: watch.New(isLive, func(string) bool { return true }), now: sim.At}
}

func (s *session) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.Tick(s.now)
}

func (s *session) socket(event source.Event) {
	s.wait(time.Millisecond)
	event.Time = s.now
	event.Socket.ID = "1"
	event.Socket.OwnerType = "tab"
	s.OnSocket(event)
}

func (s *session) send(command ...string) {
	s.socket(source.Event{Kind: source.EventSent, Data: replay.Encode(command...)})
}

func (s *session) receive(message string) {
	s.socket(source.Event{Kind: source.EventReceived, Data: message})
}

// read takes rows in the notation of sim.Parse.
func (s *session) read(rows ...string) {
	s.wait(time.Millisecond)
	s.OnRead(watch.OfCache(replay.Load(sim.Parse(strings.Join(rows, "\n")), sim.At)), s.now, s.now)
}

// expect checks the events since the last call. Each is given by its name, its command or key, and its reply.
func (s *session) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, event := range s.Take() {
		parts := []string{string(event.Name)}
		if event.WatchedWrite != nil {
			for _, word := range event.Command {
				parts = append(parts, string(word))
			}
		}
		if event.WatchedKey != nil {
			parts = append(parts, string(event.Key))
		}
		got = append(got, strings.TrimSpace(strings.Join(parts, " ")+" "+event.Reply))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The app's write number n is answered with :n, so a reply shows which write it belongs to.
func TestAReplyThatIsCalledCertainBelongsToItsWrite(t *testing.T) {
	certain, uncertain := 0, 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSession(true)
		sent := random.IntN(4) // before the watch began
		answered := 0
		for range 30 {
			switch random.IntN(5) {
			case 0:
				s.send("DEDUP", "A", fmt.Sprint(sent), "INCRBY", "n", fmt.Sprint(sent))
				sent++
			case 1, 2:
				if answered < sent {
					s.receive(fmt.Sprintf(":%d\r\n", answered))
					answered++
				}
			case 3:
				var outbox []string
				for n := answered; n < sent; n++ {
					outbox = append(outbox, fmt.Sprintf("out A,%d A:%[1]d INCRBY n %[1]d", n))
				}
				s.read(outbox...)
			case 4:
				s.receive(">3\r\n$9\r\nkeychange\r\n$1\r\nn\r\n$1\r\n1\r\n")
				s.wait(time.Duration(random.IntN(1000)) * time.Millisecond)
			}
		}
		for _, event := range s.Take() {
			switch {
			case event.Name != report.EventReply:
			case !*event.Certain:
				uncertain++
			case event.Reply == ":"+*event.WireID:
				certain++
			default:
				t.Fatalf("seed %d: write %s is shown with the reply %s", seed, *event.WireID, event.Reply)
			}
		}
	}
	if certain < 1000 || uncertain < 100 {
		t.Errorf("only %d certain replies and %d uncertain ones were tried", certain, uncertain)
	}
}

func TestAWriteWithNoReplyIsReportedWhileItWaitsAndWhenItIsCutOff(t *testing.T) {
	s := newSession(true)
	s.socket(source.Event{Kind: source.EventOpened})
	s.send("SET", "a", "1")
	s.send("GET", "a")
	s.send("DEL", "a")
	s.receive("+OK\r\n")
	s.receive("$1\r\n1\r\n")
	s.expect(t, "connect", "reply SET a 1 +OK")
	s.wait(time.Minute)
	s.wait(time.Minute)
	s.socket(source.Event{Kind: source.EventClosed})
	s.expect(t, "waiting DEL a", "drop", "unanswered DEL a")
}

func TestAWriteThatLeavesTheOutboxWithNoReplyIsReported(t *testing.T) {
	s := newSession(true)
	s.read("out A,0 A:0 SET k 1")
	s.read("out B,0 A:0 SET k 1") // a reload gives the row a new key
	s.expect(t)
	s.read()
	s.expect(t, "left SET k 1", "outbox")
}

func TestFilesShowEachWriteOnce(t *testing.T) {
	s := newSession(false)
	s.read("wal 0,A,0 SET k 1")
	s.read("wal 0,A,0 SET k 1", "wal 1,A,1 SET k 2", "wal 2,A,2 SET j 3", "out A,1 A:1 SET j 3")
	s.expect(t, "logged SET k 2", "queued SET j 3", "outbox")
	s.read("wal 3,A,3 SET k 4", "wal 3,A,4 SET j 3")
	s.expect(t, "note", "changed k", "left SET j 3", "outbox")
}

// Two writes are always under way, so the socket is never silent with an empty outbox.
func TestOnABusySocketTheOutboxShowsWhichWriteAReplyAnswers(t *testing.T) {
	s := newSession(true)
	pending := func(first int) []string {
		return []string{fmt.Sprintf("out A,%d A:%[1]d INCRBY n %[1]d", first),
			fmt.Sprintf("out A,%d A:%[1]d INCRBY n %[1]d", first+1)}
	}
	s.read(pending(0)...)
	for n := range 100 {
		frame, _ := sim.Envelope("A", n+2, "INCRBY", "n", fmt.Sprint(n+2)).Payload()
		s.socket(source.Event{Kind: source.EventSent, Data: frame})
		s.receive(fmt.Sprintf(":%d\r\n", n))
		s.wait(50 * time.Millisecond)
		s.read(pending(n + 1)...)
	}
	s.End(s.now, report.Interrupted, time.Minute)
	replies := 0
	for _, event := range s.Take() {
		switch {
		case event.Name == report.EventEnd && len(event.Results) > 0:
			t.Errorf("a guess counts as a result: %v", event.Results)
		case event.Name != report.EventReply:
		case event.Reply != ":"+string(event.Command[2]) || *event.Certain:
			t.Fatalf("got %s for %q", event.Reply, event.Command)
		default:
			replies++
		}
	}
	if replies != 98 {
		t.Errorf("got %d replies", replies)
	}
}

func TestAKeyFilterSeesHiddenKeysAndHidesNoDoubtfulSkip(t *testing.T) {
	s := &session{Tracker: watch.New(true, func(key string) bool { return key == "user:password" }), now: sim.At}
	s.send("AUTH", "password")
	s.send("SET", "user:password", "1")
	s.send("SET", "other", "1")
	s.receive("+OK\r\n")
	s.receive("+OK\r\n")
	s.receive("+DUP\r\n")
	s.wait(time.Second)
	s.expect(t, "already-open", "note", "reply SET user:[hidden] 1 +OK", "reply SET other 1 +DUP")
}

func TestARefusedWriteKeepsItsReason(t *testing.T) {
	s := newSession(true)
	s.read()
	s.send("JSET", "doc", "$.author", "1")
	s.receive("-ERR invalid path $.author\r\n")
	s.expect(t, "already-open", "reply JSET doc $.author 1 -ERR invalid path $.author")
}
