package replay

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"recached/idbdump"
	"recached/internal/parallel"
	"recached/replay/internal/engine"
	"recached/replay/internal/resp"
)

// outboxKeyParts is the length of the key of an outbox row from SDK 0.5 on: [tab id, number].
const outboxKeyParts = 2

// A Write is a pending write: one row of the outbox.
type Write struct {
	*idbdump.Row
	// Frame is the bytes that are sent to the server.
	Frame string
	// Tag is the tab id in the row's key, or "" if the key has none. A reload moves every pending write to
	// the new tab, so this need not be the tab that made the write.
	Tag string
	// Client and WireID are the client id and the wire id in the frame. Client is empty if the write has no wire id.
	Client string
	WireID int64
	// Command is the command's name and arguments, without the DEDUP and the two ids in front of them.
	// It is nil if the frame cannot be parsed.
	Command []string
	// Name is the command in upper case, and Keys are the keys that it changes.
	Name string
	Keys []string
	// Problem is why every server would refuse the write, or why its effect is unknown. [Write.Refused] says which.
	Problem error
	// CopyOf is the position in [Cache.Pending] of the first write that has the same client id, wire id and bytes
	// as this one. It is -1 if this is the first, or has no wire id.
	CopyOf int
	// Clashes is set if an earlier write has the same client id and wire id, but different bytes.
	Clashes bool
	// Twin is the position in [Cache.Log] of this write's log row, which is the row that the SDK saved together
	// with it. It is -1 if none was found.
	Twin int
	// TwinUnsure is set if Twin may be the wrong row. The SDK logs a change from the server in the same way as a
	// local one, so several rows can fit.
	TwinUnsure bool

	parsed engine.Command
	// failsWhenRun is set if Problem shows only when the write runs, which is after the server has checked its wire id.
	failsWhenRun bool
	// isBinary is set if the write has a wire id and is not all UTF-8.
	isBinary bool
}

// isPubSub reports whether the write publishes a message or changes a subscription. Those change no key.
func (w *Write) isPubSub() bool {
	return w.Name == "PUBLISH" || w.Name == "SUBSCRIBE" || w.Name == "UNSUBSCRIBE"
}

// Numbered reports whether the row's key is a plain number, as in mobile SDKs and in browser SDKs before 0.5.
func (w *Write) Numbered() bool {
	_, isNumber := w.Key.Number()
	return isNumber
}

// HasName reports whether what a user typed is the write's row key, its wire id, or CLIENT:WIRE_ID, where the start of
// the client id is enough. A position in the outbox is no name, because it means another write once one is removed.
func (w *Write) HasName(name string) bool {
	if strings.ReplaceAll(name, " ", "") == w.Key.String() {
		return true
	}
	colon := strings.LastIndexByte(name, ':')
	clientPrefix, wireID := name[:max(colon, 0)], name[colon+1:]
	return w.Client != "" && wireID == strconv.FormatInt(w.WireID, 10) && strings.HasPrefix(w.Client, clientPrefix)
}

// Refused reports whether every server would refuse the write, no matter what keys it holds.
func (w *Write) Refused() bool {
	return w.Problem != nil && w.Value.Kind != idbdump.Unreadable && !errors.Is(w.Problem, ErrUnmodelled)
}

// MayNeedNewServer reports whether a server before 0.5 refuses this write, or the writes behind it.
func (w *Write) MayNeedNewServer() bool { return w.isBinary || w.Name == "SUBSCRIBE" }

func isNotUTF8(text string) bool { return !utf8.ValidString(text) }

// readOutbox fills in Pending, apart from the writes' log rows.
func (c *Cache) readOutbox() {
	rows := c.DB.Rows(Outbox)
	c.Pending = make([]Write, len(rows))
	parallel.Batches(len(rows), func() func(int) {
		emptyServer := c.newStore(engine.ServerStore)
		keyParts := make([]idbdump.Key, 0, outboxKeyParts)
		return func(i int) {
			write := &c.Pending[i]
			*write = Write{Row: &rows[i], CopyOf: -1, Twin: -1}
			keyParts = write.Key.AppendElements(keyParts[:0])
			if len(keyParts) == outboxKeyParts {
				write.Tag = tabIDOf(keyParts[0])
			}
			write.Problem = write.parse()
			write.isBinary = write.Client != "" && slices.ContainsFunc(write.Command, isNotUTF8)
			if write.Problem == nil && !write.isPubSub() {
				write.Problem = write.tryOnMissingKey(emptyServer)
				write.failsWhenRun = write.Problem != nil
			}
		}
	})
	for i := range c.Pending {
		if write := &c.Pending[i]; write.Problem != nil {
			c.noteIfUnmodelled(Outbox, write.Row, write.Problem)
		}
	}
	c.sortByWireID()
}

// parse reads the row's value as a server would, and fills in the fields that come from it.
func (w *Write) parse() error {
	if w.Value.Kind == idbdump.Unreadable {
		return errors.New(w.Value.Data)
	}
	frame, isTextOrBytes := w.Value.Payload()
	if !isTextOrBytes {
		return errNotTextOrBytes
	}
	w.Frame = frame
	args, err := resp.Parse(make([]resp.Arg, 0, 6), frame, resp.Strict)
	if err != nil {
		return err
	}
	if strings.EqualFold(args[0].Text(), "DEDUP") {
		w.Client, w.WireID, err = engine.ParseDedup(args[1:])
		if err != nil {
			w.Command = argStrings(args)
			return err
		}
		args = args[3:] // what follows DEDUP, the client id and the wire id
	}
	w.Command = argStrings(args)
	w.parsed, err = engine.Parse(args)
	w.Name = w.parsed.Name
	if err == nil && !w.isPubSub() {
		w.Keys = w.Command[1 : 1+len(w.parsed.Keys())]
	}
	return err
}

// tryOnMissingKey runs the write to find the errors that only show when it runs, such as invalid JSON.
// It ignores an error that the write might not get if the key had a value.
func (w *Write) tryOnMissingKey(server *engine.Store) error {
	err := server.Run(&w.parsed, &engine.Entry{})
	if errors.Is(err, ErrAlways) || errors.Is(err, ErrUnmodelled) {
		return err
	}
	return nil
}
