package replay

import (
	"errors"
	"strings"

	"recached/idbdump"
	"recached/internal/parallel"
	"recached/replay/internal/engine"
	"recached/replay/internal/resp"
)

// A Write is one row of the outbox.
type Write struct {
	*idbdump.Row
	// Frame is what is sent.
	Frame string
	// Tag is the session in a key [session, id], which need not be the one that made the write.
	Tag string
	// Client and WireID are from the DEDUP envelope. Client is empty for a frame with none.
	Client string
	WireID int64
	// Command is what the envelope holds. It is nil if the frame does not parse.
	Command []string
	// Name is the command in upper case, and Keys are the keys that it writes.
	Name string
	Keys []string
	// Problem is why no server can run the frame, or why that is not known.
	Problem error
	// CopyOf is the position of the first write with the same envelope and bytes, or -1.
	CopyOf int
	// Clashes means that an earlier write with other bytes has the same envelope.
	Clashes bool
	// Twin is the position in Log of the row that was written with it, or -1.
	Twin int
	// TwinUnsure means that another row could be the twin, since what a server sends is logged like a local write.
	TwinUnsure bool

	parsed engine.Command
}

// pubSub reports whether the write is a message or a subscription, which changes no key.
func (w *Write) pubSub() bool {
	return w.Name == "PUBLISH" || w.Name == "SUBSCRIBE" || w.Name == "UNSUBSCRIBE"
}

// Numbered reports whether the row has the numeric key of an SDK before 0.5, or of a mobile one.
func (w *Write) Numbered() bool {
	_, ok := w.Key.Number()
	return ok
}

// Refused reports whether every server refuses the frame, whatever it holds.
func (w *Write) Refused() bool {
	return w.Problem != nil && w.Value.Kind != idbdump.Unreadable && !errors.Is(w.Problem, ErrUnmodelled)
}

func (c *Cache) readOutbox() {
	rows := c.DB.Rows(Outbox)
	c.Pending = make([]Write, len(rows))
	parallel.Batches(len(rows), func() func(int) {
		trial, parts := engine.New(c.At.UnixMilli(), true), make([]idbdump.Key, 0, 2)
		return func(i int) {
			w := &c.Pending[i]
			*w = Write{Row: &rows[i], CopyOf: -1, Twin: -1}
			if parts = w.Key.AppendElements(parts[:0]); len(parts) == 2 {
				w.Tag = tag(parts[0])
			}
			w.Problem = w.parse(trial)
		}
	})
	for i := range c.Pending {
		if w := &c.Pending[i]; w.Problem != nil {
			c.noteUnmodelled(Outbox, w.Row, w.Problem)
		}
	}
	c.sortByWireID()
}

// parse reads the frame as a server does, and tries it on an empty key for faults that no state excuses.
func (w *Write) parse(trial *engine.Engine) error {
	var isFrame bool
	if w.Frame, isFrame = w.Value.Payload(); w.Value.Kind == idbdump.Unreadable {
		return errors.New(w.Value.Data)
	} else if !isFrame {
		return errNoFrame
	}
	args, err := resp.Parse(make([]resp.Arg, 0, 6), w.Frame, true)
	if err != nil {
		return err
	}
	if strings.EqualFold(args[0].Text(), "DEDUP") {
		if w.Client, w.WireID, err = engine.Unwrap(args[1:]); err != nil {
			w.Command = raw(args)
			return err
		}
		args = args[3:]
	}
	w.parsed, err = engine.Parse(args)
	if w.Command, w.Name = raw(args), w.parsed.Name; err != nil || w.pubSub() {
		return err
	}
	w.Keys = w.Command[1 : 1+len(w.parsed.Keys())]
	if err := trial.Run(&w.parsed, &engine.Slot{}); errors.Is(err, ErrAlways) || errors.Is(err, ErrUnmodelled) {
		return err
	}
	return nil
}
