package watch

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
)

// defaultSyncPort is where a Recached server listens for WebSockets, unless it is told otherwise.
const defaultSyncPort = "6380"

// A socket is a WebSocket of the origin. Nothing is reported of it until it turns out to be Recached's.
type socket struct {
	id, owner, ownerType string
	// endpoint is the URL without its query, and address the part of that which may be shown.
	// Both are empty if the socket was made before the watch began.
	endpoint, address string
	// openedAt is zero unless we saw the socket open.
	openedAt time.Time
	// page is empty until the socket is known to be Recached's.
	page string

	// inStep is set once it is known that each reply answers the oldest of requests.
	inStep bool
	// isRealigned is set once the outbox has given a guess at that.
	isRealigned bool
	// requests are those that have not been reported as answered, oldest first.
	requests []*request
	// replies are held back while the socket is not in step. There are never more of them than of requests.
	replies []reply
	// clients holds the client ids of the writes that were sent on it.
	clients     map[string]bool
	lastMessage time.Time
	// warnedOfDoubt and warnedOfJoinedReplies keep a note from being repeated.
	warnedOfDoubt, warnedOfJoinedReplies bool
}

func (s *socket) isRecached() bool { return s.page != "" }

// missedOpening reports whether messages may have passed that we did not see.
func (s *socket) missedOpening() bool { return s.openedAt.IsZero() }

func (s *socket) event(name report.EventName, at time.Time) *report.Event {
	return &report.Event{Name: name, Time: at, Page: s.page}
}

func (t *Tracker) socketOf(event source.Event) *socket {
	described := event.Socket
	for _, s := range t.sockets {
		if s.id == described.ID {
			return s
		}
	}
	s := &socket{id: described.ID, owner: described.Owner, ownerType: described.OwnerType, clients: map[string]bool{}}
	if described.URL != "" {
		s.endpoint, _, _ = strings.Cut(described.URL, "?")
		s.address = t.decoder.Address(described.URL)
	}
	t.sockets = append(t.sockets, s)
	return s
}

func (t *Tracker) opened(s *socket, at time.Time) {
	s.openedAt = at
	s.inStep = true
	if t.servers[s.endpoint] {
		t.recognise(s, at)
	}
}

// recognise takes a socket for Recached's, and reports its start.
func (t *Tracker) recognise(s *socket, at time.Time) {
	if s.isRecached() {
		return
	}
	s.page = t.pageName(s)
	if s.endpoint != "" {
		t.servers[s.endpoint] = true
	}
	if s.missedOpening() {
		t.add(s.event(report.EventAlreadyOpen, at))
		return
	}
	connect := s.event(report.EventConnect, s.openedAt)
	connect.Server = s.address
	t.add(connect)
}

// pageName numbers the tabs, frames and workers together, in the order in which they first appear.
func (t *Tracker) pageName(s *socket) string {
	if t.pages[s.owner] == "" {
		t.pages[s.owner] = fmt.Sprintf("%s %d", s.ownerType, len(t.pages)+1)
	}
	return t.pages[s.owner]
}

func (t *Tracker) closed(s *socket, at time.Time, reason string) {
	t.sockets = slices.DeleteFunc(t.sockets, func(other *socket) bool { return other == s })
	event := s.event(report.EventDrop, at)
	event.Server = s.address
	event.Message = t.decoder.Hide(reason)
	switch {
	case s.isRecached():
		t.pair(s)
		t.add(event)
		t.reportUnanswered(s, at)
	case s.missedOpening() && t.looksLikeServer(s.endpoint):
		event.Name = report.EventConnectFailed
		event.Page = t.pageName(s)
		t.add(event)
	}
}

// looksLikeServer judges a socket that never opened, and so has only its URL to go by.
func (t *Tracker) looksLikeServer(endpoint string) bool {
	parsed, err := url.Parse(endpoint)
	return t.servers[endpoint] || err == nil && parsed.Port() == defaultSyncPort
}
