package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Explain is what a load and a reconnect do with a Recached cache.
type Explain struct {
	Head      `json:",inline"`
	StartUp   replay.StartUp         `json:"startup"`
	Key       *inspect.History       `json:"key,omitzero"`
	Reconnect inspect.Reconnect      `json:"reconnect"`
	Reconcile *replay.Reconciliation `json:"reconcile,omitzero"`
	// SDKGiven means that the user named the SDK, so that it is no inference.
	SDKGiven bool `json:"sdk_given"`
}

// Print implements [Report].
func (r *Explain) Print(p *view.Printer) {
	for _, danger := range r.StartUp.Dangers {
		p.Text(view.Bad, "%s", danger)
	}
	r.printUnknown(p)
	if r.Key != nil {
		r.printKey(p)
	} else {
		r.printStartUp(p)
		r.printReconnect(p)
	}
	if r.Reconcile != nil {
		r.printReconcile(p)
	}
}

func (r *Explain) printStartUp(p *view.Printer) {
	basis := ", as the rows suggest"
	if r.SDKGiven {
		basis = ""
	}
	p.Heading("Start-up (SDK %s%s)", r.StartUp.SDK, basis)
	var steps []view.Field
	for i, step := range r.StartUp.Steps {
		steps = append(steps, field(fmt.Sprintf("%d. %s", i+1, step.Name), step.Detail))
	}
	p.Fields(0, steps...)
}

func (r *Explain) printReconnect(p *view.Printer) {
	c := r.Reconnect
	p.Heading("Reconnect")
	if len(c.Writes) == 0 {
		p.Text(view.Plain, "There is nothing to send.")
	} else {
		var counts []string
		for _, fate := range []replay.Fate{replay.Runs, replay.Duplicate, replay.Rejected, replay.Blocks, replay.Waits, replay.Unknown} {
			if n := c.Counts[fate]; n > 0 {
				counts = append(counts, words.Number(n)+" "+fateWords(fate, n))
			}
		}
		p.Text(view.Plain, "If the server has seen none of the %s: %s.", words.Count(len(c.Writes), "pending write"), strings.Join(counts, ", "))
		p.Break()
		printFates(p, c.Writes)
		p.Break()
		p.Text(view.Plain, "%s", c.IfApplied)
	}
	p.Break()
	p.Text(view.Plain, "The outbox has room for %s under its cap of %s. %s", words.Count(c.Room, "more write"), words.Number(c.Cap), c.AtCap)
}

func fateWords(fate replay.Fate, n int) string {
	switch fate {
	case replay.Runs:
		return words.Pick(n, "runs", "run")
	case replay.Duplicate:
		return words.Pick(n, "is", "are") + " skipped as +DUP"
	case replay.Rejected:
		return words.Pick(n, "is", "are") + " refused for good"
	case replay.Blocks:
		return "blocks the queue"
	case replay.Waits:
		return words.Pick(n, "waits", "wait") + " behind it"
	}
	return "cannot be foretold"
}

func printFates(p *view.Printer, writes []inspect.Pending) {
	if p.Shown(len(writes), view.FirstRows) < len(writes) { // the rows that matter must be among those shown
		writes = slices.Clone(writes)
		slices.SortStableFunc(writes, func(a, b inspect.Pending) int { return int(fateTones[b.Fate] - fateTones[a.Fate]) })
	}
	p.Table([]view.Column{column("#", view.Number), column("CLIENT", view.Whole), column("WIRE ID", view.Whole), column("WRITE", view.Clip), column("FATE", view.Wrap)},
		len(writes), func(i int) view.Row {
			w := &writes[i]
			name, key, rest := commandCells(w.Command, w.Frame)
			fate := string(w.Fate)
			if w.Reason != "" {
				fate += " (" + w.Reason + ")"
			}
			return cells(fateTones[w.Fate], strconv.Itoa(w.Position), brief(p, w.Client), wireID(w), strings.TrimSpace(name+" "+key+" "+rest), fate)
		})
}

func (r *Explain) printKey(p *view.Printer) {
	h := r.Key
	p.Break()
	value := valueText(h.Value)
	if p.Width > 0 {
		value = words.Clip(value, 4*p.Width)
	}
	fields := []view.Field{{Label: "Key", Value: string(h.Key), Tone: view.Strong}, field("Reload", value)}
	if h.Value != nil {
		fields = append(fields, field("Type", h.Value.Type), field(p.Either("Time left", "Expires"), timeLeft(p, h.Value, r.At)))
	}
	p.Fields(0, append(fields, field("Why", h.Reason))...)
	if len(h.Rows) > 0 {
		printTouches(p, h.Rows)
	}
	p.Heading("Pending writes")
	if len(h.Pending) == 0 {
		p.Text(view.Plain, "None of its writes is pending.")
		return
	}
	printFates(p, h.Pending)
	p.Break()
	p.Text(view.Plain, "%s", r.Reconnect.IfApplied)
}

func printTouches(p *view.Printer, rows []inspect.Touch) {
	p.Heading("Log rows")
	hidden := len(rows) - p.Shown(len(rows), view.FirstRows)
	if rows = rows[hidden:]; hidden > 0 {
		p.Text(view.Faint, "… after %s; add --all, or pipe the output.", words.Count(hidden, "earlier row"))
	}
	p.Table([]view.Column{
		column("TIME (UTC)", view.Whole), column("TAB", view.Whole), column("SEQ", view.Number), column("COMMAND", view.Clip),
		column("OUTCOME", view.Whole), column("VALUE AFTER", view.Clip),
	}, len(rows), func(i int) view.Row {
		row := &rows[i]
		when, tab, seq := logCells(p, &row.Logged)
		name, _, rest := commandCells(row.Command, row.Frame)
		tone, outcome := outcomeCell(p, &row.Logged)
		if outcome == "" && !row.Pending {
			outcome = row.Outcome.String()
		} else if row.Pending {
			outcome = strings.TrimPrefix(outcome+", pending", ", ")
		}
		return cells(tone, when, tab, seq, strings.TrimSpace(name+" "+rest), outcome, valueText(row.After))
	})
}

func (r *Explain) printReconcile(p *view.Printer) {
	p.Heading("Reconciling")
	keys := slices.DeleteFunc(slices.Clone(r.Reconcile.Keys), func(k replay.Reconciled) bool { return r.Key != nil && k.Key != string(r.Key.Key) })
	tones := map[string]view.Tone{"removed": view.Bad, "replaced": view.Caution, "unchanged": view.Faint}
	slices.SortStableFunc(keys, func(a, b replay.Reconciled) int { return int(tones[b.Action] - tones[a.Action]) })
	p.Text(view.Plain, "The live queries cover %s; %s never reconciled.", words.Count(len(r.Reconcile.Keys), "key"), words.Counted(r.Reconcile.Uncovered, "local key", "is", "are"))
	p.Items(r.Reconcile.Notes)
	if len(keys) == 0 {
		return
	}
	p.Break()
	p.Table([]view.Column{column("KEY", view.Clip), column("SNAPSHOT", view.Whole), column("LOCAL", view.Clip), column("SERVER", view.Clip), column("QUEUED", view.Whole)},
		len(keys), func(i int) view.Row {
			k := keys[i]
			return cells(tones[k.Action], k.Key, k.Action, valueText(k.Local), valueText(k.Server), map[bool]string{true: "yes"}[k.Pending])
		})
	if slices.ContainsFunc(keys, func(k replay.Reconciled) bool { return k.Pending }) {
		p.Break()
		p.Text(view.Plain, "A key is protected for as long as a write to it is still queued. On an ordinary reconnect the writes are answered first, and the server's value wins.")
	}
}
