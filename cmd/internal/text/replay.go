package text

import (
	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

func printReplay(p *view.Printer, r *report.Replay) {
	keys := r.State.Keys()
	p.Text(view.Strong, "A reload at %s would show %s, from %s applied, %s refused and %s skipped.",
		words.Moment(r.At), words.Count(len(keys), "key"),
		words.Count(r.Rows.Applied, "row"), words.Number(r.Rows.Refused), words.Number(r.Rows.Skipped))
	printUnknown(p, r.Unknown)
	if len(keys) == 0 {
		return
	}
	columns := []view.Column{
		column("KEY", view.Clip),
		column("TYPE", view.Whole),
		column("VALUE", view.Clip),
		column(p.Either("TIME LEFT", "EXPIRES"), view.Number),
	}
	p.BlankLine()
	p.Table(columns, len(keys), func(i int) view.Row {
		value := r.State.Lookup(keys[i])
		return row(view.Plain, words.Literal(keys[i]), value.Type, valueCell(value), expiryCell(p, value, r.At))
	})
}
