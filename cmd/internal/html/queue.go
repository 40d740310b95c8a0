package html

import (
	"cmp"
	"fmt"
	"slices"

	"recached/cmd/internal/story"
	"recached/internal/words"
)

// maxCards is how many cards fit side by side.
const maxCards = 8

// A queue is the row of cards under the timeline. A line leads from each write's mark to its card, so the lines
// cross where the writes would be sent in another order than they were made.
type queue struct {
	Title, Note string
	// Part is set if there are more writes than cards.
	Part  string
	Cards []card
	// guide says how to read the lines.
	guide string
}

// A card is one write in the queue.
type card struct {
	row
	// Path is its line from the bottom of the timeline, in a box of 100 by 100.
	Path string
}

// A drop is the part of a card's line that lies in one lane.
type drop struct {
	X    float64
	Mark story.Mark
	// Starts is set in the lane that has the write's mark.
	Starts bool
}

// newQueue shows the outbox, or the lost writes if those are graver. It returns nil if there are neither.
func (p *page) newQueue(t *timeline) *queue {
	events := p.Outbox
	q := &queue{Title: "The outbox", Note: "in the order of sending"}
	if len(p.Lost) > 0 && (len(events) == 0 || gravestOf(p.Lost) == story.Lost && gravestOf(events) < story.Refused) {
		events = p.Lost
		q = &queue{Title: "Gone from the outbox", Note: "the app will not send these again"}
	}
	if len(events) == 0 {
		return nil
	}
	shown := aroundFirstGravest(events)
	if len(shown) < len(events) {
		q.Part = fmt.Sprintf("%d of %s shown", len(shown), words.Number(len(events)))
	}
	q.guide = "A line leads from each " + p.Noun + " to its card."
	byPlace := func(a, b *story.Event) int { return cmp.Compare(t.places[a].x, t.places[b].x) }
	switch {
	case slices.IsSortedFunc(shown, byPlace):
	case slices.ContainsFunc(shown, func(e *story.Event) bool { return e.IsUnlogged }):
		q.guide += " Some of these have no log row to show when they were made, so lines that cross may mean nothing."
	default:
		q.guide += " Where lines cross, a newer " + p.Noun + " is ahead of an older one."
	}
	for i, event := range shown {
		from := t.places[event]
		to := 100 * (float64(i) + 0.5) / float64(len(shown))
		c := card{row: p.newRow(event), Path: fmt.Sprintf("M%.2f 0C%.2[1]f 60 %.2f 40 %.2[2]f 100", from.x, to)}
		c.Arguments = firstArguments(event)
		if event.Position == 0 {
			c.Label = ""
		}
		q.Cards = append(q.Cards, c)
		for _, l := range t.Lanes[slices.Index(t.Lanes, from.lane):] {
			l.Drops = append(l.Drops, drop{X: from.x, Mark: event.Mark, Starts: l == from.lane})
		}
	}
	return q
}

func gravestOf(events []*story.Event) (gravest story.Mark) {
	for _, event := range events {
		gravest = max(gravest, event.Mark)
	}
	return gravest
}

// aroundFirstGravest returns as many events as there is room for. They begin just before the first of the gravest,
// since the write ahead of it is often the cause.
func aroundFirstGravest(events []*story.Event) []*story.Event {
	if len(events) <= maxCards {
		return events
	}
	gravest := gravestOf(events)
	first := slices.IndexFunc(events, func(e *story.Event) bool { return e.Mark == gravest })
	start := min(max(first-1, 0), len(events)-maxCards)
	return events[start : start+maxCards]
}
