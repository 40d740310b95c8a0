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
	printPast(p, r.Until)
	for _, danger := range r.StartUp.Dangers {
		p.Text(view.Bad, "%s", danger)
	}
	printServer(p, r.Server)
	printUnknown(p, r.Unknown)
	printCaveats(p, r.Caveats)
	if keys := r.ExplainedKeys(); keys != nil {
		printKeys(p, r, keys)
	} else {
		printReload(p, r)
		printReconnect(p, r.Reconnect, r.Server)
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

func printReconnect(p *view.Printer, r inspect.Reconnect, server *report.Server) {
	p.Heading("The next reconnect")
	if len(r.Writes) == 0 {
		p.Text(view.Plain, "There is nothing to send.")
	} else {
		premise := "If the server has seen none of the"
		if r.UsesMarks {
			premise = "Going by the server's marks, of the"
		}
		p.Text(view.Plain, "%s %s%s: %s.", premise, words.Count(len(r.Writes), "pending write"),
			textIf(countVersionDoubts(r.Writes) > 0, ", and with its newest possible version"), fateCounts(r.Counts))
		p.BlankLine()
		printForecasts(p, r.Writes, commandCell)
		printVersionDoubt(p, r.Writes, server)
		p.BlankLine()
		p.Text(view.Plain, "%s", strings.TrimSpace(r.IfApplied+" "+r.IfNoPassword))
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

func reconciledStyle(key replay.Reconciled) view.Style {
	switch key.Action {
	case "removed":
		return view.Bad
	case "replaced", "unknown":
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
	isNamed := map[string]bool{}
	for _, key := range r.ExplainedKeys() {
		isNamed[string(key.Key)] = true
	}
	keys := slices.DeleteFunc(slices.Clone(r.Reconcile.Keys), func(key replay.Reconciled) bool {
		return len(isNamed) > 0 && !isNamed[key.Key]
	})
	if len(keys) == 0 {
		return
	}
	slices.SortStableFunc(keys, func(a, b replay.Reconciled) int {
		return gravestFirst(reconciledStyle(a), reconciledStyle(b))
	})
	columns := []view.Column{
		column("KEY", view.Clip),
		column(p.Either("WILL BE", "SNAPSHOT"), view.Wrap),
		column("LOCAL", view.Clip),
		column("SERVER", view.Clip),
		column(p.Either("PENDING", "QUEUED"), view.Whole),
	}
	actions := actionCells(r.Reconcile)
	p.BlankLine()
	p.Table(columns, len(keys), func(i int) view.Row {
		key := keys[i]
		onServer := valueCell(key.Server)
		if isUnread(r.Server, key.Key) {
			onServer = "(not read)"
		}
		return row(reconciledStyle(key),
			words.Literal(key.Key), actions[key.Key], valueCell(key.Local), onServer, textIf(key.Pending, "yes"))
	})
	if slices.ContainsFunc(keys, func(key replay.Reconciled) bool { return key.Pending }) {
		p.BlankLine()
		p.Text(view.Plain, "A pending write does not protect its key. Once the server has answered the write, "+
			"the server's value replaces the local one. The SERVER column shows that value.")
	}
}
