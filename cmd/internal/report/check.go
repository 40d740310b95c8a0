package report

import (
	"fmt"
	"strings"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
)

// evidenceRows is how many rows of a finding a terminal gets.
const evidenceRows = 4

// Check is the findings on a cache.
type Check struct {
	Head     `json:",inline"`
	Findings []Finding `json:"findings"`
	// Describe says in short what a row holds.
	Describe func(inspect.Evidence) string `json:"-"`
}

// A Finding has the command that mends it, which is empty if there is none.
type Finding struct {
	inspect.Finding `json:",inline"`
	Fix             string `json:"fix"`
}

// Print implements [Report].
func (r *Check) Print(p *view.Printer) {
	counts := map[inspect.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
		r.printFinding(p, f)
	}
	r.printUnknown(p)
	p.Break()
	if counts[inspect.Error]+counts[inspect.Warning] == 0 {
		p.Text(view.Good, "No problems found.")
		return
	}
	p.Text(view.Strong, "%s, %s and %s.", words.Count(counts[inspect.Error], "error"), words.Count(counts[inspect.Warning], "warning"), words.Count(counts[inspect.Info], "note"))
}

func (r *Check) printFinding(p *view.Printer, f Finding) {
	p.Break()
	certainty := map[bool]string{true: "certain", false: "not certain"}[f.Certain]
	p.Hanging(severityTones[f.Severity], string(f.Severity)+" ", view.Strong, fmt.Sprintf("%s (%s)", f.ID, certainty))
	fields := []view.Field{field("What", f.Message), field("Users see", f.Symptom)}
	shown := p.Shown(len(f.Rows), evidenceRows)
	for i, row := range f.Rows[:shown] {
		evidence := fmt.Sprintf("%s %s  %s", row.Store, row.Key, r.Describe(row))
		if p.Width > 0 {
			evidence = words.Clip(fmt.Sprintf("%s %s  %s", row.Store, briefKey(row), r.Describe(row)), max(p.Width-15, 20))
		}
		if fields = append(fields, field("", evidence)); i == 0 {
			fields[len(fields)-1].Label = "Rows"
		}
	}
	if hidden := len(f.Rows) - shown; hidden > 0 {
		fields = append(fields, view.Field{Value: fmt.Sprintf("… and %s more; add --all", words.Number(hidden)), Tone: view.Faint})
	}
	if f.Fix == "" {
		fields = append(fields, field("Advice", f.Advice))
	} else {
		fields = append(fields, view.Field{Label: "Fix", Value: f.Fix, Tone: view.Code}, field("", "which "+f.Advice))
	}
	p.Fields(2, fields...)
}

// briefKey shortens the UUID in a key.
func briefKey(row inspect.Evidence) string {
	parts := row.Key.AppendElements(nil)
	if len(parts) == 0 {
		return row.Key.String()
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if text, ok := part.Text(); ok && len(text) > 12 {
			texts[i] = words.Clip(text, 8)
		} else {
			texts[i] = part.String()
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
