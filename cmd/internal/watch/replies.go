package watch

import (
	"regexp"
	"strings"
	"time"

	"recached/cmd/internal/report"
	"recached/replay/delivery"
	"recached/replay/server"
)

// slowReply is how long a write may wait for its reply before it is reported by itself.
const slowReply = time.Second

// aboutLogin matches an error that may quote a password or a token.
var aboutLogin = regexp.MustCompile(`(?i) .*(auth|hello|pass|token)`)

func resultOf(given server.Reply) delivery.Result {
	switch {
	case given.IsDuplicate():
		return delivery.Duplicate
	case given.IsDeferral():
		return delivery.Deferred
	case given.IsError():
		return delivery.Refused
	}
	return delivery.Ran
}

// millis rounds to a tenth of a millisecond, beyond which a browser's times say little.
func millis(d time.Duration) *float64 {
	return new(float64(d.Round(100*time.Microsecond)) / float64(time.Millisecond))
}

// firstWordOf returns a reply without any words that could quote a secret which was sent before the watch began.
func firstWordOf(given server.Reply) string {
	if strings.HasPrefix(given.Text, "$") {
		return "$[hidden]"
	}
	first, _, hasMore := strings.Cut(given.Text, " ")
	if hasMore {
		return first + " [hidden]"
	}
	return first
}

func (t *Tracker) noteOn(s *socket, at time.Time, message string) {
	note := s.event(report.EventNote, at)
	note.Message = message
	t.add(note)
}

func (t *Tracker) reportReply(s *socket, answered *request, given reply) {
	event := s.event(report.EventReply, given.at)
	event.WatchedWrite = answered.write
	event.Reply = given.Text
	event.Result = resultOf(given.Reply)
	event.Millis = millis(given.clock - answered.clock)
	event.Certain = new(s.inStep)
	answersAWrite := s.inStep && answered.isWrite
	if s.missedOpening() && !answersAWrite && aboutLogin.MatchString(given.Text) {
		event.Reply = firstWordOf(given.Reply)
	}
	t.history.noteReply(answered.frame, event.Result, s.inStep, given.at)
	if !answered.isWrite {
		// The SDK tries several CLIENT options on every server, and ignores an old server's refusal.
		if !given.IsError() || nameOf(answered.write) == "CLIENT" {
			return
		}
		event.Name = report.EventError
	}
	if !s.inStep && !s.warnedOfDoubt {
		s.warnedOfDoubt = true
		t.noteOn(s, given.at, "This socket was open before the watch began, and earlier writes may still be "+
			"unanswered. So a reply that is marked as uncertain may belong to an earlier write. Reload to be sure.")
	}
	if event.Result == delivery.Duplicate && s.inStep {
		event.Message = answered.ifSkipped
	}
	t.add(event)
}

func (t *Tracker) reportUnpaired(s *socket, given reply) {
	event := s.event(report.EventUnpaired, given.at)
	event.Reply = firstWordOf(given.Reply)
	event.Result = resultOf(given.Reply)
	event.Message = "to a command sent before the watch began"
	if !s.missedOpening() {
		event.Reply = given.Text
		event.Message = "to no command"
	}
	t.add(event)
	if s.inStep {
		s.inStep = false
		t.noteOn(s, given.at, "There were more replies than commands, so the last replies on this socket may have "+
			"been shown with the wrong writes.")
	}
}

func (t *Tracker) reportWaiting(s *socket, now time.Time) {
	for _, r := range s.requests[len(s.replies):] {
		if r.isWrite && !r.reportedWaiting && now.Sub(r.at) >= slowReply {
			r.reportedWaiting = true
			t.add(r.event(s, report.EventWaiting, now))
		}
	}
}

func (t *Tracker) reportUnanswered(s *socket, at time.Time) {
	for _, r := range s.requests {
		t.history.noteReply(r.frame, delivery.Unknown, true, at)
		if r.isWrite {
			event := r.event(s, report.EventUnanswered, at)
			event.Result = delivery.Unknown
			t.add(event)
		}
	}
}

// event describes a request that has had no reply.
func (r *request) event(s *socket, name report.EventName, at time.Time) *report.Event {
	event := s.event(name, at)
	event.WatchedWrite = r.write
	event.Millis = millis(at.Sub(r.at))
	return event
}
