package text

import (
	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
)

// printPast says which time a report shows, and how far the log reaches. It prints nothing for the present.
func printPast(p *view.Printer, past *inspect.Past) {
	if past == nil {
		return
	}
	leftOut, limits := report.DescribePast(past)
	p.Text(view.Caution, "%s", leftOut)
	p.Text(view.Faint, "%s", limits)
	p.BlankLine()
}
