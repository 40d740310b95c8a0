package text

import (
	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
)

func printPage(p *view.Printer, r *report.Page) {
	if r.Output != "" {
		p.Text(view.Good, "Wrote %s. It begins: %s", r.Output, r.Headline)
	}
	if r.Redacted {
		p.Text(view.Plain, "%s", r.Notice)
	} else {
		p.Text(view.Caution, "%s For a page without it, add --redact.", r.Notice)
	}
	p.List(view.Faint, "To stay small, the page leaves out:", r.LeftOut)
	printUnknown(p, r.Unknown)
}
