package text

import (
	"strconv"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// logKeyCells splits the key of a log row into the time, the tab, and the row's number within that tab.
func logKeyCells(p *view.Printer, logged *inspect.Logged) (when, tab, number string) {
	if logged.Time != nil {
		when = p.Either(logged.Time.Format("01-02 15:04:05"), exactTime(*logged.Time))
	}
	number = logged.Key.String()
	if logged.Seq != nil {
		number = strconv.FormatFloat(*logged.Seq, 'f', -1, 64)
	}
	return when, idCell(p, logged.Session), number
}

// outcomeCell says what a reload does with a log row. On a terminal it is empty for a row that is simply applied.
func outcomeCell(p *view.Printer, logged *inspect.Logged) (view.Style, string) {
	outcome := logged.Outcome.String()
	if logged.Outcome == replay.Applied {
		return view.Plain, p.Either("", outcome)
	}
	return view.Caution, p.Either(outcome, outcome+": "+logged.Problem)
}

// countNewestRows returns how many log rows to print. If they do not all fit, it keeps the newest, and says so.
func countNewestRows(p *view.Printer, total int) int {
	shown := p.RowsToShow(total, view.RowLimit)
	if hidden := total - shown; hidden > 0 {
		p.Text(view.Faint, "%s not shown; add --all, or pipe the output.",
			words.Counted(hidden, "earlier row", "is", "are"))
	}
	return shown
}

func printLog(p *view.Printer, rows []inspect.Logged) {
	p.Heading("Log, in replay order")
	if len(rows) == 0 {
		p.Text(view.Faint, "No rows.")
		return
	}
	rows = rows[len(rows)-countNewestRows(p, len(rows)):]
	columns := []view.Column{
		column("TIME (UTC)", view.Whole),
		column("TAB", view.Whole),
		column("SEQ", view.Number),
		column("COMMAND", view.Whole),
		column("KEY", view.Clip),
		column("VALUE", view.Clip),
		column("OUTCOME", view.Whole),
	}
	p.Table(columns, len(rows), func(i int) view.Row {
		when, tab, number := logKeyCells(p, &rows[i])
		name, key, arguments := commandCells(rows[i].Command, rows[i].Frame)
		style, outcome := outcomeCell(p, &rows[i])
		return row(style, when, tab, number, name, key, arguments, outcome)
	})
}
