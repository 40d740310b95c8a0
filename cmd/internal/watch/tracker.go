// Package watch turns what a source.Watch sees into events for the user. It pairs each write with the server's reply,
// and compares each reading of the cache with the one before. It does no input or output, and has no clock.
package watch

import (
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
	"recached/replay/delivery"
	"recached/replay/server"
)

// A Tracker follows one cache, and the sockets of its origin.
type Tracker struct {
	wantsKey func(key string) bool
	// isLive is set for a running browser, of which only the outbox is read.
	isLive  bool
	decoder server.Decoder

	// sockets are in the order in which they were first seen.
	sockets []*socket
	// pages has the name of each tab, frame and worker that has talked to a server.
	pages map[string]string
	// servers holds the URLs, without their queries, that have turned out to be Recached's.
	servers map[string]bool
	history history

	// snapshot is nil until the cache has been read. readAt is when that read began.
	snapshot *Snapshot
	readAt   time.Time
	// wasPendingAtStart holds the IDs of the entries in the first reading.
	wasPendingAtStart map[string]bool

	events    []*report.Event
	summary   report.WatchEnd
	latencies []float64
}

// New returns a tracker that reports only the writes to the keys that wantsKey accepts.
func New(isLive bool, wantsKey func(key string) bool) *Tracker {
	return &Tracker{
		wantsKey: wantsKey,
		isLive:   isLive,
		pages:    map[string]string{},
		servers:  map[string]bool{},
		history:  newHistory(),
		summary:  report.WatchEnd{Events: map[report.EventName]int{}, Results: map[delivery.Result]int{}},
	}
}

// Take returns the events since the last call.
func (t *Tracker) Take() []*report.Event {
	events := t.events
	t.events = nil
	return events
}

// Note adds a message for the user.
func (t *Tracker) Note(at time.Time, message string) {
	t.add(&report.Event{Name: report.EventNote, Time: at, Message: message})
}

// add reports an event, unless it is about a key that is not wanted.
func (t *Tracker) add(event *report.Event) {
	if !t.wants(event) {
		return
	}
	t.events = append(t.events, event)
	t.summary.Events[event.Name]++
	if event.Name != report.EventReply {
		return
	}
	if *event.Certain {
		t.latencies = append(t.latencies, *event.Millis)
	} else {
		t.summary.Uncertain++
	}
	if *event.Certain || isTrouble(event) {
		t.summary.Results[event.Result]++
	}
}

// isTrouble reports whether a reply says that some write has not run.
func isTrouble(reply *report.Event) bool { return reply.Result != delivery.Ran }

func (t *Tracker) wants(event *report.Event) bool {
	switch {
	case event.Name == report.EventReply && !*event.Certain && isTrouble(event):
		return true // it may be the reply to a write that is wanted
	case event.Item != nil:
		return t.wantsKey(event.Item.Key)
	case event.WatchedKey != nil:
		return t.wantsKey(string(event.Key))
	case event.WatchedWrite != nil && event.Name != report.EventError:
		return t.wantsWrite(event.WatchedWrite)
	}
	return true
}

func (t *Tracker) wantsWrite(write *report.WatchedWrite) bool {
	return len(write.Keys) == 0 || slices.ContainsFunc(write.Keys, t.wantsKey)
}

// OnSocket takes any event but a read.
func (t *Tracker) OnSocket(event source.Event) {
	s := t.socketOf(event)
	switch event.Kind {
	case source.EventOpened:
		t.opened(s, event.Time)
	case source.EventSent:
		t.sent(s, event)
	case source.EventReceived:
		t.received(s, event)
	case source.EventClosed:
		t.closed(s, event.Time, event.Data)
	}
}

// Tick reports what has waited too long. Call it a few times a second.
func (t *Tracker) Tick(now time.Time) {
	for _, s := range t.sockets {
		if len(s.replies) > 0 && now.Sub(s.replies[0].at) >= holdReplies {
			t.pair(s)
		}
		t.reportWaiting(s, now)
	}
	t.history.forgetOld(now, t.snapshot)
}

// End reports what is still open, and then the summary.
func (t *Tracker) End(now time.Time, ending report.Ending, watched time.Duration) {
	for _, s := range slices.Clone(t.sockets) {
		if ending == report.BrowserClosed {
			t.closed(s, now, "the browser closed")
			continue
		}
		t.pair(s)
		for _, r := range s.requests {
			if r.isWrite && t.wantsWrite(r.write) {
				t.summary.InFlight++
			}
		}
	}
	t.summary.Ending = ending
	t.summary.Watched = watched
	if len(t.latencies) > 0 {
		slices.Sort(t.latencies)
		t.summary.MedianMillis = &t.latencies[len(t.latencies)/2]
		t.summary.SlowestMillis = &t.latencies[len(t.latencies)-1]
	}
	end := &report.Event{Name: report.EventEnd, Time: now, WatchEnd: &t.summary}
	if t.snapshot != nil {
		end.Pending = &t.snapshot.Pending
	}
	t.events = append(t.events, end)
}
