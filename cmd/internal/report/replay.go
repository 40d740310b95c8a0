package report

import (
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay"
)

// Replay is what an offline reload shows.
type Replay struct {
	Head  `json:",inline"`
	Rows  replay.Counts `json:"rows"`
	State replay.State  `json:"state"`
}

// Print implements [Report].
func (r *Replay) Print(p *view.Printer) {
	keys := r.State.Keys()
	p.Text(view.Strong, "%s at %s, from %s applied, %s refused and %s skipped.", words.Count(len(keys), "key"), words.Moment(r.At),
		words.Count(r.Rows.Applied, "row"), words.Number(r.Rows.Refused), words.Number(r.Rows.Skipped))
	r.printUnknown(p)
	if len(keys) == 0 {
		return
	}
	p.Break()
	p.Table([]view.Column{column("KEY", view.Clip), column("TYPE", view.Whole), column("VALUE", view.Clip), column(p.Either("TIME LEFT", "EXPIRES"), view.Number)},
		len(keys), func(i int) view.Row {
			value := r.State.Lookup(keys[i])
			return cells(view.Plain, keys[i], value.Type, valueText(value), timeLeft(p, value, r.At))
		})
}
