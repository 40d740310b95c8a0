package text

import (
	"slices"
	"strconv"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

func printDiff(p *view.Printer, r *report.Diff) {
	for _, past := range r.Until {
		printPast(p, past)
	}
	switch {
	case r.Same && r.OrderChanged:
		p.Text(view.Caution, "At %s, both have the same keys and pending writes, but the send order differs.",
			words.Moment(r.At))
	case r.Same:
		p.Text(view.Good, "No differences at %s.", words.Moment(r.At))
	default:
		p.Text(view.Strong, "%s added, %s removed and %s changed; %s appeared and %s disappeared.",
			words.Count(len(r.Added), "key"), words.Number(len(r.Removed)), words.Number(len(r.Changed)),
			words.Count(len(r.Appeared), "pending write"), words.Number(len(r.Gone)))
	}
	printUnknown(p, r.Unknown)
	p.List(view.Caution, "About these copies:", r.Caveats)
	if changes := slices.Concat(r.Added, r.Removed, r.Changed); len(changes) > 0 {
		columns := []view.Column{
			column("CHANGE", view.Whole),
			column("KEY", view.Clip),
			column("BEFORE", view.Clip),
			column("AFTER", view.Clip),
		}
		p.Heading("Keys")
		p.Table(columns, len(changes), func(i int) view.Row { return keyChangeRow(p, changes[i]) })
	}
	if len(r.Appeared) > 0 {
		p.Heading("Pending writes that appeared")
		printPendingWrites(p, r.Appeared, r.At)
	}
	if len(r.Gone) > 0 {
		p.Heading("Pending writes that disappeared")
		printPendingWrites(p, r.Gone, r.At)
	}
	if r.OrderChanged {
		printMovedWrites(p, r.Moved)
	}
	p.List(view.Caution, "Note:", r.Notes)
}

func printMovedWrites(p *view.Printer, writes []inspect.MovedWrite) {
	columns := []view.Column{
		column("BEFORE", view.Number),
		column("AFTER", view.Number),
		column("CLIENT", view.Whole),
		column("WIRE ID", view.Whole),
		column("WRITE", view.Clip),
	}
	p.Heading("Pending writes that changed places in the send order")
	p.Table(columns, len(writes), func(i int) view.Row {
		write := &writes[i]
		return row(view.Plain, strconv.Itoa(write.PositionBefore), strconv.Itoa(write.Position),
			idCell(p, write.Client), wireIDCell(&write.Pending), commandCell(write.Command, write.Frame))
	})
}

func keyChangeRow(p *view.Printer, change inspect.KeyChange) view.Row {
	key := words.Literal(change.Key)
	before, after := change.Before, change.After
	switch {
	case before == nil:
		return row(view.Good, "added", key, "", valueCell(after))
	case after == nil:
		return row(view.Bad, "removed", key, valueCell(before), "")
	case before.Same(after):
		return row(view.Caution, p.Either("expiry", "deadline"), key, expiryTime(before), expiryTime(after))
	case before.Type != after.Type:
		return row(view.Caution, "changed", key, before.Type+" "+valueCell(before), after.Type+" "+valueCell(after))
	}
	return row(view.Caution, "changed", key, valueCell(before), valueCell(after))
}

func expiryTime(value *replay.Value) string {
	if value.Deadline == 0 {
		return "none"
	}
	return words.Millis(value.Deadline)
}
