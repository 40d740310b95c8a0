package delivery

import (
	"slices"
	"time"

	"recached/replay"
)

// Options hold the user's decisions.
type Options struct {
	// Unprotected also sends the writes that have no wire id, although nothing keeps them from running twice.
	Unprotected bool
	// Keys are the keys whose writes [Lost] sends even if it would hold them.
	Keys []string
	// Writes are single writes that [Lost] sends even if it would hold them, or if the server has answered them.
	// Each is a name that [replay.Write.HasName] accepts.
	Writes []string
	// Discarded, if set, reports whether the user once removed a frame from the outbox on purpose.
	Discarded func(frame string) bool
}

// A Plan says which writes to send. Once it has been delivered, it also says what became of each.
type Plan struct {
	// Writes are in the order of sending. Each client's wire ids ascend, and different clients' writes are in the
	// order of the log.
	Writes []*Write
	// Keys are those that a plan from [Lost] has judged, sorted by name.
	Keys []*Key
	// Overtaken is set if the server deferred a write, and then ran a later one of the same client that was already on
	// its way. It will now skip the deferred write, which only a plan from [Lost] can deliver.
	Overtaken bool

	judgesKeys bool
	at         time.Time
	options    Options
}

// Pending plans to send a cache's outbox. Like the app, it does not look at what the server holds.
func Pending(c *replay.Cache, options Options) *Plan {
	p := &Plan{Writes: newWrites(c), at: c.At, options: options}
	for _, w := range p.Writes {
		switch {
		case w.settleIfNeverSent():
		case w.Clashes:
			w.settle(Held, reasonClash)
		default:
			w.planUnlessUnprotected(options)
		}
	}
	return p
}

func (w *Write) planUnlessUnprotected(options Options) {
	if w.Client == "" && !options.Unprotected {
		w.settle(Held, reasonNoWireID)
	} else {
		w.Planned = true
	}
}

// Planned returns the writes that the plan is to send.
func (p *Plan) Planned() []*Write { return filter(p.Writes, func(w *Write) bool { return w.Planned }) }

// Count returns how many writes have a result.
func (p *Plan) Count(result Result) (n int) {
	for _, w := range p.Writes {
		if w.Result == result {
			n++
		}
	}
	return n
}

// NeedsAttention reports whether a write was held, refused or deferred, or a key will not have the device's value.
func (p *Plan) NeedsAttention() bool {
	isShort := func(k *Key) bool { return k.Status == KeyHeld || k.Status == KeyDiffers || k.WithoutFrame > 0 }
	return p.Count(Held)+p.Count(Refused)+p.Count(Deferred) > 0 || slices.ContainsFunc(p.Keys, isShort)
}
