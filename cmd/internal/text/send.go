package text

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay/delivery"
)

// PrintSendPlan prints what send would do.
func PrintSendPlan(p *view.Printer, r *report.Send) {
	if r.Planned > 0 {
		p.Heading("Plan: send %s to %s", words.Count(r.Planned, "write"), r.URL)
	} else {
		p.Heading("Nothing to send to %s.", r.URL)
	}
	printKeysToChange(p, r.Keys)
	listed := writesWhere(r, func(w *report.SentWrite) bool {
		return w.Planned || w.Unjudged || !r.Lost || w.Result != delivery.NotSent
	})
	printWrites(p, listed, "", func(w *report.SentWrite) string {
		switch {
		case w.Planned:
			return p.Either(textIf(w.Lost, "lost"), "send"+textIf(w.Lost, " (lost)"))
		case r.Lost && w.Result == delivery.Held && w.Client != nil && !w.Unjudged:
			return "held" // its key says why
		}
		return resultCell(w)
	})
	if unneeded := len(r.Writes) - len(listed); unneeded > 0 {
		p.BlankLine()
		p.Text(view.Plain, "%s not sent, because nothing shows that the server lacks %s.",
			words.Counted(unneeded, textIf(len(listed) > 0, "other ")+"write", "is", "are"), words.Pick(unneeded, "it", "them"))
	}
	printDoubtfulKeys(p, r.Keys, delivery.KeyHeld, delivery.KeyAnswered)
	printUnknown(p, r.Unknown)
	printCautions(p, r.Cautions)
}

func writesWhere(r *report.Send, keep func(*report.SentWrite) bool) (writes []*report.SentWrite) {
	for i := range r.Writes {
		if keep(&r.Writes[i]) {
			writes = append(writes, &r.Writes[i])
		}
	}
	return writes
}

func resultStyle(w *report.SentWrite) view.Style {
	switch w.Result {
	case delivery.Refused, delivery.Deferred, delivery.Unknown:
		return view.Bad
	case delivery.Held:
		return view.Caution
	}
	return view.Plain
}

// resultCell gives a write's result, the server's reply and the reason.
func resultCell(w *report.SentWrite) string {
	cell := string(w.Result)
	if w.Reply != nil {
		cell += " " + *w.Reply
	}
	if w.Reason != "" {
		cell += " (" + w.Reason + ")"
	}
	return cell
}

// printWrites prints a table of writes, whose last column has a title and comes from lastCell.
func printWrites(p *view.Printer, writes []*report.SentWrite, title string, lastCell func(*report.SentWrite) string) {
	if len(writes) == 0 {
		return
	}
	if p.RowsToShow(len(writes), view.RowLimit) < len(writes) {
		// Some rows will be hidden, so the writes that are in trouble go first.
		slices.SortStableFunc(writes, func(a, b *report.SentWrite) int {
			return gravestFirst(resultStyle(a), resultStyle(b))
		})
	}
	columns := []view.Column{
		column("CLIENT", view.Whole),
		column("WIRE ID", view.Whole),
		column("WRITE", view.Clip),
		column(cmp.Or(title, p.Either("", "PLAN")), view.Wrap),
	}
	p.BlankLine()
	p.Table(columns, len(writes), func(i int) view.Row {
		w := writes[i]
		wireID := ""
		if w.WireID != nil {
			wireID = *w.WireID
		}
		return row(resultStyle(w), idCell(p, w.Client), wireID, commandCell(w.Command, nil), lastCell(w))
	})
}

func printSendResult(p *view.Printer, r *report.Send) {
	if !r.Sent {
		if r.DryRun && r.Planned > 0 {
			p.Text(view.Plain, "") // the plan was printed earlier, so this printer does not know that a blank line is due
			p.Text(view.Strong, "Dry run: nothing was sent.")
		}
		return
	}
	p.Text(view.Plain, "")
	p.Text(view.Strong, "The server's replies")
	printWrites(p, writesWhere(r, func(w *report.SentWrite) bool { return w.Planned }), "RESULT", resultCell)
	printDoubtfulKeys(p, r.Keys, delivery.KeyDiffers)
	p.BlankLine()
	printSendSummary(p, r)
	for _, note := range r.Notes {
		p.Text(view.Caution, "%s", note)
	}
	p.Fields(0, codeField("Run", r.Next))
}

func printSendSummary(p *view.Printer, r *report.Send) {
	var parts []string
	style := view.Good
	add := func(count int, isGood bool, singular, plural string) {
		if count == 0 {
			return
		}
		parts = append(parts, words.Counted(count, "write", singular, plural))
		if !isGood {
			style = view.Caution
		}
	}
	notReached := writesWhere(r, func(w *report.SentWrite) bool { return w.Planned && w.Result == delivery.NotSent })
	add(r.Counts[delivery.Ran], true, "ran", "ran")
	add(r.Counts[delivery.Resent], true, "ran under a new client id", "ran under new client ids")
	add(r.Counts[delivery.Duplicate], r.Lost, "was skipped as a repeat", "were skipped as repeats")
	add(r.Counts[delivery.Held], false, "was held", "were held")
	add(r.Counts[delivery.Refused], false, "was refused", "were refused")
	add(r.Counts[delivery.Deferred], false, "was deferred", "were deferred")
	add(r.Counts[delivery.Unknown], false, "got no answer", "got no answer")
	add(len(notReached), false, "was not sent", "were not sent")
	p.Text(style, "%s.", english.WordSeries(parts, "and"))

	readBack := 0
	for _, key := range r.Keys {
		if key.Status == delivery.KeyDelivered && !key.Unread && key.Server.Agrees(key.Expected) {
			readBack++
		}
	}
	if readBack > 0 {
		p.Text(style, "%s read back from the server, and %s as planned.",
			words.Counted(readBack, "key", "was", "were"), words.Pick(readBack, "is", "are"))
	}
}
