package delivery_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/internal/testtools/standin"
	"recached/replay"
	"recached/replay/delivery"
	"recached/replay/server"
)

var errCut = errors.New("the connection was cut")

// A link is a connection to a stand-in with no socket, so that a test can make very many.
type link struct {
	*standin.Server
	// cutAt is the number of the frame, from 1, at which the connection is cut. That frame still runs if runsLast is set.
	cutAt    int
	runsLast bool
	// frames holds all that was sent.
	frames []string
	// before, if set, is called before each frame. It can give a reply in place of the server's.
	before func(frame string) (reply string)
}

func (l *link) Read(_ context.Context, keys, _ []string, at time.Time) (server.Keys, error) {
	values := l.Values()
	state := replay.State{}
	for _, key := range keys {
		if text, exists := values[key]; exists {
			value := replay.Value{Type: strings.Trim(l.Do("TYPE", key), "+\r\n"), Text: text}
			if left := must(strconv.Atoi(strings.Trim(l.Do("PTTL", key), ":\r\n"))); left > 0 {
				value.Deadline = uint64(at.UnixMilli()) + uint64(left)
			}
			state[key] = value
		}
	}
	return server.Keys{State: state}, nil
}

// Send behaves as if a whole window of frames were always on its way.
func (l *link) Send(
	_ context.Context, frames []string, window int, onReply func(int, server.Reply) bool,
) (sent int, _ error) {
	end := len(frames)
	for i := 0; i < end; i++ {
		l.frames = append(l.frames, frames[i])
		if len(l.frames) == l.cutAt {
			if l.runsLast {
				l.DoFrame(frames[i])
			}
			return i + 1, errCut
		}
		reply := ""
		if l.before != nil {
			reply = l.before(frames[i])
		}
		if reply == "" {
			reply = l.DoFrame(frames[i])
		}
		if !onReply(i, server.Reply{Text: strings.TrimSpace(reply)}) {
			end = min(end, i+window)
		}
	}
	return end, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rescue plans and delivers what the server lacks.
func (l *link) rescue(t *testing.T, db *idbdump.Database, options delivery.Options) (*delivery.Plan, error) {
	t.Helper()
	plan := must(delivery.Lost(db, sim.At, options))
	plan.Judge(must(l.Read(t.Context(), plan.KeyNames(), nil, sim.At)))
	return plan, plan.Deliver(t.Context(), l, nil)
}

// parse is sim.Parse with two more kinds of line, for writes that have left the outbox:
//
//	lost A:2 SET k v        client A's write 2, of which nothing more is known
//	answered A:2 SET k v    one that the server has answered
func parse(text string) *idbdump.Database {
	var rows []string
	leftovers := []idbdump.Remnant{}
	for line := range strings.SplitSeq(strings.ReplaceAll(text, ";", "\n"), "\n") {
		kind, write, _ := strings.Cut(strings.TrimSpace(line), " ")
		if kind != "lost" && kind != "answered" {
			rows = append(rows, line)
			continue
		}
		row := sim.Parse("out 0 " + write).Rows(replay.Outbox)[0]
		leftovers = append(leftovers, idbdump.Remnant{Store: replay.Outbox, Row: row, Answered: kind == "answered"})
	}
	db := sim.Parse(strings.Join(rows, "\n"))
	db.Leftovers = leftovers
	return db
}

// serverAfter returns a server that has run some commands. One that starts like "A:2" runs as that client's write.
func serverAfter(commands string) *link {
	l := &link{Server: standin.New(standin.Options{})}
	for command := range strings.SplitSeq(commands, ";") {
		words := strings.Fields(command)
		switch {
		case len(words) == 0:
		case strings.Contains(words[0], ":"):
			l.DoFrame(sim.Parse("out 0 " + command).Rows(replay.Outbox)[0].Value.Data)
		default:
			l.Do(words...)
		}
	}
	return l
}

func results(plan *delivery.Plan) string {
	var all []string
	for _, w := range plan.Writes {
		all = append(all, string(w.Result))
	}
	return strings.Join(all, " ")
}
