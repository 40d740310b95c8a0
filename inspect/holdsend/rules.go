package holdsend

import (
	"fmt"
	"time"

	"recached/internal/words"
)

// A Status is what the library shows for an item.
type Status string

// The statuses. Unknown is for a row that is no item.
const (
	Waiting           Status = "waiting"
	Sending           Status = "sending"
	Sent              Status = "sent"
	Stuck             Status = "stuck"
	NeedsConfirmation Status = "needs_confirmation"
	Unknown           Status = "unknown"
)

// Next is what a flush does with an item.
type Next string

// What a flush can do.
const (
	Sends   Next = "sends"
	Skips   Next = "skips"
	Removes Next = "removes"
	Unsure  Next = "unknown"
)

// Claimed reports whether a sender holds a live claim on the item at a time.
func (p Policy) Claimed(item *Item, at time.Time) bool {
	return item.State == "sending" && item.claimedAt != nil && at.Sub(*item.claimedAt).Abs() <= p.StaleClaim
}

// confirmation returns why an item waits for a person, or "".
func (o *Outbox) confirmation(item *Item) string {
	switch age := o.At.Sub(orZero(item.WrittenAt)); {
	case item.State == "sent" || item.approvedAt != nil || o.Policy.Claimed(item, o.At):
		return ""
	case item.held:
		return "the app holds it"
	case age > o.Policy.ConfirmAfter:
		return "it is older than " + words.Span(o.Policy.ConfirmAfter)
	case -age > o.Policy.StaleClaim:
		return "it is dated " + words.Span(age) + " in the future"
	case item.askBy != nil && !o.At.Before(*item.askBy):
		return "its askBy time has passed"
	}
	return ""
}

func (o *Outbox) status(item *Item) Status {
	switch {
	case item.Malformed != "":
		return Unknown
	case item.State == "sent":
		return Sent
	case o.confirmation(item) != "":
		return NeedsConfirmation
	case item.State == "stuck":
		return Stuck
	case o.Policy.Claimed(item, o.At):
		return Sending
	case item.State == "sending" && item.Attempts >= o.Policy.Attempts:
		return Stuck
	case item.Touched:
		return Sending
	}
	return Waiting
}

// conflicts reports whether only a new key can deliver the item.
func (item *Item) conflicts() bool {
	return item.State == "stuck" && orZero(item.StuckReason) == "key_conflict"
}

func (o *Outbox) foreign(item *Item) bool {
	return o.Policy.Owner != "" && orZero(item.Owner) != o.Policy.Owner
}

func (o *Outbox) next(item *Item) (Next, string) {
	switch wait := orZero(item.retryAt).Sub(o.At); {
	case item.Malformed != "":
		return Unsure, item.Malformed
	case item.Status == Sent:
		return Removes, "it has been delivered"
	case o.foreign(item):
		return Skips, "it does not belong to " + words.Quote(o.Policy.Owner)
	case item.Status == NeedsConfirmation:
		return Skips, "it waits for a person, because " + o.confirmation(item)
	case item.State == "stuck":
		return Skips, "it is stuck: " + orZero(item.StuckReason)
	case o.Policy.Claimed(item, o.At):
		return Skips, "another sender holds a live claim on it"
	case item.Attempts >= o.Policy.Attempts:
		return Skips, fmt.Sprintf("it has used its %s, though its state does not say so", words.Count(o.Policy.Attempts, "attempt"))
	case wait > 0 && wait <= o.Policy.LongestBackoff:
		return Skips, "its backoff ends in " + words.Span(wait)
	}
	why := fmt.Sprintf("attempt %d of %d", item.Attempts+1, o.Policy.Attempts)
	if item.State == "sending" {
		why += ", taking over a stale claim"
	}
	if item.Touched {
		why += "; the server may already have it, and knows its key"
	}
	if item.noAnswerSince != nil && o.At.Sub(*item.noAnswerSince) > o.Policy.Unreachable {
		why += "; with no answer again, it is stuck as unreachable"
	}
	return Sends, why
}
