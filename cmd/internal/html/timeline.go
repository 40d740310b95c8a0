package html

import (
	"cmp"
	"slices"

	"recached/cmd/internal/story"
	"recached/internal/words"
)

// maxLanes is how many lanes the timeline has. If there are more tabs, the last lane has all the others.
const maxLanes = 8

// A timeline shows when each tab wrote, and how its writes stand.
type timeline struct {
	Bursts []*burst
	Lanes  []*lane
	Queue  *queue
	Legend []story.Count
	Notes  []string
	// HasTimes is false if no event has a time, so that the axis would say nothing.
	HasTimes bool

	// places has the lane and the position of each event that may get a card in the queue.
	places map[*story.Event]place
}

type place struct {
	lane *lane
	x    float64
}

// A lane has the events of one tab.
type lane struct {
	Name, ID string
	Marks    []*mark
	// Drops are the lines that lead down through this lane, from a mark to its card in the queue.
	Drops []drop

	// tabs counts the tabs that share the lane.
	events, tabs int
	gravest      story.Mark
	// first and last are the positions of its first and last event.
	first, last int
}

// Summary counts what the lane has.
func (l *lane) Summary() string { return words.Count(l.events, "row") }

// Start returns the position of the lane's first mark.
func (l *lane) Start() float64 { return l.Marks[0].X }

// End returns the position of the lane's last mark.
func (l *lane) End() float64 { return l.Marks[len(l.Marks)-1].X }

// A mark stands for the events of one lane in one column, and looks like the gravest of them.
type mark struct {
	X           float64
	Mark        story.Mark
	Title, Link string

	gravest *story.Event
	events  int
}

// NeedsAttention reports whether the keyboard should stop at the mark.
func (m *mark) NeedsAttention() bool { return needsAttention(m.gravest) }

// newTimeline returns nil if there is nothing to draw.
func (p *page) newTimeline() *timeline {
	if len(p.Events) == 0 {
		return nil
	}
	t := &timeline{Bursts: newAxis(p.Events, p.At), Legend: story.Tally(p.Events), places: map[*story.Event]place{}}
	var laneOf map[string]*lane
	t.Lanes, laneOf = p.newLanes()
	for _, b := range t.Bursts {
		for i, event := range b.events {
			t.add(event, laneOf[p.tabNames[event.Tab]], b.center(i))
		}
	}
	for _, l := range t.Lanes {
		for _, m := range l.Marks {
			p.describeMark(m)
		}
	}
	t.HasTimes = !p.Events[len(p.Events)-1].Time.IsZero()
	t.Queue = p.newQueue(t)
	t.Notes = p.timelineNotes(t)
	return t
}

// newLanes returns the lanes from top to bottom, and the lane of each tab by its name.
func (p *page) newLanes() (lanes []*lane, laneOf map[string]*lane) {
	laneOf = map[string]*lane{}
	for i, event := range p.Events {
		name := p.tabNames[event.Tab]
		if laneOf[name] == nil {
			laneOf[name] = &lane{Name: name, ID: shortTabID(event.Tab), tabs: 1, first: i}
			lanes = append(lanes, laneOf[name])
		}
		laneOf[name].last = i
		laneOf[name].gravest = max(laneOf[name].gravest, event.Mark)
	}
	if unnamed := laneOf[""]; unnamed != nil {
		unnamed.Name = "Unknown tab"
		if len(lanes) == 1 {
			unnamed.Name = "This device"
		}
	}
	if len(lanes) <= maxLanes {
		return lanes, laneOf
	}
	slices.SortFunc(lanes, func(a, b *lane) int {
		return cmp.Or(b.gravest.Urgency()-a.gravest.Urgency(), b.last-a.last)
	})
	kept := lanes[:maxLanes-1]
	others := &lane{Name: words.Count(len(lanes)-len(kept), "other tab"), tabs: len(lanes) - len(kept)}
	for name, l := range laneOf {
		if !slices.Contains(kept, l) {
			laneOf[name] = others
		}
	}
	slices.SortFunc(kept, func(a, b *lane) int { return a.first - b.first })
	return append([]*lane{others}, kept...), laneOf
}

func (t *timeline) add(event *story.Event, l *lane, x float64) {
	l.events++
	if len(l.Marks) == 0 || l.End() != x {
		l.Marks = append(l.Marks, &mark{X: x, gravest: event})
	}
	m := l.Marks[len(l.Marks)-1]
	m.events++
	if event.Mark > m.gravest.Mark {
		m.gravest = event
	}
	if event.Position > 0 || event.Mark >= story.Pending {
		t.places[event] = place{lane: l, x: x}
	}
}

func (p *page) describeMark(m *mark) {
	event := m.gravest
	name, key, arguments := splitCommand(event, maxItem)
	m.Mark = event.Mark
	m.Link = cmp.Or(p.anchors[event], p.keyAnchors[event.Key])
	m.Title = words.JoinNonEmpty(" · ", words.JoinNonEmpty(" ", name, key, arguments), event.Status, whenText(event))
	if m.events > 1 {
		m.Title += " (and " + words.Count(m.events-1, "more row") + ")"
	}
}

func (p *page) timelineNotes(t *timeline) []string {
	notes := []string{"Rows are in order from left to right."}
	if t.HasTimes {
		notes = []string{"Rows are in order from left to right, but are not spaced by time. Times are UTC."}
	}
	count := func(test func(*story.Event) bool) int {
		return len(slices.DeleteFunc(slices.Clone(p.Events), func(e *story.Event) bool { return !test(e) }))
	}
	undated := count(func(e *story.Event) bool { return e.Time.IsZero() })
	if t.Queue != nil {
		notes = append(notes, t.Queue.guide)
	}
	switch {
	case p.WhyNoTabs != "":
		notes = append(notes, p.WhyNoTabs)
	case undated > 0:
		notes = append(notes, words.Counted(undated, "row", "has", "have")+" no time, so only "+
			words.Pick(undated, "its", "their")+" order is shown. The time comes from the log, where an SDK before 0.5 "+
			"records none, and which a compaction erases.")
	}
	if ahead := count(func(e *story.Event) bool { return e.Time.After(p.At) }); ahead > 0 {
		notes = append(notes, "The hatched part has "+words.Count(ahead, "row")+" dated after the time being checked.")
	}
	if slices.ContainsFunc(t.Bursts, func(b *burst) bool { return b.columns < len(b.events) }) {
		notes = append(notes, "A mark can stand for many rows, and then looks like the gravest of them.")
	}
	if shared := t.Lanes[0].tabs; shared > 1 {
		notes = append(notes, "The first lane has "+words.Count(shared, "tab")+", for lack of room.")
	}
	return notes
}
