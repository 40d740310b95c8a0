package driver

import (
	"time"

	"recached/idbdump"
)

// An EventKind says what an [Event] reports. Package source documents the kinds.
type EventKind int

// The kinds of event.
const (
	Read EventKind = iota
	SocketOpened
	MessageSent
	MessageReceived
	SocketClosed
)

// An Event is something that happened to a database that is being watched, or on a WebSocket of its origin.
type Event struct {
	Kind EventKind
	// Time is when the event arrived. For a read, it is when the read began.
	Time time.Time

	// DB is the database that was read, at version 0 if it does not exist. It is nil if the read failed with Err.
	DB  *idbdump.Database
	Err error

	// Socket is the WebSocket that any other kind of event is about.
	Socket Socket
	// Data is a message's bytes, or why the socket closed if that is known. It may hold a password.
	Data string
	// Clock is the browser's own time for a message, which gives the exact time between two of them.
	Clock time.Duration
}

// A Socket is a WebSocket in a running browser.
type Socket struct {
	ID string
	// URL is empty if the socket was made before the watch began. It may hold a password.
	URL string
	// Owner identifies what holds the socket, and OwnerType says whether that is a "tab", a "frame" or a "worker".
	Owner, OwnerType string
}
