package replay

import (
	"errors"
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/engine"
	"recached/replay/internal/resp"
)

// ToolTag is the first character of every tab id that this tool puts into the key of a row.
// It makes those ids sort before the UUIDs of real tabs.
const ToolTag = "!"

// An Outcome is what a reload does with a log row.
type Outcome uint8

// The outcomes. Whichever a row has, the reload goes on to the next row.
const (
	// Applied means that the command ran.
	Applied Outcome = iota
	// Refused means that the command answered with an error, or that this package does not simulate it.
	Refused
	// Skipped means that the row holds no command, or one whose arguments are invalid.
	Skipped
	// Unread means that this tool could not read the row's value, so what the app does with it is unknown.
	Unread
)

// String returns the outcome's name.
func (o Outcome) String() string {
	return [...]string{Applied: "applied", Refused: "refused", Skipped: "skipped", Unread: "unreadable"}[o]
}

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// logKeyParts is the length of the key of a log row from SDK 0.5 on: [time, tab id, sequence number].
const logKeyParts = 3

// A Record is one log row, and what a reload does with it.
type Record struct {
	*idbdump.Row
	// Time is when the row was written, in Unix milliseconds, and Session is the id of the tab that wrote it.
	// Both come from the row's key. They are 0 and "" if the key is not [time, tab id, sequence number].
	Time    float64
	Session string
	// Name is the command in upper case, and Subject is the first key that it names. Either may be empty.
	Name, Subject string
	// Deadline is the expiry time that the command sets with PXAT or PEXPIREAT, in Unix milliseconds, or 0.
	Deadline uint64
	// Problem is why the row was not applied.
	Problem error
	Outcome Outcome
	// Relative is set for a SET with EX or PX, whose time to live starts again at every reload.
	Relative bool
	// Rebuild is set for a DEL, and for the commands right after it that create the same key again. That is how
	// the SDK logs a value that the server sent, though the app deleting and writing a key can look the same.
	Rebuild bool
	// Existed says whether the key had a value, not yet expired, before this row. It is always false for a SET.
	Existed bool
}

// When returns the time in the row's key, and whether there is one. Rows from SDKs before 0.5 have none,
// and neither have the rows that this tool migrated from them or wrote as a snapshot.
func (r *Record) When() (time.Time, bool) {
	return time.UnixMilli(int64(min(r.Time, words.LastMillis))), r.Time > 0
}

// Seq returns the row's sequence number, which each tab counts from 0. If the row's whole key is a number,
// it returns that. For any other key it returns false.
func (r *Record) Seq() (float64, bool) {
	parts := r.Key.AppendElements(make([]idbdump.Key, 0, logKeyParts))
	if len(parts) == logKeyParts {
		return parts[2].Number()
	}
	return r.Key.Number()
}

// ByTool reports whether the row's key was made by this tool, and not by a tab.
func (r *Record) ByTool() bool { return strings.HasPrefix(r.Session, ToolTag) }

// Command returns the name and arguments of the row's command, or nil if the row holds none.
func (r *Record) Command() []string { return Decode(r.Value) }

// Decode returns the name and arguments of the command in a row's value, or nil if the value holds none.
func Decode(value idbdump.Value) []string {
	frame, _ := value.Payload()
	args, err := resp.Parse(make([]resp.Arg, 0, 8), frame, resp.Lenient)
	if err != nil {
		return nil
	}
	return argStrings(args)
}

// Encode returns the bytes that an SDK stores and sends for a command.
func Encode(command ...string) string { return resp.Encode(command) }

func argStrings(args []resp.Arg) []string {
	command := make([]string, len(args))
	for i, arg := range args {
		command[i] = arg.Raw
	}
	return command
}

// tabIDOf returns the tab id in a part of a row's key. The SDKs write a string. Anything else is given as JSON.
func tabIDOf(part idbdump.Key) string {
	if text, ok := part.Text(); ok {
		return text
	}
	return part.String()
}

// A rowDecoder parses log rows one at a time, and reuses its buffers.
type rowDecoder struct {
	args []resp.Arg
	// command is from the row that was decoded last. It is valid only if that row has no Problem.
	command engine.Command
}

// decode fills in the fields of a Record that follow from the row's value alone. It reports whether the row's command
// names one of the app's keys, which is then in record.Subject.
func (d *rowDecoder) decode(record *Record) (namesAppKey bool) {
	if record.Value.Kind == idbdump.Unreadable {
		record.Outcome = Unread
		record.Problem = errors.New(record.Value.Data)
		return false
	}
	frame, isTextOrBytes := record.Value.Payload()
	if !isTextOrBytes {
		record.Outcome = Refused
		record.Problem = errNotTextOrBytes
		return false
	}
	d.args, record.Problem = resp.Parse(d.args[:0], frame, resp.Lenient)
	if record.Problem == nil {
		d.command, record.Problem = engine.Parse(d.args)
		record.Name = d.command.Name
	}
	// A row that is damaged after its key still belongs in that key's history.
	if len(d.args) > 1 && record.Name != "DEDUP" {
		record.Subject = d.args[1].Text()
	}
	if record.Problem != nil {
		record.Outcome = Skipped
		return record.Subject != ""
	}
	command := &d.command
	if command.Unmodelled == "" {
		if command.Expiry == "PXAT" || command.Name == "PEXPIREAT" {
			record.Deadline = uint64(max(command.Number, 1))
		} else {
			record.Relative = command.Expiry != ""
		}
	}
	// An empty Subject means that the command names no key, except in a PEXPIREAT, which accepts "" as a key.
	return record.Subject != "" || record.Name == "PEXPIREAT"
}

// run decodes a row, runs its command and fills in the outcome.
// A caller that already has the entry of the row's key passes it, to save a lookup. Others pass nil.
func (d *rowDecoder) run(store *engine.Store, record *Record, entry *engine.Entry) {
	namesAppKey := d.decode(record)
	if namesAppKey && entry == nil {
		entry = store.Entry(record.Subject)
	}
	if record.Problem != nil {
		return
	}
	record.Existed = store.IsLive(entry) && record.Name != "SET"
	record.Problem = store.Run(&d.command, entry)
	if record.Problem != nil {
		record.Outcome = Refused
		record.Relative = false
	}
}
