package replay

import (
	"fmt"
	"maps"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// MaxFrame is the server's default limit on one message.
const MaxFrame = 8 << 20

// A Fate is what a server does with a pending write that it has not seen before.
type Fate string

// The fates.
const (
	Runs Fate = "runs"
	// Duplicate is a write that is answered +DUP and deleted, without running.
	Duplicate Fate = "skipped"
	// Rejected is a write that is refused, and deleted for good.
	Rejected Fate = "refused"
	// Blocks is a write that ends the connection each time, and Waits any write behind it.
	Blocks Fate = "blocks"
	Waits  Fate = "waits"
	// Unknown is a write that is unreadable or not modelled.
	Unknown Fate = "unknown"
)

// A Forecast is what a reconnect does. Stored rows cannot prove what a server has already
// applied, so it supposes that the server has seen none of the pending writes.
type Forecast struct {
	// Fates and Reasons have one element for each pending write.
	Fates   []Fate
	Reasons []string
	// Server is what the server holds afterwards, or nil if what it holds now is not known.
	Server State
}

// Count returns how many writes have a fate.
func (f Forecast) Count(fate Fate) (n int) {
	for _, found := range f.Fates {
		if found == fate {
			n++
		}
	}
	return n
}

// Reconnect sends the outbox to a server that holds a state, which is nil if it is not known.
// The server keeps one high-water mark for each client, and moves it when a write succeeds.
func (c *Cache) Reconnect(server State) Forecast {
	f := Forecast{Fates: make([]Fate, len(c.Pending)), Reasons: make([]string, len(c.Pending))}
	store := engine.New(c.At.UnixMilli(), true)
	for key, value := range server {
		value.load(store, key)
	}
	marks, blocked := map[string]int{}, false
	for i := range c.Pending {
		w := &c.Pending[i]
		mark, marked := marks[w.Client]
		switch {
		case blocked:
			f.Fates[i], f.Reasons[i] = Waits, "it is behind a frame that blocks the queue"
		case len(w.Frame) > MaxFrame:
			f.Fates[i], f.Reasons[i], blocked = Blocks, "the frame is over the server's default limit of 8 MiB, so the socket ends with no reply", true
		case w.Refused():
			f.Fates[i], f.Reasons[i] = Rejected, w.Problem.Error()
		case marked && w.WireID <= c.Pending[mark].WireID:
			f.Fates[i], f.Reasons[i] = Duplicate, skipReason(w, &c.Pending[mark])
		default:
			if f.Fates[i], f.Reasons[i] = w.send(store, server != nil); f.Fates[i] != Rejected && w.Client != "" {
				marks[w.Client] = i
			}
		}
	}
	if server != nil {
		f.Server = c.afterWrites(server, store)
	}
	return f
}

// afterWrites takes only the written keys from the engine, so that all others keep their spelling.
func (c *Cache) afterWrites(server State, store *engine.Engine) State {
	after, written := maps.Clone(server), map[string]bool{}
	for i := range c.Pending {
		for _, key := range c.Pending[i].Keys {
			written[key] = true
		}
	}
	for key := range written {
		if delete(after, key); store.Live(store.Find(key)) {
			after[key] = valueOf(store.Find(key))
		}
	}
	return after
}

func skipReason(w, mark *Write) string {
	if w.CopyOf >= 0 {
		return "+DUP: a copy of an earlier frame"
	}
	return fmt.Sprintf("+DUP: sent after wire id %d", mark.WireID)
}

func (w *Write) send(store *engine.Engine, known bool) (Fate, string) {
	switch {
	case w.Value.Kind == idbdump.Unreadable || w.Problem != nil:
		return Unknown, w.Problem.Error()
	case w.pubSub():
		return Runs, "it arrives late"
	}
	if known {
		if err := store.Run(&w.parsed, store.Slot(w.Keys[0])); err != nil {
			return Rejected, "on the server, " + err.Error()
		}
	}
	if w.parsed.Expiry == "EX" {
		return Runs, fmt.Sprintf("its %d seconds to live start afresh on the server", w.parsed.Number)
	}
	return Runs, ""
}
