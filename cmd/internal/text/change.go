package text

import (
	"fmt"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

// PrintPlan prints what a change would do.
func PrintPlan(p *view.Printer, r *report.Change) {
	if !r.Needed && !r.Interrupted {
		p.Text(view.Good, "Nothing to change.")
		printCautions(p, r.Cautions)
		return
	}
	p.Heading("Plan: %s %s", r.Action, r.Target)
	if r.Interrupted {
		p.Items("Clean up after an interrupted change, and put back the browser's files if it moved them.")
	}
	if !r.Needed {
		p.Items("Nothing to change in the rows.")
		printCautions(p, r.Cautions)
		return
	}
	p.Items(r.Steps...)
	p.List(view.Caution, "What is lost:", r.Losses)
	printCautions(p, r.Cautions)
	p.BlankLine()
	fields := []view.Field{field("Verified", r.Verified), codeField("Backup", r.Backup)}
	if r.Kept != "" {
		fields = append(fields, codeField("Old files", r.Kept),
			field("", "These files can still hold deleted rows, and parts of the app's memory that an old SDK "+
				"stored by mistake. The recover command searches them for deleted rows."))
	}
	p.Fields(0, fields...)
}

func printChangeResult(p *view.Printer, r *report.Change) {
	if !r.Needed && !r.Interrupted {
		return // PrintPlan has already said that there is nothing to change
	}
	// The plan was printed earlier, so this printer does not know that a blank line is due.
	p.Text(view.Plain, "")
	sizes := []view.Field{field("Before", sizeText(r.SizeBefore)), field("After", sizeText(r.SizeAfter))}
	switch {
	case r.Changed:
		p.Text(view.Good, "Done.")
		p.Fields(0, append(sizes,
			codeField("Output", r.Output), codeField("Backup", r.Backup), codeField("Undo", r.Undo))...)
	case r.DryRun:
		if r.Needed {
			p.Fields(0, sizes...)
		}
		p.Text(view.Strong, "Dry run: nothing was changed.")
	case r.Interrupted:
		p.Text(view.Good, "Done.")
	}
}

func sizeText(size report.Size) string {
	text := fmt.Sprintf("%s, %s, version %d", words.Count(size.Rows, "row"), words.Size(size.Bytes), size.Version)
	if size.DiskBytes > 0 {
		text += "; " + words.Size(size.DiskBytes) + " on disk"
	}
	return text
}
