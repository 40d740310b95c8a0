package watch

import (
	"slices"
	"strings"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
	"recached/replay/server"
)

// A server answers each command once and in order, and a reply does not name its command. So a reply can be paired
// only by its position, which is exact on a socket that was watched from its start. On one that was already open, an
// unknown number of earlier commands may still be unanswered. Such a socket is in step only once the outbox has shown
// that none is.

// holdReplies is how long a reply is held back on a socket that is not in step. In that time, a surplus of replies or
// a read of the outbox may show which write it answers.
const holdReplies = 750 * time.Millisecond

// A request is a message from the app.
type request struct {
	frame   string
	write   *report.WatchedWrite
	isWrite bool
	at      time.Time
	clock   time.Duration
	// ifSkipped says what it would mean if the server answered +DUP.
	ifSkipped       string
	reportedWaiting bool
}

type reply struct {
	server.Reply
	at    time.Time
	clock time.Duration
}

func (t *Tracker) sent(s *socket, event source.Event) {
	write := t.describe(event.Data)
	if len(write.Command) == 0 && !s.isRecached() {
		// If this is Recached's socket after all, the server will answer this message, which we do not count.
		s.inStep = false
		return
	}
	t.recognise(s, event.Time)
	if write.Client != nil {
		s.clients[string(*write.Client)] = true
	}
	t.checkStep(s)
	s.lastMessage = event.Time
	s.requests = append(s.requests, &request{
		frame:     event.Data,
		write:     write,
		isWrite:   isWrite(write),
		at:        event.Time,
		clock:     event.Clock,
		ifSkipped: t.history.explainSkip(event.Data, write),
	})
	t.history.noteSent(event.Data, write, event.Time)
}

func (t *Tracker) received(s *socket, event source.Event) {
	replies := t.decoder.Replies(event.Data)
	if len(replies) > 0 && t.mayAnswerEarlierWrite(s, replies[0]) {
		t.recognise(s, event.Time)
	}
	if !s.isRecached() {
		return
	}
	for _, given := range replies {
		if s.canExpect(given) {
			s.lastMessage = event.Time
			t.hold(s, reply{Reply: given, at: event.Time, clock: event.Clock})
		}
	}
	if s.inStep {
		t.pair(s)
	}
	if len(replies) > 1 && !s.warnedOfJoinedReplies {
		s.warnedOfJoinedReplies = true
		t.noteOn(s, event.Time, "One message held several replies. The SDK reads only the first of them, "+
			"so it will take later replies for those to earlier writes.")
	}
}

// mayAnswerEarlierWrite tells Recached's socket from another, such as a chat's, before the app has sent on it.
func (t *Tracker) mayAnswerEarlierWrite(s *socket, given server.Reply) bool {
	hasPendingWrites := t.snapshot != nil && t.snapshot.Pending > 0
	return s.missedOpening() && (given.IsDuplicate() || hasPendingWrites)
}

// canExpect is false for an array that cannot answer the next request. No write is answered with an array, so this is
// a push, a second channel's confirmation, or the answer to a live query from before the watch.
func (s *socket) canExpect(given server.Reply) bool {
	if !strings.HasPrefix(given.Text, "*") {
		return true
	}
	if len(s.replies) == len(s.requests) {
		return false
	}
	next := s.requests[len(s.replies)]
	confirmsChannel := strings.Contains(given.Text, "subscribe $")
	return !next.isWrite && (!confirmsChannel || strings.HasSuffix(nameOf(next.write), "SUBSCRIBE"))
}

// hold adds a reply. If that makes more replies than requests, the oldest must answer a request that we did not see.
func (t *Tracker) hold(s *socket, given reply) {
	s.replies = append(s.replies, given)
	if len(s.replies) > len(s.requests) {
		t.reportUnpaired(s, s.replies[0])
		s.replies = s.replies[1:]
	}
}

// pair reports each reply that is held as the answer to the oldest request.
func (t *Tracker) pair(s *socket) {
	for i, given := range s.replies {
		t.reportReply(s, s.requests[i], given)
	}
	clear(s.requests[:len(s.replies)]) // so that their frames can be freed
	s.requests = s.requests[len(s.replies):]
	s.replies = nil
}

// checkStep puts a socket in step if it has been silent since the outbox was read, and that held none of its writes.
// The SDK keeps a write in the outbox until it has the reply.
func (t *Tracker) checkStep(s *socket) {
	if s.inStep || t.snapshot == nil || !t.snapshot.Exists {
		return
	}
	isSilent := len(s.replies) == len(s.requests) && !s.lastMessage.After(t.readAt)
	if isSilent && !slices.ContainsFunc(t.snapshot.Queue, s.maySend) {
		s.inStep = true
		t.pair(s)
	}
}

// settleTime is how long the SDK may take to delete a write from the outbox once it has the reply.
const settleTime = 15 * time.Millisecond

// realign improves the guess on a socket that is too busy ever to be in step. The writes that have left the outbox are
// those that have been answered, so any further replies must answer writes that we did not see. That goes by timing,
// so the replies stay uncertain, and it is done only once.
func (t *Tracker) realign(s *socket) {
	if s.inStep || s.isRealigned || len(s.replies) == 0 {
		return
	}
	newest := s.replies[len(s.replies)-1]
	if newest.at.After(t.readAt.Add(-settleTime)) {
		return // the reading may be from before that reply or from after it
	}
	pending := t.snapshot.counts()
	answered := slices.IndexFunc(s.requests, func(r *request) bool { return pending[r.frame] > 0 })
	for _, r := range s.requests {
		delete(pending, r.frame)
	}
	isEarlierWrite := func(entry Entry) bool {
		return pending[entry.ID] > 0 && s.maySend(entry) && t.wasPendingAtStart[entry.ID]
	}
	if answered < 0 || answered > len(s.replies) || slices.ContainsFunc(t.snapshot.Queue, isEarlierWrite) {
		return
	}
	s.isRealigned = true
	surplus := len(s.replies) - answered
	for _, given := range s.replies[:surplus] {
		t.reportUnpaired(s, given)
	}
	s.replies = s.replies[surplus:]
}

// maySend is false for a pending write that belongs to another tab. A tab's id is also the client id of its writes.
func (s *socket) maySend(entry Entry) bool {
	return entry.Tab == "" || len(s.clients) == 0 || s.clients[entry.Tab]
}
