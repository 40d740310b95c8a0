package text

import (
	"fmt"
	"slices"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/manual"
)

func printHelp(p *view.Printer, r *report.Help) {
	p.Heading("%s: %s", r.Name, r.Title)
	for _, section := range r.Sections {
		margin := ""
		if section.Heading != "" {
			p.Heading("%s", section.Heading)
			margin = "  "
		}
		for i, block := range manual.Blocks(section.Text) {
			if i > 0 || section.Heading == "" {
				p.BlankLine()
			}
			printBlock(p, margin, block)
		}
		printEntries(p, margin, section.Entries)
	}
}

func printBlock(p *view.Printer, margin string, block manual.Block) {
	if block.Paragraph != "" {
		p.Prose(margin, block.Paragraph)
	}
	for _, line := range block.Verbatim {
		p.Labelled(view.Plain, margin+"    ", view.Code, line)
	}
}

// printEntries prints the terms in one column and their meanings in another.
func printEntries(p *view.Printer, margin string, entries []manual.Entry) {
	termWidth := 0
	for _, entry := range entries {
		termWidth = max(termWidth, len(entry.Term))
	}
	// Long meanings are easier to tell apart with a blank line between them.
	const longMeaning = 100
	spaced := slices.ContainsFunc(entries, func(entry manual.Entry) bool { return len(entry.Meaning) > longMeaning })
	for i, entry := range entries {
		if i > 0 && spaced {
			p.BlankLine()
		}
		p.Prose(fmt.Sprintf("%s%-*s  ", margin, termWidth, entry.Term), entry.Meaning)
	}
}
