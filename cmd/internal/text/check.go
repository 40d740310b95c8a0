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
	counts := map[inspect.Severity]int{}
	for _, finding := range r.Findings {
		counts[finding.Severity]++
		printFinding(p, finding)
	}
	printUnknown(p, r.Unknown)
	p.BlankLine()
	if counts[inspect.Error]+counts[inspect.Warning] == 0 {
		p.Text(view.Good, "No problems found.")
		printNotChecked(p, r.NotChecked)
		return
	}
	p.Text(view.Strong, "%s, %s and %s.", words.Count(counts[inspect.Error], "error"),
		words.Count(counts[inspect.Warning], "warning"), words.Count(counts[inspect.Info], "note"))
}

func printFinding(p *view.Printer, finding report.Finding) {
	title := finding.ID + " (not certain)"
	if finding.Certain {
		title = finding.ID + " (certain)"
	}
	p.BlankLine()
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
