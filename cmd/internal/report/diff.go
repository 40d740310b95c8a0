package report

import (
	"slices"
	"time"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Diff is how a second cache differs from a first.
type Diff struct {
	At                 time.Time `json:"at"`
	Same               bool      `json:"same"`
	Complete           bool      `json:"complete"`
	Unknown            []string  `json:"unknown"`
	inspect.Difference `json:",inline"`
}

// Print implements [Report].
func (r *Diff) Print(p *view.Printer) {
	if r.Same {
		p.Text(view.Good, "No differences at %s.", words.Moment(r.At))
	} else {
		p.Text(view.Strong, "%s added, %s removed and %s changed; %s appeared and %s went.", words.Count(len(r.Added), "key"),
			words.Number(len(r.Removed)), words.Number(len(r.Changed)), words.Count(len(r.Appeared), "pending write"), words.Number(len(r.Gone)))
	}
	Head{Unknown: r.Unknown}.printUnknown(p)
	if changes := slices.Concat(r.Added, r.Removed, r.Changed); len(changes) > 0 {
		p.Heading("Keys")
		p.Table([]view.Column{column("CHANGE", view.Whole), column("KEY", view.Clip), column("BEFORE", view.Clip), column("AFTER", view.Clip)},
			len(changes), func(i int) view.Row { return changeRow(changes[i]) })
	}
	if len(r.Appeared) > 0 {
		p.Heading("Pending writes that appeared")
		printPending(p, r.Appeared, r.At)
	}
	if len(r.Gone) > 0 {
		p.Heading("Pending writes that went")
		printPending(p, r.Gone, r.At)
	}
	p.List(view.Caution, "Note:", r.Notes)
}

func changeRow(c inspect.KeyChange) view.Row {
	switch {
	case c.Before == nil:
		return cells(view.Good, "added", c.Key, "", valueText(c.After))
	case c.After == nil:
		return cells(view.Bad, "removed", c.Key, valueText(c.Before), "")
	case c.Before.Same(c.After):
		return cells(view.Caution, "deadline", c.Key, deadlineText(c.Before), deadlineText(c.After))
	case c.Before.Type != c.After.Type:
		return cells(view.Caution, "changed", c.Key, c.Before.Type+" "+valueText(c.Before), c.After.Type+" "+valueText(c.After))
	}
	return cells(view.Caution, "changed", c.Key, valueText(c.Before), valueText(c.After))
}

func deadlineText(v *replay.Value) string {
	if v.Deadline == 0 {
		return "none"
	}
	return words.Millis(v.Deadline)
}
