package text

import (
	"fmt"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

func printExplain(p *view.Printer, r *report.Explain) {
	for _, danger := range r.StartUp.Dangers {
		p.Text(view.Bad, "%s", danger)
	}
	printUnknown(p, r.Unknown)
	if r.Key != nil {
		printKey(p, r)
	} else {
		printReload(p, r)
		printReconnect(p, r.Reconnect)
	}
	if r.Reconcile != nil {
		printLiveQueries(p, r)
	}
}

func printReload(p *view.Printer, r *report.Explain) {
	if r.SDKGiven {
		p.Heading("The next reload (SDK %s)", r.StartUp.SDK)
	} else {
		p.Heading("The next reload (SDK version, going by the rows: %s)", r.StartUp.SDK)
	}
	var steps []view.Field
	for i, step := range r.StartUp.Steps {
		steps = append(steps, field(fmt.Sprintf("%d. %s", i+1, step.Name), step.Detail))
	}
	p.Fields(0, steps...)
}

func printReconnect(p *view.Printer, r inspect.Reconnect) {
	p.Heading("The next reconnect")
	if len(r.Writes) == 0 {
		p.Text(view.Plain, "There is nothing to send.")
	} else {
		p.Text(view.Plain, "If the server has seen none of the %s: %s.",
			words.Count(len(r.Writes), "pending write"), fateCounts(r.Counts))
		p.BlankLine()
		printForecasts(p, r.Writes)
		p.BlankLine()
		p.Text(view.Plain, "%s", r.IfApplied)
	}
	p.BlankLine()
	p.Text(view.Plain, "The outbox has room for %s under its cap of %s. %s",
		words.Count(r.Room, "more write"), words.Number(r.Cap), r.AtCap)
}

func fateCounts(counts map[replay.Fate]int) string {
	var parts []string
	add := func(fate replay.Fate, forecast string) {
		if counts[fate] > 0 {
			parts = append(parts, words.Number(counts[fate])+" "+forecast)
		}
	}
	add(replay.Runs, "will run")
	add(replay.Duplicate, "will be skipped as a repeat")
	add(replay.Rejected, "will be refused and never sent again")
	add(replay.Blocks, "will make the server disconnect at every attempt")
	add(replay.Waits, "will be stuck behind such a write")
	add(replay.Unknown, "cannot be forecast")
	return strings.Join(parts, ", ")
}

func printKey(p *view.Printer, r *report.Explain) {
	const maxValueLines = 4
	history := r.Key
	value := valueCell(history.Value)
	if p.OnTerminal() {
		value = words.Clip(value, maxValueLines*p.Width)
	}
	fields := []view.Field{{Label: "Key", Value: string(history.Key), Style: view.Strong}, field("On reload", value)}
	if history.Value != nil {
		fields = append(fields,
			field("Type", history.Value.Type),
			field(p.Either("Time left", "Expires"), expiryCell(p, history.Value, r.At)))
	}
	p.BlankLine()
	p.Fields(0, append(fields, field("Why", history.Reason))...)
	if len(history.Rows) > 0 {
		printKeyHistory(p, history.Rows)
	}
	p.Heading("Pending writes")
	if len(history.Pending) == 0 {
		p.Text(view.Plain, "No write to this key is waiting for the server.")
		return
	}
	printForecasts(p, history.Pending)
	p.BlankLine()
	p.Text(view.Plain, "%s", r.Reconnect.IfApplied)
}

func reconciledStyle(key replay.Reconciled) view.Style {
	switch key.Action {
	case "removed":
		return view.Bad
	case "replaced":
		return view.Caution
	case "unchanged":
		return view.Faint
	}
	return view.Plain
}

// printLiveQueries prints what becomes of each key when the server answers the app's live queries after a reconnect.
func printLiveQueries(p *view.Printer, r *report.Explain) {
	p.Heading("When the server answers the live queries")
	p.Text(view.Plain, "The live queries cover %s. %s not covered, and will not be updated.",
		words.Count(len(r.Reconcile.Keys), "key"), words.Counted(r.Reconcile.Uncovered, "local key", "is", "are"))
	p.Items(r.Reconcile.Notes...)
	keys := slices.DeleteFunc(slices.Clone(r.Reconcile.Keys), func(key replay.Reconciled) bool {
		return r.Key != nil && key.Key != string(r.Key.Key)
	})
	if len(keys) == 0 {
		return
	}
	slices.SortStableFunc(keys, func(a, b replay.Reconciled) int {
		return gravestFirst(reconciledStyle(a), reconciledStyle(b))
	})
	columns := []view.Column{
		column("KEY", view.Clip),
		column(p.Either("WILL BE", "SNAPSHOT"), view.Whole),
		column("LOCAL", view.Clip),
		column("SERVER", view.Clip),
		column(p.Either("PENDING", "QUEUED"), view.Whole),
	}
	p.BlankLine()
	p.Table(columns, len(keys), func(i int) view.Row {
		key := keys[i]
		return row(reconciledStyle(key),
			key.Key, key.Action, valueCell(key.Local), valueCell(key.Server), textIf(key.Pending, "yes"))
	})
	if slices.ContainsFunc(keys, func(key replay.Reconciled) bool { return key.Pending }) {
		p.BlankLine()
		p.Text(view.Plain, "The SDK keeps a key's local value only while a write to it is still pending. "+
			"On a normal reconnect the server answers the pending writes first, "+
			"so the server's value then replaces the local one.")
	}
}
