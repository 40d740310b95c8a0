package text

import (
	"path/filepath"
	"strconv"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/migrate"
)

func printExport(p *view.Printer, r *report.Export) {
	printPast(p, r.Until)
	if r.Output != "" {
		p.Text(view.Good, "Wrote %s to %s.", words.Count(r.Rows, "row"), r.Output)
	}
	if r.Until != nil {
		p.Text(view.Caution, "It lacks the later writes, so it is no backup of the cache.")
	}
	printUnknown(p, r.Unknown)
	p.List(view.Caution, "This format cannot hold everything:", r.Omitted)
}

func printRecover(p *view.Printer, r *report.Recover) {
	putBack := 0
	for _, recovered := range r.Rows {
		if recovered.PutBack {
			putBack++
		}
	}
	if len(r.Rows) == 0 {
		p.Text(view.Strong, "No deleted rows were found in the files. The dump holds the cache as it is.")
	} else {
		p.Text(view.Strong, "Found %s, and put back %s in the dump.", describeFound(r.Rows), words.Number(putBack))
		p.BlankLine()
		printRecoveredRows(p, r.Rows)
	}
	printUnknown(p, r.Unknown)
	printCautions(p, r.Cautions)
	if putBack > 0 && r.Restore != "" {
		p.BlankLine()
		if r.Send != "" {
			p.Labelled(view.Faint, "Send it: ", view.Code, r.Send)
		}
		p.Labelled(view.Faint, "Load it: ", view.Code, r.Restore)
	}
}

func describeFound(rows []migrate.Recovered) string {
	inBuffers := 0
	for _, found := range rows {
		if found.InBuffer {
			inBuffers++
		}
	}
	var parts []string
	if deleted := len(rows) - inBuffers; deleted > 0 {
		parts = append(parts, words.Count(deleted, "deleted row")+" in the files")
	}
	if inBuffers > 0 {
		parts = append(parts, words.Count(inBuffers, "write")+" in the memory that the SDK stored with its rows")
	}
	return strings.Join(parts, " and ")
}

func printRecoveredRows(p *view.Printer, rows []migrate.Recovered) {
	const fileNameWidth = 14
	columns := []view.Column{
		column("STORE", view.Whole),
		column("OLD KEY", view.Clip),
		column("FILE", view.Whole),
		column("OFFSET", view.Number),
		column("CONTENT", view.Clip),
		column("", view.Whole),
	}
	p.Table(columns, len(rows), func(i int) view.Row {
		found := rows[i]
		file := p.Either(words.Clip(filepath.Base(found.File), fileNameWidth), found.File)
		offset := strconv.FormatInt(found.Offset, 10)
		isFromFile := found.File != ""
		return row(view.Plain, textIf(found.InBuffer, "beside ")+found.Store, found.Key.String(),
			textIf(isFromFile, file), textIf(isFromFile, offset), found.Shown, textIf(!found.PutBack, "left out"))
	})
}
