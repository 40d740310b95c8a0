package text

import (
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
)

// printPast says which time a report shows, and how far the log reaches. It prints nothing for the present.
func printPast(p *view.Printer, past *inspect.Past) {
	if past == nil {
		return
	}
	p.Text(view.Caution, "The cache as it was at %s, without %s and %s made later.",
		words.Moment(past.Time), words.Count(past.LaterRows, "log row"), words.Count(past.LaterWrites, "pending write"))
	doubts := "Writes that the server has answered since do not show as pending."
	if past.UndatedWrites > 0 {
		doubts += " " + words.Counted(past.UndatedWrites, "pending write", "has", "have") +
			" no certain time, and may be later."
	}
	p.Text(view.Faint, "The log reaches from %s to %s. %s", words.Moment(past.LogFrom), words.Moment(past.LogTo), doubts)
	p.BlankLine()
}
