package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Inspect is a Recached cache at a glance.
type Inspect struct {
	Head            `json:",inline"`
	Verdict         `json:",inline"`
	inspect.Summary `json:",inline"`
	Durability      *Durability       `json:"durability,omitzero"`
	Pending         []inspect.Pending `json:"pending"`
	// WAL and Sessions are nil unless they were asked for.
	WAL      []inspect.Logged   `json:"wal,omitzero"`
	Sessions []*inspect.Session `json:"sessions,omitzero"`

	Cache *replay.Cache `json:"-"`
}

// Print implements [Report].
func (r *Inspect) Print(p *view.Printer) {
	r.print(p)
	log := field("Log", fmt.Sprintf("%s, %s, which replay to %s", words.Count(r.WALRows, "row"), words.Size(r.WALBytes), words.Count(r.Keys, "key")))
	if r.Cache.Mobile {
		log = field("Keys", fmt.Sprintf("%s, in %s", words.Number(r.Keys), words.Count(len(r.Cache.Entries), "row")))
	}
	p.Fields(0, append(r.fields(),
		field("Schema", fmt.Sprintf("%d; SDK %s", r.Version, r.SDK)), log,
		field("Outbox", words.Count(r.OutboxRows, "pending write")+", "+words.Size(r.OutboxBytes)),
		field("Written", r.timeSpan()), field("Tabs", r.tabs()), field("Quota", r.Durability.String()))...)
	r.printUnknown(p)
	if r.Sessions != nil {
		r.printSessions(p)
	}
	if r.WAL != nil {
		p.Heading("Log, in replay order")
		printLog(p, r.WAL)
	}
	if r.WAL == nil && r.Sessions == nil && r.OutboxRows > 0 {
		p.Heading("Pending writes, in send order")
		printPending(p, r.Pending, r.At)
	}
}

func (r *Inspect) timeSpan() string {
	if r.FirstWrite == nil {
		return ""
	}
	return words.Moment(*r.FirstWrite) + " to " + words.Moment(*r.LastWrite) + " (" + words.Span(r.LastWrite.Sub(*r.FirstWrite)) + ")"
}

func (r *Inspect) tabs() string {
	if r.Tabs == 0 {
		return ""
	}
	return words.Number(r.Tabs)
}

var fateTones = map[replay.Fate]view.Tone{
	replay.Duplicate: view.Bad, replay.Rejected: view.Bad, replay.Blocks: view.Bad, replay.Waits: view.Caution, replay.Unknown: view.Caution,
}

// wireID names a write as repair --drop takes it.
func wireID(w *inspect.Pending) string {
	if w.WireID == nil {
		return "row " + w.Key.String()
	}
	return *w.WireID
}

func printPending(p *view.Printer, writes []inspect.Pending, at time.Time) {
	if len(writes) == 0 {
		p.Text(view.Faint, "None match.")
		return
	}
	p.Table([]view.Column{
		column("#", view.Number), column("CLIENT", view.Whole), column("WIRE ID", view.Whole), column("COMMAND", view.Whole),
		column("KEY", view.Clip), column("VALUE", view.Clip), column(p.Either("AGE", "WRITTEN"), view.Number), column("SERVER", view.Whole),
	}, len(writes), func(i int) view.Row {
		w := &writes[i]
		name, key, rest := commandCells(w.Command, w.Frame)
		fate := string(w.Fate)
		if p.Width > 0 && w.Fate == replay.Runs {
			fate = ""
		}
		return cells(fateTones[w.Fate], strconv.Itoa(w.Position), brief(p, w.Client), wireID(w), name, key, rest, age(p, w.WrittenAt, at), fate)
	})
}

func logCells(p *view.Printer, row *inspect.Logged) (when, tab, seq string) {
	if row.Time != nil {
		when = p.Either(row.Time.Format("01-02 15:04:05"), exact(*row.Time))
	}
	if seq = row.Key.String(); row.Seq != nil {
		seq = strconv.FormatFloat(*row.Seq, 'f', -1, 64)
	}
	return when, brief(p, row.Session), seq
}

func outcomeCell(p *view.Printer, row *inspect.Logged) (view.Tone, string) {
	if row.Outcome == replay.Applied {
		return view.Plain, p.Either("", row.Outcome.String())
	}
	return view.Caution, row.Outcome.String() + p.Either("", ": "+row.Problem)
}

func printLog(p *view.Printer, rows []inspect.Logged) {
	if len(rows) == 0 {
		p.Text(view.Faint, "No rows.")
		return
	}
	p.Table([]view.Column{
		column("TIME (UTC)", view.Whole), column("TAB", view.Whole), column("SEQ", view.Number), column("COMMAND", view.Whole),
		column("KEY", view.Clip), column("VALUE", view.Clip), column("OUTCOME", view.Whole),
	}, len(rows), func(i int) view.Row {
		when, tab, seq := logCells(p, &rows[i])
		name, key, rest := commandCells(rows[i].Command, rows[i].Frame)
		tone, outcome := outcomeCell(p, &rows[i])
		return cells(tone, when, tab, seq, name, key, rest, outcome)
	})
}

func (r *Inspect) printSessions(p *view.Printer) {
	p.Heading("Tabs over time")
	if len(r.Sessions) == 0 {
		p.Text(view.Faint, "No row's key names a tab; only SDK 0.5 and later record that.")
		return
	}
	const otherColumns, pipedWidth = 32, 48
	width := pipedWidth
	if p.Width > 0 {
		width = max(p.Width-otherColumns, 10)
	}
	lanes := r.lanes(width)
	p.Table([]view.Column{column("TAB", view.Whole), column("ROWS", view.Number), column("PENDING", view.Number), column("WRITES", view.Clip)},
		len(r.Sessions), func(i int) view.Row {
			s := r.Sessions[i]
			return cells(view.Plain, brief(p, &s.Name), words.Number(s.Rows), words.Number(s.Pending), strings.TrimRight(string(lanes[string(s.Name)]), " "))
		})
	if r.FirstWrite != nil {
		p.Text(view.Faint, "The lanes span %s.  ● pending write  ○ other row", words.Span(r.LastWrite.Sub(*r.FirstWrite)))
	}
}

// lanes draws each session as a line from its first row to its last, with a mark where it wrote.
func (r *Inspect) lanes(width int) map[string][]rune {
	lanes := map[string][]rune{}
	if r.FirstWrite == nil {
		return lanes
	}
	place := func(t time.Time) int {
		first, last := r.FirstWrite.UnixMilli(), r.LastWrite.UnixMilli()
		return int((t.UnixMilli() - first) * int64(width-1) / max(last-first, 1))
	}
	for _, s := range r.Sessions {
		if s.First != nil && s.Last != nil {
			from, to := place(*s.First), place(*s.Last)
			lanes[string(s.Name)] = slices.Concat(slices.Repeat([]rune{' '}, from), slices.Repeat([]rune{'─'}, to-from+1))
		}
	}
	mark := func(record *replay.Record, symbol rune) {
		if t, dated := record.When(); dated && lanes[record.Session] != nil {
			lanes[record.Session][place(t)] = symbol
		}
	}
	for i := range r.Cache.Log {
		mark(&r.Cache.Log[i], '○')
	}
	for _, w := range r.Cache.Pending {
		if w.Twin >= 0 {
			mark(&r.Cache.Log[w.Twin], '●')
		}
	}
	return lanes
}
