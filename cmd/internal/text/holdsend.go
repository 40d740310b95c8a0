package text

import (
	"fmt"
	"strconv"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect/holdsend"
	"recached/internal/words"
)

func statusStyle(status holdsend.Status) view.Style {
	switch status {
	case holdsend.Stuck:
		return view.Bad
	case holdsend.NeedsConfirmation, holdsend.Unknown:
		return view.Caution
	case holdsend.Sent:
		return view.Faint
	}
	return view.Plain
}

// widthForPayloads is the narrowest terminal on which the list of items also shows the start of each payload.
const widthForPayloads = 100

func printItems(p *view.Printer, r *report.Items) {
	printVerdict(p, r.Verdict, r.Caveats)
	p.Fields(0, append(headerFields(r.Header),
		field("Kind", fmt.Sprintf("HoldSend outbox, version %d", r.Version)),
		field("Sender", senderText(r.Sender)),
		field("Sync", backgroundSyncText(r.Sender)),
		field("Quota", quotaText(r.Durability)))...)
	printUnknown(p, r.Unknown)
	if len(r.Items) > 0 {
		columns := []view.Column{
			column("KEY", view.Clip),
			column("KIND", view.Clip),
			column("OWNER", view.Clip),
			column(p.Either("AGE", "WRITTEN"), view.Number),
			column("TRIES", view.Number),
			column("STATUS", view.Whole),
			column("REASON", view.Whole),
			column("PAYLOAD", view.Clip),
		}
		p.Heading("Items, in send order")
		hasRoomForPayload := !p.OnTerminal() || p.Width >= widthForPayloads
		p.Table(columns, len(r.Items), func(i int) view.Row {
			item := &r.Items[i]
			return row(statusStyle(item.Status), words.Literal(item.Key), words.Literal(item.Kind),
				words.Literal(orEmpty(item.Owner)), ageCell(p, item.WrittenAt, r.At), strconv.Itoa(item.Attempts),
				string(item.Status), orEmpty(item.StuckReason), textIf(hasRoomForPayload, string(item.Payload)))
		})
		p.BlankLine()
		p.Text(view.Faint, "`recached get KEY` shows an item's request and its whole payload.")
	}
	p.BlankLine()
	p.Text(view.Faint, "%s", r.Limits)
}

// printRequest prints what is stored of an item's request, other than its payload.
func printRequest(p *view.Printer, item *holdsend.Item) {
	written := ""
	if item.WrittenAt != nil {
		written = words.Moment(*item.WrittenAt)
	}
	status := string(item.Status) + ", after " + words.Count(item.Attempts, "attempt")
	p.Fields(0,
		view.Field{Label: "Idempotency-Key", Value: words.Literal(item.Key), Style: view.Strong},
		field("Kind", words.Literal(item.Kind)),
		field("URL", "not stored; the app works it out when it sends the item"),
		field("Owner", words.Literal(orEmpty(item.Owner))),
		field("Written", written),
		view.Field{Label: "Status", Value: status, Style: statusStyle(item.Status)},
		field("Last error", words.Literal(item.LastError)),
		field("Next flush", string(item.Next)+": "+item.Why))
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func senderText(sender *holdsend.Sender) string {
	switch {
	case sender == nil:
		return ""
	case sender.Lock == "web-lock":
		return "the Web Lock is held by client " + sender.Holder
	case sender.Lock == "lease":
		return "the localStorage lease is held by " + sender.Holder + " until " + words.Moment(*sender.Until)
	}
	return "nobody holds the lock"
}

func backgroundSyncText(sender *holdsend.Sender) string {
	switch {
	case sender == nil:
		return ""
	case sender.BackgroundSync == nil:
		return "not known: this page cannot list background syncs"
	case *sender.BackgroundSync:
		return "a background sync is registered"
	}
	return "no background sync is registered"
}

func printFlush(p *view.Printer, r *report.Flush) {
	p.Heading("The next flush")
	p.Text(view.Plain, "%s", r.Policy)
	printUnknown(p, r.Unknown)
	printCaveats(p, r.Caveats)
	p.BlankLine()
	if len(r.Items) == 0 {
		p.Text(view.Plain, "There are no items.")
		return
	}
	columns := []view.Column{
		column("KEY", view.Clip),
		column("KIND", view.Clip),
		column("FLUSH", view.Whole),
		column("WHY", view.Wrap),
	}
	p.Table(columns, len(r.Items), func(i int) view.Row {
		item := &r.Items[i]
		return row(statusStyle(item.Status), words.Literal(item.Key), words.Literal(item.Kind), string(item.Next), item.Why)
	})
	if r.OneNamed {
		p.Heading("The request")
		printRequest(p, &r.Items[0])
		p.BlankLine()
		printText(p, string(r.Items[0].Payload))
	}
}
