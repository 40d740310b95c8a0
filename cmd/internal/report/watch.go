package report

import (
	"time"

	"recached/replay"
	"recached/replay/delivery"
)

// An EventName says what an [Event] reports.
type EventName string

// The names of the events. docs/watching.md explains each.
const (
	EventStart EventName = "start"
	EventNote  EventName = "note"
	EventEnd   EventName = "end"

	EventConnect       EventName = "connect"
	EventConnectFailed EventName = "connect-failed"
	EventAlreadyOpen   EventName = "already-open"
	EventDrop          EventName = "drop"

	EventReply      EventName = "reply"
	EventWaiting    EventName = "waiting"
	EventUnanswered EventName = "unanswered"
	EventUnpaired   EventName = "unpaired"
	EventError      EventName = "error"

	EventOutbox  EventName = "outbox"
	EventQueued  EventName = "queued"
	EventLeft    EventName = "left"
	EventItem    EventName = "item"
	EventLogged  EventName = "logged"
	EventChanged EventName = "changed"
)

// An Event is one thing that watch has seen. It has only the fields that suit its name.
type Event struct {
	Name EventName `json:"event"`
	Time time.Time `json:"time"`
	// Page names the tab, frame or worker that holds the socket, as in "tab 1".
	Page string `json:"page,omitempty"`
	// Server is the scheme and host of the socket's URL.
	Server string `json:"server,omitempty"`

	*WatchedWrite `json:",inline"`
	*WatchedKey   `json:",inline"`
	*WatchStart   `json:",inline"`
	*WatchEnd     `json:",inline"`
	Item          *WatchedItem `json:"item,omitzero"`

	Reply  string          `json:"reply,omitempty"`
	Result delivery.Result `json:"result,omitempty"`
	// Millis is the time from a write to its reply, or how long it has waited for one.
	Millis *float64 `json:"ms,omitzero"`
	// Certain is false if the reply may belong to an earlier write, which was sent before the watch began.
	Certain *bool `json:"certain,omitzero"`
	// Pending is how many writes the outbox held when it was last read, whatever their keys.
	Pending *int `json:"pending,omitzero"`
	// Message explains the event to a person.
	Message string `json:"message,omitempty"`
}

// A WatchedWrite is a command that the app has sent or stored, with any secret hidden.
type WatchedWrite struct {
	// Client and WireID are nil for a command that has no wire id.
	Client *replay.Bytes `json:"client"`
	WireID *string       `json:"wire_id"`
	// Command is empty if the bytes hold no command.
	Command []replay.Bytes `json:"command"`
	// Keys are the keys that it changes, with nothing hidden. They are only for choosing what to show.
	Keys []string `json:"-"`
}

// A WatchedKey is a key with its new value, which is nil if the key has gone.
type WatchedKey struct {
	Key   replay.Bytes  `json:"key"`
	Value *replay.Value `json:"value"`
}

// A WatchedItem is a request in a HoldSend outbox, without its payload.
type WatchedItem struct {
	Key         string `json:"key"`
	Kind        string `json:"kind"`
	State       string `json:"state"`
	Attempts    int    `json:"attempts"`
	StuckReason string `json:"stuck_reason,omitempty"`
	LastError   string `json:"last_error,omitempty"`
}

// WatchStart says what is being watched.
type WatchStart struct {
	Origin    string `json:"origin"`
	Partition string `json:"partition,omitempty"`
	Database  string `json:"database"`
	Storage   string `json:"storage"`
	// Exists is false if the app has not made the database yet.
	Exists bool `json:"exists"`
	// SeesReplies is set if the app's WebSockets are followed as well as its rows.
	SeesReplies bool `json:"sees_replies"`
}

// An Ending is why a watch ended.
type Ending string

// The endings.
const (
	Interrupted   Ending = "interrupted"
	TimeIsUp      Ending = "time-up"
	BrowserClosed Ending = "browser-closed"
)

// WatchEnd sums up a watch. A write counts each time that it is sent.
type WatchEnd struct {
	Ending  Ending        `json:"ending"`
	Watched time.Duration `json:"-"`
	// Events counts the events by name, and Results the replies to writes. An uncertain one never counts as "ran".
	Events  map[EventName]int       `json:"events"`
	Results map[delivery.Result]int `json:"results"`
	// Uncertain counts the replies that may belong to another write.
	Uncertain int `json:"uncertain"`
	// InFlight counts the writes that still waited for a reply.
	InFlight int `json:"in_flight"`
	// MedianMillis and SlowestMillis are nil if no reply is certain.
	MedianMillis  *float64 `json:"median_ms"`
	SlowestMillis *float64 `json:"slowest_ms"`
}
