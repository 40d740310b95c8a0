package delivery

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"recached/replay"
)

// A Result is what became of a write.
type Result string

// The results.
const (
	// Ran means that the server ran the write under its own id.
	Ran Result = "ran"
	// Duplicate means that the server answered +DUP. It has run the write before, or has skipped it.
	Duplicate Result = "duplicate"
	// Resent means that the server ran the write under a derived id, after it had skipped it under its own.
	Resent Result = "resent"
	// Held means that the write was kept back, because sending it needs a person's decision.
	Held Result = "held"
	// Refused means that the write is invalid, or that the server answered it with an error.
	Refused Result = "refused"
	// Deferred means that the server refused the write for a reason that may pass, such as that it is loading.
	Deferred Result = "deferred"
	// Unknown means that the write was sent, and no answer came.
	Unknown Result = "unknown"
	// NotSent means that the write is not needed, or that its turn has not come.
	NotSent Result = "not-sent"
)

// A Write is one write of a [Plan].
type Write struct {
	*replay.Write
	// Lost is set if the write was no longer in the device's outbox.
	Lost bool
	// Planned is set if the plan is to send the write.
	Planned bool
	// Unjudged is set for a write that is not sent because no value can show whether the server has run it.
	Unjudged bool
	Result   Result
	// Reply is the server's last answer to the write, and Reason explains the result. Either may be empty.
	Reply, Reason string

	// order is the write's position in the order of sending.
	order int
	// answered is set if the device is known to have had the server's answer, and the user has not named the write.
	answered bool
	// named is set if the user has asked for this write, and discarded if the user once removed it from the outbox.
	named, discarded bool
	// sentOwn and sentDerived say under which ids the server has answered the write in this delivery.
	sentOwn, sentDerived bool
	// hasRun is set once the server has run the write in this delivery.
	hasRun bool
	// isPassed is set once the server's mark is known to have reached the write, so that the device cannot run it.
	isPassed bool
}

// newWrites returns a cache's pending writes in the order in which they were made.
func newWrites(c *replay.Cache) []*Write {
	isLost := map[string]bool{}
	isAnswered := map[string]bool{}
	for _, leftover := range c.DB.Leftovers {
		frame, _ := leftover.Value.Payload()
		isLost[frame] = true
		isAnswered[frame] = leftover.Answered
	}
	writes := make([]*Write, len(c.Pending))
	for order, position := range c.LogOrder() {
		pending := &c.Pending[position]
		writes[order] = &Write{
			Write:    pending,
			Lost:     isLost[pending.Frame],
			Result:   NotSent,
			order:    order,
			answered: isAnswered[pending.Frame],
		}
	}
	return writes
}

func (w *Write) settle(result Result, reason string) {
	w.Result = result
	w.Reason = reason
}

// settleIfNeverSent gives a result to a write that no plan sends, and reports whether this is one.
func (w *Write) settleIfNeverSent() bool {
	switch {
	case w.CopyOf >= 0:
		w.settle(NotSent, "it is a copy of another write")
	case w.Name == "SUBSCRIBE" || w.Name == "UNSUBSCRIBE":
		w.settle(NotSent, "it concerns only the app's own connection")
	case w.Frame == "" && w.Problem != nil && !w.Refused():
		w.settle(Held, "it cannot be read: "+w.Problem.Error())
	case w.Client == "" && w.Refused():
		w.settle(Refused, "no server accepts it: "+w.Problem.Error())
	default:
		return false
	}
	return true
}

// The reasons for holding a write that the user can overrule.
const (
	reasonNoWireID = "it has no wire id, so the server would run it again even if it has run it before"
	reasonClash    = "another write has the same wire id, so the server would run only one of them"
)

// isIncrement reports whether running the write a second time would count it twice.
func (w *Write) isIncrement() bool { return w.Name == "INCRBY" }

// mayAddUp reports whether a write other than an increment could have another effect if it ran a second time.
func (w *Write) mayAddUp() bool {
	return w.Name == "RPUSH" || errors.Is(w.Problem, replay.ErrUnmodelled)
}

// isSimulated reports whether a simulation shows all that the write does. Nothing expires in one.
func (w *Write) isSimulated() bool {
	return len(w.Keys) == 1 && w.Name != "PEXPIREAT" && !errors.Is(w.Problem, replay.ErrUnmodelled)
}

// key returns the first key that the write changes.
func (w *Write) key() string { return w.Command[min(1, len(w.Command)-1)] }

// frameAs returns a frame that has the write's wire id, and another client id or command.
func (w *Write) frameAs(client string, command ...string) string {
	return replay.Encode(slices.Concat([]string{"DEDUP", client, strconv.FormatInt(w.WireID, 10)}, command)...)
}

// derivedClient returns the client id under which a skipped write is sent again. Each key has its own, so that a key
// which is held now can still be sent later. One for each write would make too many for the server to remember.
//
// A rescue is a repeat only if it has the same id as the one before, so no release may change this.
func (w *Write) derivedClient() string {
	hash := sha256.Sum256([]byte(replay.Encode(w.Client, w.key())))
	return fmt.Sprintf("!resent:%.16x", hash)
}

func inSendOrder(writes []*Write) []*Write {
	return slices.SortedFunc(slices.Values(writes), func(a, b *Write) int { return a.order - b.order })
}

func filter(writes []*Write, keep func(*Write) bool) []*Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w *Write) bool { return !keep(w) })
}
