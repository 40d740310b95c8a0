package story

import (
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/words"
)

// OfHoldSend tells the story of a HoldSend outbox. It leaves the payloads out, since a request may carry a token.
func OfHoldSend(outbox *holdsend.Outbox, findings []*Finding) *Story {
	s := &Story{
		Noun:      "item",
		Occasion:  "attempt to send",
		WhyNoTabs: "HoldSend does not record which tab queued a request, so there is one lane.",
		WhyNoKeys: "HoldSend queues HTTP requests, so it has no keys and no log. " +
			"The requests' payloads are not in this page, since they can hold passwords and tokens.",
		introduction: "The app keeps each HTTP request on the device, as an item in an outbox, until it is delivered.",
	}
	byRow := map[inspect.Evidence]*Event{}
	for i := range outbox.Items {
		item := &outbox.Items[i]
		event := &Event{
			Row:      evidence(holdsend.Store, item.Row.Key),
			Position: i + 1,
			Command:  []string{item.Kind, item.Key},
			State:    itemState(item),
		}
		if item.WrittenAt != nil {
			event.Time = *item.WrittenAt
		}
		s.Outbox = append(s.Outbox, event)
		byRow[event.Row] = event
	}
	s.Events = s.Outbox
	s.attachFindings(findings, func(row inspect.Evidence) *Event { return byRow[row] })
	// Items are stuck for different reasons, each with a finding of its own.
	if stuck := outbox.Stuck(); stuck > 1 && stuck > len(s.Findings[0].Rows) {
		s.headline = words.Count(stuck, "item") + " are stuck."
	}
	return s
}

func itemState(item *holdsend.Item) State {
	state := State{Mark: Pending, Status: "would be sent", Reason: item.Why}
	switch {
	case item.Status == holdsend.Sent:
		state = State{Mark: Stored, Status: "already delivered"}
	case item.Status == holdsend.Stuck:
		state.Mark = Refused
		state.Status = "would stay stuck"
	case item.Status == holdsend.NeedsConfirmation:
		state.Mark = Unsure
		state.Status = "would wait for approval"
	case item.Next == holdsend.Unsure:
		state.Mark = Unsure
		state.Status = "could not be understood"
	case item.Next == holdsend.Skips:
		state.Status = "would wait"
	}
	if item.LastError != "" && state.Reason != "" {
		state.Reason += "; the last error was " + words.Quote(item.LastError)
	}
	return state
}
