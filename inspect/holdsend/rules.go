package holdsend

import (
	"fmt"
	"time"

	"recached/internal/words"
)

// A Status is what the library shows for an item.
type Status string

// The statuses. Unknown is for a row that is not a valid item.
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

// What a flush can do. Unsure is for a row that is not a valid item.
const (
	Sends   Next = "sends"
	Skips   Next = "skips"
	Removes Next = "removes"
	Unsure  Next = "unknown"
)

// Claimed reports whether a tab is sending the item at a given time, and so holds a claim that has not gone stale.
func (p Policy) Claimed(item *Item, at time.Time) bool {
	return item.State == "sending" && item.claimedAt != nil && at.Sub(*item.claimedAt).Abs() <= p.StaleClaim
}

// whyNeedsApproval says why an item waits for a person's approval. It returns "" if the item does not.
func (o *Outbox) whyNeedsApproval(item *Item) string {
	age := o.At.Sub(orZero(item.WrittenAt))
	switch {
	case item.State == "sent" || item.approvedAt != nil || o.Policy.Claimed(item, o.At):
		return ""
	case item.held:
		return "the app has put it on hold"
	case age > o.Policy.ConfirmAfter:
		return "it is older than " + words.Span(o.Policy.ConfirmAfter)
	case -age > o.Policy.StaleClaim:
		return "it is dated " + words.Span(age) + " in the future"
	case item.askBy != nil && !o.At.Before(*item.askBy):
		return "it is past its askBy time, from which the app wants it approved first"
	}
	return ""
}

// status returns the status that the library shows for an item. The rules are the library's, in the same order.
func (o *Outbox) status(item *Item) Status {
	switch {
	case item.Malformed != "":
		return Unknown
	case item.State == "sent":
		return Sent
	case o.whyNeedsApproval(item) != "":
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

// hasOtherOwner reports whether a flush for the policy's owner would leave an item behind.
func (o *Outbox) hasOtherOwner(item *Item) bool {
	return o.Policy.Owner != "" && orZero(item.Owner) != o.Policy.Owner
}

// nextFlush returns what the next flush would do with an item, and why.
func (o *Outbox) nextFlush(item *Item) (Next, string) {
	wait := orZero(item.retryAt).Sub(o.At)
	switch {
	case item.Malformed != "":
		return Unsure, item.Malformed
	case item.Status == Sent:
		return Removes, "it has been delivered"
	case o.hasOtherOwner(item):
		return Skips, "it does not belong to " + words.Quote(o.Policy.Owner)
	case item.Status == NeedsConfirmation:
		return Skips, "it waits for a person, because " + o.whyNeedsApproval(item)
	case item.State == "stuck":
		return Skips, "it is stuck: " + orZero(item.StuckReason)
	case o.Policy.Claimed(item, o.At):
		return Skips, "a tab has claimed it, and is sending it"
	case item.Attempts >= o.Policy.Attempts:
		return Skips, "it has used its " + words.Count(o.Policy.Attempts, "attempt") + ", though it is not marked as stuck"
	case wait > 0 && wait <= o.Policy.LongestBackoff:
		return Skips, "its next attempt is due in " + words.Span(wait)
	}
	return Sends, o.describeAttempt(item)
}

func (o *Outbox) describeAttempt(item *Item) string {
	why := fmt.Sprintf("attempt %d of %d", item.Attempts+1, o.Policy.Attempts)
	if item.State == "sending" {
		why += ", after one that was interrupted"
	}
	if item.Touched {
		why += "; the server may already have it, and can spot a repeat by its key"
	}
	if item.noAnswerSince != nil && o.At.Sub(*item.noAnswerSince) > o.Policy.Unreachable {
		why += "; if there is no answer again, it will be stuck as unreachable"
	}
	return why
}
