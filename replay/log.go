package replay

import (
	"errors"
	"iter"
	"math"
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay/internal/engine"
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
	// Existed says whether the key was live before the row.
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

// A runner runs rows on an engine, and reuses its buffers.
type runner struct {
	*engine.Engine
	args    []resp.Arg
	command engine.Command
}

// run fills in what a row does, and returns the slot of its first key, if it has one.
func (u *runner) run(r *Record) (slot *engine.Slot) {
	frame, isFrame := r.Value.Payload()
	if r.Value.Kind == idbdump.Unreadable {
		r.Outcome, r.Problem = Unread, errors.New(r.Value.Data)
		return nil
	} else if !isFrame {
		r.Outcome, r.Problem = Refused, errNoFrame
		return nil
	}
	if u.args, r.Problem = resp.Parse(u.args[:0], frame, false); r.Problem == nil {
		u.command, r.Problem = engine.Parse(u.args)
		r.Name = u.command.Name
	}
	if r.Problem != nil {
		r.Outcome = Skipped
	}
	if r.Subject = subject(r, u.args); r.Subject != "" || r.Name == "PEXPIREAT" && r.Problem == nil {
		slot = u.Slot(r.Subject)
		r.Existed = u.Live(slot)
	}
	if r.Problem != nil {
		return slot
	}
	if r.Problem = u.Run(&u.command, slot); r.Problem != nil {
		r.Outcome = Refused
	} else if r.Relative = u.command.Expiry == "EX" || u.command.Expiry == "PX"; u.command.Expiry == "PXAT" || r.Name == "PEXPIREAT" {
		r.Deadline = uint64(max(u.command.Number, 1))
	}
	return slot
}

// subject is the key that a row is about, even if the row is damaged further on.
func subject(r *Record, args []resp.Arg) string {
	if len(args) < 2 || r.Name == "DEDUP" {
		return ""
	}
	return args[1].Text()
}

func (c *Cache) replayLog(twins *twins) {
	rows := c.DB.Rows(WAL)
	c.Log = make([]Record, len(rows))
	u, parts := runner{Engine: c.engine}, make([]idbdump.Key, 0, 3)
	counts := [...]*int{Applied: &c.Counts.Applied, Refused: &c.Counts.Refused, Skipped: &c.Counts.Skipped, Unread: new(int)}
	for i := range rows {
		r := &c.Log[i]
		r.Row = &rows[i]
		if parts = r.Key.AppendElements(parts[:0]); len(parts) == 3 {
			if t, ok := parts[0].Number(); ok && !math.IsInf(t, 0) {
				r.Time, r.Session = t, tag(parts[1])
			}
		}
		slot := u.run(r)
		*counts[r.Outcome]++
		if r.Problem != nil {
			c.noteUnmodelled(WAL, r.Row, r.Problem)
		}
		if slot == nil {
			continue
		}
		slot.Rows = append(slot.Rows, int32(i))
		if r.Outcome == Applied && r.Name == "DEL" {
			for _, key := range u.command.Args[1:] {
				if other := u.Slot(key.Raw); len(other.Rows) == 0 || other.Rows[len(other.Rows)-1] != int32(i) {
					other.Rows = append(other.Rows, int32(i))
				}
			}
		}
		if r.Outcome != Skipped {
			twins.offer(i, r, &u.command)
		}
		if i > 0 && rebuilds(&c.Log[i-1], r, &u.command) {
			c.Log[i-1].Rebuild, r.Rebuild = true, true
		}
	}
}

// rebuilds reports whether r continues the rebuilding of a key that the row before it began.
func rebuilds(before, r *Record, command *engine.Command) bool {
	if before.Subject != r.Subject || before.Time != r.Time || before.Session != r.Session || r.Time == 0 || r.Outcome != Applied {
		return false
	}
	switch r.Name {
	case "SET", "HSET", "RPUSH", "SADD", "ZADD":
		return before.Name == "DEL"
	case "JSET":
		return before.Name == "DEL" && command.Args[1].Raw == "$"
	}
	return r.Name == "PEXPIREAT" && before.Rebuild
}

// ByTool reports whether this tool keyed the row.
func (r *Record) ByTool() bool { return strings.HasPrefix(r.Session, ToolTag) }

// Histories yields each key that the log names, with the positions in Log of its rows.
func (c *Cache) Histories() iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		for _, slot := range c.engine.Slots {
			if len(slot.Rows) > 0 && !yield(slot.Key, slot.Rows) {
				return
			}
		}
	}
}

// History returns the positions in Log of a key's rows.
func (c *Cache) History(key string) []int32 {
	if slot := c.engine.Find(key); slot != nil {
		return slot.Rows
	}
	return nil
}

// Trace replays one key. With each of its rows it yields a function for the value at that point,
// which is nil if the key is deleted, and may have expired.
func (c *Cache) Trace(key string) iter.Seq2[int, func() *Value] {
	return func(yield func(int, func() *Value) bool) {
		u := runner{Engine: engine.New(c.At.UnixMilli(), false)}
		slot := u.Slot(key)
		value := func() *Value {
			if slot.Type == "" {
				return nil
			}
			return new(valueOf(slot))
		}
		for _, i := range c.History(key) {
			if u.run(&Record{Row: c.Log[i].Row}); !yield(int(i), value) {
				return
			}
		}
	}
}
