package text

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay/delivery"
)

const (
	// wideWatch is the width from which a terminal has room for each write's client and wire id.
	wideWatch = 120
	// millisecondLayout is RFC 3339 with a fixed length, so that lines align and sort.
	millisecondLayout = "2006-01-02T15:04:05.000Z07:00"
)

// A watchRow is an event as the cells of one line.
type watchRow struct {
	time, page, label, took, client, wireID string
	// subject is what the event is about, such as a command. It is empty if remark says it all.
	subject, reply, remark string
	style                  view.Style
}

// PrintEvent prints one event of a watch. Only with seesReplies does a terminal get the columns for a socket.
func PrintEvent(p *view.Printer, event *report.Event, seesReplies bool) {
	switch event.Name {
	case report.EventStart:
		printWatchStart(p, event)
	case report.EventEnd:
		printWatchEnd(p, event, seesReplies)
	default:
		describeEvent(p, event).print(p, seesReplies)
	}
}

func (r watchRow) print(p *view.Printer, seesReplies bool) {
	if !p.OnTerminal() {
		var cells []view.Cell
		for _, text := range []string{r.time, r.page, r.label, r.took, r.client, r.wireID, r.subject, r.reply, r.remark} {
			cells = append(cells, view.Cell{Text: text})
		}
		p.Line(cells...)
		return
	}
	lead := r.leadingCells(p, seesReplies)
	if r.subject != "" {
		p.Line(append(lead, view.Cell{Text: r.subject, Style: r.style, Fit: view.Clip})...)
		lead = watchRow{}.leadingCells(p, seesReplies)
	}
	if r.remark != "" || r.subject == "" {
		p.Line(append(lead, view.Cell{Text: r.remark, Style: r.style, Fit: view.Wrap})...)
	}
}

func (r watchRow) leadingCells(p *view.Printer, seesReplies bool) []view.Cell {
	cells := []view.Cell{{Text: r.time, Style: view.Faint, Width: len("15:04:05.000")}}
	if seesReplies {
		cells = append(cells, view.Cell{Text: r.page, Style: view.Faint, Width: len("worker 1")})
	}
	cells = append(cells, view.Cell{Text: r.label, Style: r.style, Width: len("DEFERRED?")})
	if seesReplies {
		cells = append(cells, view.Cell{Text: r.took, Style: view.Faint, Width: len("999ms"), Fit: view.Number})
	}
	if p.Width >= wideWatch {
		cells = append(cells,
			view.Cell{Text: r.client, Style: view.Faint, Width: shortID},
			view.Cell{Text: r.wireID, Style: view.Faint, Width: len("4294967296")})
	}
	return cells
}

func describeEvent(p *view.Printer, event *report.Event) watchRow {
	r := watchRow{
		time:    p.Either(event.Time.Format("15:04:05.000"), event.Time.UTC().Format(millisecondLayout)),
		page:    event.Page,
		subject: eventSubject(event),
		reply:   event.Reply,
		remark:  event.Message,
	}
	r.label, r.style = eventLabel(event)
	if event.WatchedWrite != nil && event.Client != nil {
		r.client = idCell(p, event.Client)
		r.wireID = *event.WireID
	}
	if event.Millis != nil {
		r.took = p.Either(shortMillis(*event.Millis), strconv.FormatFloat(*event.Millis, 'f', 1, 64))
	}
	if !p.OnTerminal() {
		r.label = cmp.Or(textIf(event.Name == report.EventReply, string(event.Result)), string(event.Name))
	}
	if event.Certain != nil && !*event.Certain {
		r.label += "?"
	}
	if p.OnTerminal() {
		r.addReply(event)
	}
	return r
}

// addReply finds a place on a terminal for a reply that says more than the label does.
func (r *watchRow) addReply(event *report.Event) {
	switch {
	case event.Name == report.EventUnpaired:
		r.remark = event.Reply + " " + event.Message
	case strings.HasPrefix(event.Reply, "-"):
		r.remark = event.Reply
	case event.Reply != "" && event.Reply != "+OK":
		r.subject += " → " + event.Reply
	}
}

// eventLabel words an event for a terminal. Trouble is in capitals, so that it stands out even without colours.
func eventLabel(event *report.Event) (string, view.Style) {
	switch event.Result {
	case delivery.Duplicate:
		return "SKIPPED", view.Bad
	case delivery.Refused:
		return "REFUSED", view.Bad
	case delivery.Deferred:
		return "DEFERRED", view.Caution
	case delivery.Unknown:
		return "NO REPLY", view.Caution
	}
	switch event.Name {
	case report.EventReply:
		return "ran", view.Plain
	case report.EventUnpaired:
		return "reply", view.Plain
	case report.EventConnect, report.EventAlreadyOpen:
		return "connected", view.Good
	case report.EventDrop:
		return "dropped", view.Caution
	case report.EventConnectFailed:
		return "offline", view.Caution
	case report.EventWaiting, report.EventNote:
		return string(event.Name), view.Caution
	case report.EventOutbox:
		return "outbox", view.Faint
	}
	switch {
	case event.Item != nil && event.Item.State == "stuck":
		return cmp.Or(textIf(event.Name == report.EventItem, "STUCK"), string(event.Name)), view.Bad
	case event.Name == report.EventLeft && event.Message != "":
		return "left", view.Caution
	}
	return string(event.Name), view.Plain
}

func eventSubject(event *report.Event) string {
	switch {
	case event.WatchedWrite != nil && len(event.Command) == 0:
		return "(bytes that are not a command)"
	case event.WatchedWrite != nil:
		return commandCell(event.Command, nil)
	case event.WatchedKey != nil && event.Value == nil:
		return words.Part(string(event.Key), " ") + " is gone"
	case event.WatchedKey != nil:
		return words.Part(string(event.Key), " ") + " = " + valueCell(event.Value)
	case event.Item != nil:
		return itemSummary(event.Item)
	case event.Name == report.EventOutbox:
		return words.Number(*event.Pending) + " pending"
	case event.Name == report.EventDrop && event.Server == "":
		return "the socket that was already open"
	case event.Name == report.EventAlreadyOpen:
		return "since before the watch began"
	}
	return event.Server
}

func itemSummary(item *report.WatchedItem) string {
	attempts := textIf(item.Attempts > 0, words.Count(item.Attempts, "attempt"))
	facts := words.JoinNonEmpty(", ", item.State, attempts, item.StuckReason, item.LastError)
	return words.Literal(fmt.Sprintf("%s (%s): %s", item.Key, item.Kind, facts))
}

// shortMillis formats a time in at most five characters, unless it is over a minute.
func shortMillis(ms float64) string {
	switch {
	case ms < 9.95:
		return fmt.Sprintf("%.1fms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0fms", ms)
	case ms < 59_950:
		return fmt.Sprintf("%.1fs", ms/1000)
	}
	return words.Span(time.Duration(ms) * time.Millisecond)
}
