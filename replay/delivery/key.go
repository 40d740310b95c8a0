package delivery

import (
	"slices"

	"recached/replay"
)

// A Status says how a key on the server stands to the device's writes.
type Status string

// The statuses of a key. The last two occur only after a delivery.
const (
	// KeyPresent means that the server's value shows no write to the key to be missing.
	KeyPresent Status = "present"
	// KeyMissing means that the server's value shows which writes it lacks.
	KeyMissing Status = "missing"
	// KeyHeld means that nothing is sent to the key unless the user names it.
	KeyHeld Status = "held"
	// KeyNamed means that the key would be held, and the user has named it or some of its writes.
	KeyNamed Status = "named"
	// KeyAnswered means that the server seems to lack writes which it has answered. They are sent only if named.
	KeyAnswered Status = "answered"
	// KeyDelivered means that the writes were sent, and the key was read back.
	KeyDelivered Status = "delivered"
	// KeyDiffers means that the key does not have the expected value after the writes were sent.
	KeyDiffers Status = "differs"
)

// A Key is the verdict on one key. Each of its values is nil if the key is absent.
type Key struct {
	Name   string
	Status Status
	// Reason explains a status that needs the user's attention.
	Reason string
	// Device is the final value on the device. Server is what the server held when it was last read, and Expected
	// is what it holds once the plan is delivered.
	Device, Server, Expected *replay.Value
	// Unread is set if the server would not show the key, so that Server is not known.
	Unread bool
	// Missing are the writes that the server's value shows it to lack. For [KeyAnswered] they are the answered ones.
	Missing []*Write
	// WithoutFrame counts further missing changes that are in the log, and whose frames were not found.
	WithoutFrame int

	history *history
	// wanted are the writes that are still to be sent, in order.
	wanted []*Write
	// isNamed is set if the user has named the key. skipsChecks is set if that, or naming a write, overrules a hold.
	isNamed, skipsChecks bool
}

const (
	reasonUnexplained    = "the device's log does not explain the server's value, so somebody else may have changed it"
	reasonTooManyChanges = "the key has too many changes for this tool to work out which of them the server lacks"
	reasonNotSimulated   = "one of its commands is not simulated by this tool"
)

// judge works out what to send to the key, given the value in k.Server. It returns the reason for holding the key,
// or "". now is in Unix milliseconds.
func (k *Key) judge(now uint64, options Options) (whyHeld string) {
	h := k.history
	k.Missing, k.wanted, k.WithoutFrame = nil, nil, 0
	k.Expected = k.Server
	missing := h.explain(k.Server, step.isOpen)
	switch {
	case slices.ContainsFunc(h.unsimulated, func(w *Write) bool { return !w.answered }):
		return reasonNotSimulated
	case h.hasDisputedOrder():
		return "the log and the outbox disagree on the order of its writes, as after a clock was set back or the SDK " +
			"was rolled back"
	case missing.isExplained && missing.start == missing.end:
		if h.lacksLastExpiry(k.Server, now) {
			return reasonOtherExpiry
		}
		return ""
	case h.doubt != "":
		return h.doubt
	case missing.isExplained:
	case missing.gaveUp:
		return reasonTooManyChanges
	case len(h.inBase) > 0:
		return "the cache does not show what the key held before these writes"
	default:
		return reasonUnexplained
	}
	writes := writesOf(h.steps[missing.start:missing.end])
	wanted, reachesFinal := h.writesToReach(h.final, k.Server, writes)
	withoutFrame := missing.end - missing.start - len(writes)
	if !reachesFinal {
		// Without all the frames, some can still be sent, if they leave the server at a point of the device's history.
		wanted = inSendOrder(writes)
		if withoutFrame == 0 || !h.explain(afterWrites(k.Server, wanted), step.isOpen).isExplained {
			return "sending the missing writes now would not give the device's value"
		}
	}
	if whyHeld := k.whyNotSend(wanted, now, options); whyHeld != "" {
		return whyHeld
	}
	k.Missing, k.wanted = writes, wanted
	k.Expected = afterWrites(k.Server, wanted)
	if !reachesFinal {
		k.WithoutFrame = withoutFrame
	}
	return ""
}

// writesToReach returns the writes that take a key from one value to another: the missing ones or, if those end
// elsewhere, they and every write after the first of them.
func (h *history) writesToReach(target, from *replay.Value, missing []*Write) (wanted []*Write, reaches bool) {
	wanted = inSendOrder(missing)
	if reaches := afterWrites(from, wanted).Agrees(target); reaches || len(wanted) == 0 {
		return wanted, reaches
	}
	first := wanted[0].order
	wanted = inSendOrder(filter(h.writes(), func(w *Write) bool { return w.order >= first }))
	return wanted, afterWrites(from, wanted).Agrees(target)
}

// whyNotSend returns the reason why some missing writes need the user's word, or "".
func (k *Key) whyNotSend(wanted []*Write, now uint64, options Options) string {
	isWanted := map[*Write]bool{}
	for _, w := range wanted {
		isWanted[w] = true
		if w.Client == "" && !options.Unprotected {
			return reasonNoWireID
		}
	}
	steps := k.history.steps
	last := lastIndex(steps, step.replacesKey)
	for i, s := range steps {
		switch {
		case !isWanted[s.write] || s.write.named || k.isNamed:
		case s.write.discarded:
			return "one of its writes was removed from the outbox on purpose, with this tool"
		case i < last: // a later write replaces it
		case s.doubt != "":
			return s.doubt
		case s.command.Expiry == "":
		case s.expiresAt != 0 && s.expiresAt <= now:
			return "its time to live has run out, and sending it would bring the key back"
		// A pending write may go under its own id, as the app would send it. After +DUP, it may have run and expired.
		case s.expiresAt == 0 && (s.write.Lost || s.write.sentOwn):
			return "it has a time to live, and the log does not show whether that has run out"
		}
	}
	return ""
}

// namedWrites returns the writes that the user has asked for by naming them or their key.
func (k *Key) namedWrites(options Options) []*Write {
	h := k.history
	isWanted := map[*Write]bool{}
	if k.isNamed {
		// A lost write is pointless before a later one that replaces the key. A pending one has to use up its id.
		replacing := lastIndex(h.steps, step.replacesKey)
		isPointless := map[*Write]bool{}
		for _, w := range writesOf(h.steps[:max(replacing, 0)]) {
			isPointless[w] = w.Lost && h.steps[replacing].write != nil
		}
		for _, w := range h.openWrites() {
			isWanted[w] = !isPointless[w]
		}
	}
	var wanted []*Write
	// Once a write has overwritten something, the key's later writes are needed again, even those that have run.
	overwrites := false
	for _, w := range inSendOrder(h.writes()) {
		if (w.named || isWanted[w] || overwrites) && (w.Client != "" || options.Unprotected) {
			wanted = append(wanted, w)
			overwrites = overwrites || !w.isIncrement()
		}
	}
	return wanted
}

// onlyIncrements reports whether all that is still to be sent to the key is increments.
func (k *Key) onlyIncrements() bool {
	return !slices.ContainsFunc(k.wanted, func(w *Write) bool { return !w.isIncrement() })
}
