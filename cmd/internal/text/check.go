package text

import (
	"fmt"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
)

func printCheck(p *view.Printer, r *report.Check) {
	printPast(p, r.Until)
	printServer(p, r.Server)
	for _, finding := range r.Findings {
		printFinding(p, finding)
	}
	printUnknown(p, r.Unknown)
	p.BlankLine()
	printCheckTotals(p, r)
	switch {
	case r.Drained == nil:
	case *r.Drained && len(r.Caveats) > 0:
		p.Text(view.Caution, "Drained: no write is pending in this copy.")
		printCaveats(p, r.Caveats)
	case *r.Drained:
		p.Text(view.Good, "Drained: no write is pending.")
	case r.Pending > 0:
		p.Text(view.Bad, "Not drained: %s pending.", words.Counted(r.Pending, "write", "is", "are"))
	default:
		p.Text(view.Bad, "It is not known whether a write is pending, because part of the cache cannot be read.")
	}
}

func printCheckTotals(p *view.Printer, r *report.Check) {
	counts := map[inspect.Severity]int{}
	ignored := 0
	for _, finding := range r.Findings {
		if finding.Ignored {
			ignored++
		} else {
			counts[finding.Severity]++
		}
	}
	apart := ""
	if ignored > 0 {
		apart = fmt.Sprintf(", apart from %d that %s ignored", ignored, words.Pick(ignored, "is", "are"))
	}
	if counts[inspect.Error]+counts[inspect.Warning] == 0 {
		p.Text(view.Good, "No problems found%s.", apart)
		printNotChecked(p, r.NotChecked)
		return
	}
	p.Text(view.Strong, "%s, %s and %s%s.", words.Count(counts[inspect.Error], "error"),
		words.Count(counts[inspect.Warning], "warning"), words.Count(counts[inspect.Info], "note"), apart)
}

func printFinding(p *view.Printer, finding report.Finding) {
	title := finding.ID + " (not certain)"
	if finding.Certain {
		title = finding.ID + " (certain)"
	}
	p.BlankLine()
	if finding.Ignored {
		p.Text(view.Faint, "%s %s (ignored)", finding.Severity, finding.ID)
		return
	}
	p.Labelled(severityStyle(finding.Severity), string(finding.Severity)+" ", view.Strong, title)
	fields := []view.Field{field("What", finding.Message), field("Users see", finding.Symptom)}
	fields = append(fields, rowFields(p, finding)...)
	switch {
	case finding.Fix == "":
		fields = append(fields, field("Advice", finding.Advice))
	case finding.Discards:
		// The advice comes first, so that it is read before the command is copied.
		advice := view.Field{Label: "Take care", Value: finding.Advice, Style: view.Caution}
		fields = append(fields, advice, codeField("Discard", finding.Fix))
	default:
		fields = append(fields, codeField("Fix", finding.Fix), field("", finding.Advice))
	}
	p.Fields(2, append(fields, codeField("More", "recached help "+finding.ID))...)
}

// rowFields lists the rows that show a finding. A terminal gets the first few, each cut to one line.
func rowFields(p *view.Printer, finding report.Finding) []view.Field {
	const rowLimit, labelWidth, shortestLine = 4, 15, 20
	var fields []view.Field
	shown := p.RowsToShow(len(finding.Rows), rowLimit)
	for i, evidence := range finding.Rows[:shown] {
		line := fmt.Sprintf("%s %s  %s", evidence.Store, rowKeyText(p, evidence.Key), finding.RowContents[i])
		if p.OnTerminal() {
			line = words.Clip(line, max(p.Width-labelWidth, shortestLine))
		}
		fields = append(fields, field(textIf(i == 0, "Rows"), line))
	}
	if hidden := len(finding.Rows) - shown; hidden > 0 {
		note := fmt.Sprintf("… and %s more; add --all", words.Number(hidden))
		fields = append(fields, view.Field{Value: note, Style: view.Faint})
	}
	return fields
}

// rowKeyText gives a row's key. On a terminal, it shortens the tab id in it.
func rowKeyText(p *view.Printer, key idbdump.Key) string {
	if !p.OnTerminal() {
		return key.String()
	}
	var parts []string
	for _, element := range key.AppendElements(nil) {
		if id, isText := element.Text(); isText && len(id) > longID {
			parts = append(parts, words.Clip(id, shortID))
		} else {
			parts = append(parts, element.String())
		}
	}
	if parts == nil {
		return key.String()
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
