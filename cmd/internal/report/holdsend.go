package report

import (
	"fmt"
	"strconv"

	"recached/cmd/internal/view"
	"recached/inspect/holdsend"
	"recached/internal/words"
)

// Unknowable is what no reading of a HoldSend outbox can show.
const Unknowable = "Rows cannot show a private window's queue, what the browser has evicted, or a run in which the app fell back to memory and left no rows."

// Items is a HoldSend outbox at a glance.
type Items struct {
	Head       `json:",inline"`
	Verdict    `json:",inline"`
	Version    uint64           `json:"version"`
	Sender     *holdsend.Sender `json:"sender,omitzero"`
	Durability *Durability      `json:"durability,omitzero"`
	Items      []holdsend.Item  `json:"items"`
	Limits     string           `json:"cannot_know"`
}

var statusTones = map[holdsend.Status]view.Tone{
	holdsend.Stuck: view.Bad, holdsend.NeedsConfirmation: view.Caution, holdsend.Unknown: view.Caution, holdsend.Sent: view.Faint,
}

// Print implements [Report].
func (r *Items) Print(p *view.Printer) {
	r.print(p)
	lock, sync := senderText(r.Sender)
	p.Fields(0, append(r.fields(), field("Kind", fmt.Sprintf("HoldSend outbox, version %d", r.Version)),
		field("Sender", lock), field("Sync", sync), field("Quota", r.Durability.String()))...)
	r.printUnknown(p)
	if len(r.Items) > 0 {
		p.Heading("Items, in send order")
		p.Table([]view.Column{
			column("KEY", view.Clip), column("KIND", view.Clip), column("OWNER", view.Clip), column(p.Either("AGE", "WRITTEN"), view.Number),
			column("TRIES", view.Number), column("STATUS", view.Whole), column("REASON", view.Whole),
		}, len(r.Items), func(i int) view.Row {
			item := &r.Items[i]
			return cells(statusTones[item.Status], item.Key, item.Kind, orEmpty(item.Owner), age(p, item.WrittenAt, r.At),
				strconv.Itoa(item.Attempts), string(item.Status), orEmpty(item.StuckReason))
		})
	}
	p.Break()
	p.Text(view.Faint, "%s", r.Limits)
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func senderText(s *holdsend.Sender) (lock, sync string) {
	if s == nil {
		return "", ""
	}
	switch s.Lock {
	case "web-lock":
		lock = "the Web Lock is held by client " + s.Holder
	case "lease":
		lock = "the localStorage lease is held by " + s.Holder + " until " + words.Moment(*s.Until)
	default:
		lock = "nobody holds the lock"
	}
	if s.BackgroundSync == nil {
		return lock, "not known: this page cannot list background syncs"
	}
	return lock, map[bool]string{true: "a background sync is registered", false: "no background sync is registered"}[*s.BackgroundSync]
}

// Flush is what HoldSend's next flush does.
type Flush struct {
	Head `json:",inline"`
	// Policy is what was assumed, in words.
	Policy string          `json:"policy"`
	Items  []holdsend.Item `json:"items"`
}

// Print implements [Report].
func (r *Flush) Print(p *view.Printer) {
	p.Heading("The next flush")
	p.Text(view.Plain, "%s", r.Policy)
	r.printUnknown(p)
	if p.Break(); len(r.Items) == 0 {
		p.Text(view.Plain, "There are no items.")
		return
	}
	p.Table([]view.Column{column("KEY", view.Clip), column("KIND", view.Clip), column("FLUSH", view.Whole), column("WHY", view.Wrap)},
		len(r.Items), func(i int) view.Row {
			item := &r.Items[i]
			return cells(statusTones[item.Status], item.Key, item.Kind, string(item.Next), item.Why)
		})
}
