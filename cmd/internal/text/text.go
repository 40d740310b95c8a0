// Package text renders reports as text. A terminal gets short cells, relative times and colours.
// A pipe gets whole values and exact times, so that nothing is lost when the output is saved or searched.
package text

import (
	"fmt"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Print prints a report. For a change it prints only the result, since [PrintPlan] comes before the user's consent.
func Print(p *view.Printer, r report.Report) error {
	switch r := r.(type) {
	case *report.Backups:
		printBackups(p, r)
	case *report.BackupDeletion:
		printDeletionResult(p, r)
	case *report.Change:
		printChangeResult(p, r)
	case *report.Check:
		printCheck(p, r)
	case *report.Diff:
		printDiff(p, r)
	case *report.Explain:
		printExplain(p, r)
	case *report.Export:
		printExport(p, r)
	case *report.Failure:
		printFailure(p, r)
	case *report.Flush:
		printFlush(p, r)
	case *report.Get:
		printGet(p, r)
	case *report.Help:
		printHelp(p, r)
	case *report.Inspect:
		printInspect(p, r)
	case *report.Items:
		printItems(p, r)
	case *report.List:
		printList(p, r)
	case *report.Page:
		printPage(p, r)
	case *report.Recover:
		printRecover(p, r)
	case *report.Triage:
		printTriage(p, r)
	case *report.Replay:
		printReplay(p, r)
	case *report.Send:
		printSendResult(p, r)
	default:
		return fmt.Errorf("a %T has no form as text", r)
	}
	return nil
}

func printFailure(p *view.Printer, r *report.Failure) {
	p.Labelled(view.Bad, "recached: ", view.Plain, r.Message)
	if len(r.Choices) > 0 {
		p.CodeItems(r.Choices...)
	} else {
		p.Items(r.Details...)
	}
	p.Fields(0, codeField("Run", r.Next))
}

func printUnknown(p *view.Printer, unknown []string) {
	p.List(view.Caution, "This result is incomplete:", unknown)
}

func printCaveats(p *view.Printer, caveats []string) {
	p.List(view.Caution, "About this copy:", caveats)
}

func printCautions(p *view.Printer, cautions []string) {
	p.List(view.Caution, "Take care:", cautions)
}

func severityStyle(severity inspect.Severity) view.Style {
	switch severity {
	case inspect.Error:
		return view.Bad
	case inspect.Warning:
		return view.Caution
	}
	return view.Faint
}

func printVerdict(p *view.Printer, verdict report.Verdict, caveats []string) {
	if len(verdict.Problems) == 0 {
		p.Text(view.Good, "%s", verdict.Text)
		printNotChecked(p, verdict.NotChecked)
	} else {
		p.Text(severityStyle(verdict.Worst), "%s", verdict.Text)
		p.Labelled(view.Faint, "See: ", view.Code, verdict.CheckCommand)
	}
	printCaveats(p, caveats)
	p.BlankLine()
}

func printNotChecked(p *view.Printer, what string) { p.Text(view.Faint, "Not checked: %s", what) }

// headerFields say where a cache was found. The database's name is left out if it is the usual one.
func headerFields(header report.Header) []view.Field {
	storage := header.Storage
	if header.DiskBytes > 0 {
		storage += ", " + words.Size(header.DiskBytes) + " on disk"
	}
	fields := []view.Field{field("Origin", header.Origin+header.Partition), field("Storage", storage)}
	if header.Database != replay.Name {
		fields = append(fields, field("Database", header.Database))
	}
	return fields
}

func quotaText(d *report.Durability) string {
	if d == nil {
		return ""
	}
	if d.Persistent == nil || d.Usage == nil || d.Quota == nil {
		return "not known: this page has no StorageManager, as on plain http"
	}
	used := fmt.Sprintf("%s of %s used", words.Size(*d.Usage), words.Size(*d.Quota))
	if *d.Persistent {
		return "persistent; " + used
	}
	return "not persistent, so the browser may evict it; " + used
}

func column(title string, fit view.Fit) view.Column { return view.Column{Title: title, Fit: fit} }

func row(style view.Style, cells ...string) view.Row { return view.Row{Style: style, Cells: cells} }

func field(label, value string) view.Field { return view.Field{Label: label, Value: value} }

// codeField is for a command or a path, which is never wrapped so that it can be copied.
func codeField(label, value string) view.Field {
	return view.Field{Label: label, Value: value, Style: view.Code}
}
