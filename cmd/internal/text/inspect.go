package text

import (
	"fmt"
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
)

func printInspect(p *view.Printer, r *report.Inspect) {
	printPast(p, r.Until)
	printVerdict(p, r.Verdict, r.Caveats)
	p.Fields(0, append(headerFields(r.Header),
		field("Schema", fmt.Sprintf("%d; SDK %s", r.Version, r.SDK)),
		keysField(r),
		field("Outbox", words.Count(r.OutboxRows, "pending write")+", "+words.Size(r.OutboxBytes)),
		field("Written", writtenText(r)),
		field("Tabs", textIf(r.Tabs > 0, words.Number(r.Tabs))),
		field("Quota", quotaText(r.Durability)))...)
	printServer(p, r.Server)
	printUnknown(p, r.Unknown)
	if r.Sessions != nil {
		printTabs(p, r)
	}
	if r.Log != nil {
		printLog(p, r.Log)
	}
	if r.Log == nil && r.Sessions == nil && r.OutboxRows > 0 {
		p.Heading("Pending writes, in send order")
		printPendingWrites(p, r.Pending, r.At)
		printVersionDoubt(p, r.Pending, r.Server)
	}
}

func keysField(r *report.Inspect) view.Field {
	if r.KeyRows != nil {
		return field("Keys", fmt.Sprintf("%s, in %s", words.Number(r.Keys), words.Count(*r.KeyRows, "row")))
	}
	return field("Log", fmt.Sprintf("%s, %s, which replay to %s",
		words.Count(r.WALRows, "row"), words.Size(r.WALBytes), words.Count(r.Keys, "key")))
}

func writtenText(r *report.Inspect) string {
	if r.FirstWrite == nil {
		return ""
	}
	first, last := *r.FirstWrite, *r.LastWrite
	return fmt.Sprintf("%s to %s (%s)", words.Moment(first), words.Moment(last), words.Span(last.Sub(first)))
}

func printTabs(p *view.Printer, r *report.Inspect) {
	p.Heading("Tabs over time")
	if len(r.Sessions) == 0 {
		p.Text(view.Faint, "The rows do not say which tab wrote them. Only SDK 0.5 and later record that.")
		return
	}
	const otherColumnsWidth, narrowestLane, laneWidthInPipe = 32, 10, 48
	width := laneWidthInPipe
	if p.OnTerminal() {
		width = max(p.Width-otherColumnsWidth, narrowestLane)
	}
	lanes := drawLanes(r, width)
	columns := []view.Column{
		column("TAB", view.Whole),
		column("ROWS", view.Number),
		column("PENDING", view.Number),
		column("WRITES", view.Clip),
	}
	p.Table(columns, len(r.Sessions), func(i int) view.Row {
		tab := r.Sessions[i]
		lane := string(lanes[string(tab.Name)])
		return row(view.Plain, idCell(p, &tab.Name), words.Number(tab.Rows), words.Number(tab.Pending), lane)
	})
	if r.FirstWrite != nil {
		span := words.Span(r.LastWrite.Sub(*r.FirstWrite))
		p.Text(view.Faint, "The timeline spans %s.  %c pending write  %c other row", span, pendingMark, rowMark)
	}
}

const (
	laneLine    = '─'
	rowMark     = '○'
	pendingMark = '●'
)

// drawLanes draws each tab as a line from its first log row to its last, with a mark wherever it wrote.
// The result is by tab id.
func drawLanes(r *report.Inspect, width int) map[string][]rune {
	if r.FirstWrite == nil {
		return nil
	}
	first, last := r.FirstWrite.UnixMilli(), r.LastWrite.UnixMilli()
	columnOf := func(t time.Time) int { return int((t.UnixMilli() - first) * int64(width-1) / max(last-first, 1)) }
	lanes := map[string][]rune{}
	for _, tab := range r.Sessions {
		if tab.First != nil && tab.Last != nil {
			start, end := columnOf(*tab.First), columnOf(*tab.Last)
			margin := slices.Repeat([]rune{' '}, start)
			lanes[string(tab.Name)] = append(margin, slices.Repeat([]rune{laneLine}, end-start+1)...)
		}
	}
	for _, write := range r.Timeline {
		lane := lanes[write.Tab]
		if lane == nil {
			continue
		}
		// Where several rows share a column, a pending write is the one to see.
		if mark := &lane[columnOf(write.Time)]; write.Pending {
			*mark = pendingMark
		} else if *mark != pendingMark {
			*mark = rowMark
		}
	}
	return lanes
}
