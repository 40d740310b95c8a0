package replay

import (
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/resp"
)

// ToolTag starts each session tag that this tool writes, which makes it sort before any UUID.
const ToolTag = "!"

// An Outcome is what replay does with a row.
type Outcome uint8

// The outcomes. Replay goes on after each.
const (
	Applied Outcome = iota
	// Refused means that the engine answered with an error.
	Refused
	// Skipped means that the frame or its arguments are invalid.
	Skipped
	// Unread means that the row's value could not be read.
	Unread
)

func (o Outcome) String() string {
	return [...]string{"applied", "refused", "skipped", "unreadable"}[o]
}

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// A Record is one row of the log.
type Record struct {
	*idbdump.Row
	// Time and Session are from a key [t, session, seq]. They are 0 and "" under any other key.
	Time    float64
	Session string
	// Name is the command in upper case, and Subject its first key. Either may be empty.
	Name, Subject string
	// Deadline is the absolute expiry time that the row gives, in Unix ms, or 0.
	Deadline uint64
	// Problem is why the row was not applied.
	Problem error
	Outcome Outcome
	// Relative marks a SET whose time to live starts afresh at each load.
	Relative bool
	// Rebuild marks a DEL and the commands right after it that make the key anew: how the SDK
	// saves what a server sent, though a local delete and write can look the same.
	Rebuild bool
	// Existed says whether the key was live before the row. It is not kept for a SET.
	Existed bool
}

// When returns the time in the row's key. Snapshots and migrated rows have none.
func (r *Record) When() (time.Time, bool) {
	return time.UnixMilli(int64(min(r.Time, words.LastMillis))), r.Time > 0
}

// Seq returns the row's number within its session, or its numeric key.
func (r *Record) Seq() (float64, bool) {
	if parts := r.Key.AppendElements(make([]idbdump.Key, 0, 3)); len(parts) == 3 {
		return parts[2].Number()
	}
	return r.Key.Number()
}

// Command returns the row's elements, or nil if it is no frame.
func (r *Record) Command() []string { return Decode(r.Value) }

// Decode returns the elements of the frame in a value, or nil if it holds none.
func Decode(value idbdump.Value) []string {
	frame, _ := value.Payload()
	args, err := resp.Parse(make([]resp.Arg, 0, 8), frame, false)
	if err != nil {
		return nil
	}
	return raw(args)
}

// Encode returns the frame that an SDK writes for a command.
func Encode(command ...string) string { return resp.Encode(command) }

func raw(args []resp.Arg) []string {
	command := make([]string, len(args))
	for i, arg := range args {
		command[i] = arg.Raw
	}
	return command
}

// tag returns a key's element as a session's name. SDKs write strings.
func tag(element idbdump.Key) string {
	if text, ok := element.Text(); ok {
		return text
	}
	return element.String()
}

// ByTool reports whether this tool keyed the row.
func (r *Record) ByTool() bool { return strings.HasPrefix(r.Session, ToolTag) }
