package html

import (
	"math"
	"slices"
	"time"

	"recached/cmd/internal/story"
)

// The timeline's axis is not a scale of time, on which a clock that is a year ahead would squeeze everything else into
// one point. The events are spaced evenly in their order, and are divided into a few bursts that each say when they
// began.

const (
	maxBursts = 5
	// minBurstWidth leaves room for a date on a phone, and minColumnWidth for a mark. Both are in percent.
	minBurstWidth  = 16.0
	minColumnWidth = 2.5
	maxColumns     = int(100 / minColumnWidth)
	// A pause is at least minPause long, and at least one part in pauseShare of the time that is not in a longer one.
	minPause   = 10 * time.Second
	pauseShare = 20
)

// A burst is a stretch of the axis, with the events that lie in it.
type burst struct {
	events  []*story.Event
	columns int
	// Left and Width are in percent.
	Left, Width float64
	// Clock and Date say when it began. Date is empty if it is the same as that of the burst before.
	Clock, Date string
	// Pause is how long nothing happened before it. It is empty if the burst only continues the one before.
	Pause string
	// IsAhead is set if its events are dated after the time being checked.
	IsAhead bool
}

// center returns the position, in percent, of the column that has the burst's i-th event.
func (b *burst) center(i int) float64 {
	column := i * b.columns / len(b.events)
	return b.Left + b.Width*(float64(column)+0.5)/float64(b.columns)
}

// newAxis divides events, of which there is at least one, into bursts.
func newAxis(events []*story.Event, at time.Time) []*burst {
	starts, afterPause := burstStarts(events, at)
	var bursts []*burst
	var lastDate string
	for i, start := range starts {
		end := len(events)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		b := &burst{events: events[start:end], Clock: "no time"}
		if began := events[start].Time; !began.IsZero() {
			b.Clock = began.Format(clockLayout)
			b.IsAhead = began.After(at)
			if date := began.Format(dateLayout); date != lastDate {
				b.Date = date
				lastDate = date
			}
		}
		if afterPause[start] {
			b.Pause = timeBetween(events[start-1].Time, events[start].Time)
		}
		bursts = append(bursts, b)
	}
	shareWidth(bursts)
	return bursts
}

// burstStarts returns the position of each burst's first event, in order, and which of those follow a pause.
func burstStarts(events []*story.Event, at time.Time) (starts []int, afterPause map[int]bool) {
	starts = []int{0}
	afterPause = map[int]bool{}
	add := func(start int) {
		if start > 0 && !slices.Contains(starts, start) {
			starts = append(starts, start)
		}
	}
	add(slices.IndexFunc(events, func(e *story.Event) bool { return !e.Time.IsZero() }))
	add(slices.IndexFunc(events, func(e *story.Event) bool { return e.Time.After(at) }))
	if len(events) > maxColumns { // the writes that matter must not vanish among the rows before them
		add(slices.IndexFunc(events, needsAttention))
	}
	for len(starts) < maxBursts {
		start := longestPause(events, starts)
		if start < 0 {
			break
		}
		add(start)
	}
	for _, start := range starts[1:] {
		afterPause[start] = gapBefore(events, start) >= minPause.Seconds()
	}
	slices.Sort(starts)
	for len(starts) < maxBursts {
		middle := middleOfLongestBurst(events, starts)
		if middle < 0 {
			break
		}
		add(middle)
		slices.Sort(starts)
	}
	return starts, afterPause
}

func needsAttention(event *story.Event) bool { return event.Mark >= story.Pending }

// gapBefore returns the seconds between an event and the one before it, or 0 if that has no time.
func gapBefore(events []*story.Event, i int) float64 {
	if events[i-1].Time.IsZero() {
		return 0
	}
	return float64(events[i].Time.UnixMilli()-events[i-1].Time.UnixMilli()) / float64(time.Second.Milliseconds())
}

// longestPause returns the position of the event after the longest pause that starts no burst yet, or -1.
func longestPause(events []*story.Event, starts []int) int {
	position, longest, total := -1, 0.0, 0.0
	for i := 1; i < len(events); i++ {
		if slices.Contains(starts, i) {
			continue
		}
		gap := gapBefore(events, i)
		total += gap
		if gap > longest {
			position, longest = i, gap
		}
	}
	if longest < minPause.Seconds() || longest*pauseShare < total {
		return -1
	}
	return position
}

// middleOfLongestBurst returns where to divide a long burst so that the axis gives more times, or -1.
func middleOfLongestBurst(events []*story.Event, starts []int) int {
	middle, longest := -1, maxColumns
	for i, end := range append(slices.Clone(starts[1:]), len(events)) {
		start := starts[i]
		if end-start > longest && !events[start].Time.IsZero() {
			middle, longest = (start+end)/2, end-start
		}
	}
	return middle
}

// shareWidth gives each burst its least width, and shares the rest by how many columns each could fill.
// A burst in which nothing needs attention gets less.
func shareWidth(bursts []*burst) {
	weight := func(b *burst) float64 {
		columns := float64(min(len(b.events), maxColumns))
		if slices.ContainsFunc(b.events, needsAttention) {
			return columns
		}
		return math.Sqrt(columns) / 2
	}
	total := 0.0
	for _, b := range bursts {
		total += weight(b)
	}
	spare := 100 - minBurstWidth*float64(len(bursts))
	left := 0.0
	for _, b := range bursts {
		b.Left = left
		b.Width = minBurstWidth + spare*weight(b)/total
		b.columns = min(len(b.events), int(b.Width/minColumnWidth))
		left += b.Width
	}
}
