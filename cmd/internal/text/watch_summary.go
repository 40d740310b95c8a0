package text

import (
	"cmp"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/internal/words"
	"recached/replay/delivery"
)

func printWatchStart(p *view.Printer, event *report.Event) {
	state := "It has no database named " + words.Quote(event.Database) + " yet."
	if event.Exists {
		state = words.Counted(*event.Pending, "write", "is", "are") + " pending."
	}
	subject := cmp.Or(event.Origin+event.Partition, "the cache")
	p.Text(view.Strong, "Watching %s (%s). %s", subject, event.Storage, state)
	p.Text(view.Faint, "%s", event.Message+p.Either(" Ctrl-C ends the watch.", ""))
	p.BlankLine()
	watchRow{
		time: "TIME", page: "PAGE", label: "EVENT", took: p.Either("TOOK", "MS"), client: "CLIENT", wireID: "WIRE ID",
		subject: "WHAT", reply: "REPLY", remark: p.Either("", "REMARK"), style: view.Faint,
	}.print(p, event.SeesReplies)
}

func printWatchEnd(p *view.Printer, event *report.Event, seesReplies bool) {
	// The printer knows nothing of the lines above. On a terminal, this line also takes the echo of Ctrl-C.
	p.Text(view.Plain, "")
	if event.Ending == report.BrowserClosed {
		p.Text(view.Caution, "The browser has closed, or the connection to it was lost.")
	}
	p.Text(view.Strong, "Watched for %s.", words.Span(event.Watched))
	var fields []view.Field
	if seesReplies {
		fields = socketTotals(event.WatchEnd)
	}
	counts := event.Events
	stored := listCounts(
		counted(counts[report.EventQueued], "queued"), counted(counts[report.EventLeft], "left the outbox"),
		counted(counts[report.EventLogged], "only logged"), counted(counts[report.EventChanged], "changed a key"),
		counted(counts[report.EventItem], "changed state"))
	fields = append(fields, field("Stored", cmp.Or(stored, textIf(!seesReplies, "no change was seen"))))
	if event.Pending != nil {
		fields = append(fields, field("Outbox", words.Number(*event.Pending)+" pending"))
	}
	p.Fields(2, fields...)
}

func socketTotals(end *report.WatchEnd) []view.Field {
	counts, results := end.Events, end.Results
	trouble := listCounts(
		counted(results[delivery.Duplicate], "skipped"), counted(results[delivery.Refused], "refused"),
		counted(results[delivery.Deferred], "deferred"), counted(counts[report.EventUnanswered], "cut off with no reply"))
	guesses := counts[report.EventReply]
	for _, count := range results {
		guesses -= count
	}
	sent := listCounts(counted(results[delivery.Ran], "ran"), trouble,
		counted(guesses, "probably ran"), counted(end.InFlight, "still waiting"))
	writes := field("Writes", cmp.Or(sent, "none was sent"))
	if trouble != "" || end.Uncertain > 0 {
		writes.Style = view.Caution
	}
	replies := listCounts(
		counted(end.Uncertain, "uncertain"), counted(counts[report.EventUnpaired], "not paired with a write"),
		counted(counts[report.EventError], "refused another command"))
	if end.MedianMillis != nil {
		replies = listCounts("median "+shortMillis(*end.MedianMillis), "slowest "+shortMillis(*end.SlowestMillis), replies)
	}
	sockets := listCounts(
		counted(counts[report.EventAlreadyOpen], "already open"), counted(counts[report.EventConnect], "connected"),
		counted(counts[report.EventDrop], "dropped"), counted(counts[report.EventConnectFailed], "could not connect"))
	return []view.Field{writes, field("Replies", replies), field("Sockets", sockets)}
}

// counted returns "3 ran", or nothing for 0.
func counted(n int, what string) string { return textIf(n > 0, words.Number(n)+" "+what) }

func listCounts(parts ...string) string { return words.JoinNonEmpty(", ", parts...) }
