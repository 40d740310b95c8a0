package text

import (
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

// printKeys says why each key has its value. A terminal gets the first few.
func printKeys(p *view.Printer, r *report.Explain, keys []report.ExplainedKey) {
	const keyLimit, ruleWidth = 5, 40
	shown := p.RowsToShow(len(keys), keyLimit)
	hasPendingWrites := false
	for i, key := range keys[:shown] {
		if i > 0 && p.OnTerminal() {
			p.BlankLine()
			p.Text(view.Faint, "%s", strings.Repeat("─", min(ruleWidth, p.Width)))
		}
		printKey(p, r, key)
		hasPendingWrites = hasPendingWrites || len(key.Pending) > 0
	}
	if hasPendingWrites {
		p.BlankLine()
		p.Text(view.Plain, "%s", r.Reconnect.IfApplied)
	}
	if hidden := len(keys) - shown; hidden > 0 {
		p.BlankLine()
		p.Text(view.Faint, "… and %s; add --all, or pipe the output.", words.Count(hidden, "more key"))
	}
}

func printKey(p *view.Printer, r *report.Explain, history report.ExplainedKey) {
	fields := []view.Field{
		{Label: "Key", Value: words.Literal(string(history.Key)), Style: view.Strong},
		valueField(p, "On reload", valueCell(history.Value)),
	}
	if history.OnServer != nil {
		fields = append(fields, valueField(p, "On server", valueCell(history.OnServer.Value)))
	}
	if history.Value != nil {
		fields = append(fields,
			field("Type", history.Value.Type),
			field(p.Either("Time left", "Expires"), expiryCell(p, history.Value, r.At)))
	}
	p.BlankLine()
	p.Fields(0, append(fields, field("Why", history.Reason))...)
	if history.Rows.Len() > 0 {
		printKeyHistory(p, history.Rows)
	}
	p.Heading("Pending writes")
	if len(history.Pending) == 0 {
		p.Text(view.Plain, "No write to this key is waiting for the server.")
		return
	}
	printForecasts(p, history.Pending, briefCommandCell)
	printVersionDoubt(p, history.Pending, r.Server)
}
