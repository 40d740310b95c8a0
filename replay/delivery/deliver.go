package delivery

import (
	"context"
	"errors"
	"time"

	"recached/internal/fault"
	"recached/replay/server"
)

// A Server is the connection that a plan is delivered over. A [*server.Conn] to the sync port is one.
type Server interface {
	Read(ctx context.Context, keys, patterns []string, at time.Time) (server.Keys, error)
	Send(ctx context.Context, frames []string, window int, onReply func(int, server.Reply) bool) (sent int, err error)
}

const (
	// mostSentOneByOne is the longest queue in which each write waits for the answer to the one before. Then no write can
	// overtake one that the server has deferred. A longer queue would take too long on a slow network.
	mostSentOneByOne = 500
	// window is how many writes of a longer queue may wait for their answers at once.
	window = 1000
)

// ErrCut marks an error that came after some write may have reached the server. The results say what is known.
var ErrCut = errors.New("contact with the server was lost part-way")

// ErrChanged means that a key has changed on the server since the plan was made. Nothing was sent.
var ErrChanged = errors.New("a key has changed on the server since the plan was made")

// errDeferred ends a delivery early. It is no failure, since the results say all that happened.
var errDeferred = errors.New("the server has deferred a write")

// Deliver sends the planned writes, and sets each write's result. It stops at the first deferral.
// progress, if set, is told from time to time how many writes have been answered, and how many are to be sent.
//
// An error that does not match [ErrCut] means that nothing was sent.
func (p *Plan) Deliver(ctx context.Context, to Server, progress func(answered, total int)) error {
	d := &delivery{Plan: p, server: to, progress: progress, marks: map[string]int64{}}
	var err error
	if p.judgesKeys {
		err = d.deliverLost(ctx)
	} else {
		_, err = d.send(ctx, ownAttempts(p.Planned()))
	}
	switch {
	case err == nil, errors.Is(err, errDeferred):
		return nil
	case d.hasSent:
		return fault.Mark(err, ErrCut)
	}
	return err
}

// A delivery is the state of one [Plan.Deliver].
type delivery struct {
	*Plan
	server   Server
	progress func(answered, total int)
	// marks holds the highest wire id that the server has run or skipped for each client in this delivery.
	marks map[string]int64
	// hasSent is set once a frame may have reached the server.
	hasSent bool
}

// An attempt is one frame that is sent for a write.
type attempt struct {
	write *Write
	frame string
	// isDerived is set if the frame has a derived client id. isEmpty is set if it only uses up the write's own id.
	isDerived, isEmpty bool
}

func ownAttempts(writes []*Write) []attempt {
	attempts := make([]attempt, len(writes))
	for i, w := range writes {
		attempts[i] = attempt{write: w, frame: w.Frame}
	}
	return attempts
}

// send makes some attempts in order, and returns the writes that the server ran.
func (d *delivery) send(ctx context.Context, attempts []attempt) (ran map[*Write]bool, _ error) {
	const repliesPerReport = 64
	frames := make([]string, len(attempts))
	for i, a := range attempts {
		frames[i] = a.frame
	}
	inFlight := window
	if len(frames) <= mostSentOneByOne {
		inFlight = 1
	}
	ran = make(map[*Write]bool, len(attempts))
	hasDeferral := map[string]bool{}
	answered := 0
	sent, err := d.server.Send(ctx, frames, inFlight, func(i int, reply server.Reply) bool {
		a := attempts[i]
		ran[a.write] = a.record(reply)
		d.Overtaken = d.Overtaken || hasDeferral[a.write.Client] && !reply.IsDeferral()
		if reply.IsDeferral() {
			hasDeferral[a.write.Client] = true
		}
		if !reply.IsError() {
			d.marks[a.write.Client] = max(d.marks[a.write.Client], a.write.WireID)
		}
		answered++
		if d.progress != nil && (inFlight == 1 || answered%repliesPerReport == 0) {
			d.progress(answered, len(frames))
		}
		return len(hasDeferral) == 0
	})
	d.hasSent = d.hasSent || sent > 0
	for _, a := range attempts[answered:max(sent, answered)] {
		a.write.Reply = ""
		a.write.settle(Unknown, "it was sent, and no answer came")
	}
	if err == nil && len(hasDeferral) > 0 {
		err = errDeferred
	}
	return ran, err
}

// record notes the server's reply on the write, and reports whether the write ran.
func (a attempt) record(reply server.Reply) (ran bool) {
	w := a.write
	if a.isEmpty && !reply.IsDeferral() {
		return false
	}
	w.sentOwn = true
	w.sentDerived = w.sentDerived || a.isDerived
	w.Reply = reply.Text
	switch {
	case reply.IsDeferral():
		w.settle(Deferred, "")
	case reply.IsError():
		w.settle(Refused, "")
	case reply.IsDuplicate() && a.isDerived:
		w.settle(Duplicate, "an earlier rescue has sent this write again, or a later one to the same key")
	case reply.IsDuplicate():
		w.settle(Duplicate, "")
	case a.isDerived:
		w.settle(Resent, "")
	default:
		w.settle(Ran, "")
	}
	ran = w.Result == Ran || w.Result == Resent
	w.hasRun = w.hasRun || ran
	return ran
}
