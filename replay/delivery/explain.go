package delivery

import (
	"slices"
	"sort"
	"strings"

	"recached/replay"
	"recached/replay/internal/engine"
)

// A search for a gap in the middle goes through many versions of a value, so a long history of a large document needs
// a limit. Work is counted in bytes of value that are written out or read, and the limit takes about a second.
const (
	maxWork     = 150 << 20
	workPerStep = 300
	workPerItem = 30
)

// A gap is an unbroken run of steps, from start up to but not including end. It may be empty.
type gap struct{ start, end int }

// An explanation is the result of a search for the steps that must be left out to get a server's value.
type explanation struct {
	// gap is empty if the server has the final value, or if the value is not explained.
	gap
	isExplained bool
	// gaveUp is set if the search reached its limit.
	gaveUp bool
	// work is how much of that limit it used.
	work int
}

// A gapSearch looks for the gap that explains a server's value best.
type gapSearch struct {
	*history
	server *replay.Value
	// reach gives, for each step, the furthest end of a gap that starts there.
	reach []int
	// unsentBefore counts, for each position, the earlier steps that the device could still send.
	unsentBefore []int
	// firstEnd is the earliest end of a gap that can show. A gap before a step that replaces the key leaves no trace.
	firstEnd int

	best explanation
	work int
}

// explain searches for the gap that explains a server's value. mayBeMissing says which writes may be in it.
func (h *history) explain(server *replay.Value, mayBeMissing func(step) bool) explanation {
	s := newGapSearch(h, server, mayBeMissing)
	count := len(h.steps)
	if server.Agrees(h.final) {
		s.consider(gap{count, count})
		if !h.hidesPendingWrites() {
			return s.best
		}
	}
	s.searchGapsAtTheEnd()
	switch {
	case s.firstEnd == count:
	case allIncrements(h.steps[s.firstEnd:]):
		s.searchCounter()
	case !s.best.isExplained:
		s.searchGapsInTheMiddle()
		s.best.work = s.work
	}
	return s.best
}

func newGapSearch(h *history, server *replay.Value, mayBeMissing func(step) bool) *gapSearch {
	count := len(h.steps)
	s := &gapSearch{history: h, server: server, reach: make([]int, count), unsentBefore: make([]int, count+1)}
	s.firstEnd = lastIndex(h.steps, step.replacesKey) + 1
	// A step without a frame may be missing only after a write that may be. Otherwise any old value would be explained.
	first := slices.IndexFunc(h.steps, mayBeMissing)
	end := count
	for i, step := range slices.Backward(h.steps) {
		if first < 0 || i < first || step.write != nil && !mayBeMissing(step) {
			end = i
		}
		s.reach[i] = end
	}
	for i, step := range h.steps {
		s.unsentBefore[i+1] = s.unsentBefore[i]
		if step.isPending() && !step.write.isPassed {
			s.unsentBefore[i+1]++
		}
	}
	return s
}

// consider keeps the better of two gaps that both explain the value, as equal increments do.
//
// The better one has more writes that the device could still send, since those must be used up under their own ids.
// After that it is the later one, which is what is left of a rescue that was cut off.
func (s *gapSearch) consider(g gap) {
	unsentIn := func(g gap) int { return s.unsentBefore[g.end] - s.unsentBefore[g.start] }
	moreUnsent := unsentIn(g) - unsentIn(s.best.gap)
	if !s.best.isExplained || moreUnsent > 0 || moreUnsent == 0 && g.start > s.best.start {
		s.best = explanation{gap: g, isExplained: true}
	}
}

// spend counts the work of making a value from so many steps, and reports whether the search may go on.
func (s *gapSearch) spend(value *replay.Value, steps int) bool {
	s.work += steps * workPerStep
	if value != nil && value.Type != engine.String {
		s.work += len(value.Text) + len(value.Items)*workPerItem
	}
	s.best.gaveUp = s.work > maxWork
	return !s.best.gaveUp
}

// isServersValue is [replay.Value.Agrees], which is slow for documents that differ. Most differ in their number of
// strings, which is quick to see.
func (s *gapSearch) isServersValue(value *replay.Value) bool {
	if value != nil && s.server != nil && strings.Count(value.Text, `"`) != strings.Count(s.server.Text, `"`) {
		return false
	}
	return value.Agrees(s.server)
}

// canStartAt reports whether a gap that shows can start at a step.
func (s *gapSearch) canStartAt(start int) bool {
	return s.reach[start] > start && s.reach[start] >= s.firstEnd
}

func (s *gapSearch) searchGapsAtTheEnd() {
	count := len(s.steps)
	startsAtZero := s.baseIsDerived && s.server.Same(counterValue(0))
	running := newSimulation(s.base).searchFor(s.server)
	for start := range s.steps {
		if s.reach[start] == count && (running.Found() || start == 0 && startsAtZero) {
			s.consider(gap{start, count})
		}
		running.Run(&s.steps[start].command)
	}
}

// searchCounter finds the gaps that only increments follow. It goes by sums, and so takes linear time.
func (s *gapSearch) searchCounter() {
	total, isCounter := asCounter(s.server)
	if !isCounter || s.server == nil {
		return
	}
	// endsBySum lists the possible ends of a gap by the sum of the increments after them, latest first.
	endsBySum := map[int64][]int{}
	var sum int64
	for end := len(s.steps) - 1; end >= s.firstEnd; end-- {
		sum += s.steps[end].command.Number
		endsBySum[sum] = append(endsBySum[sum], end)
	}
	running := newSimulation(s.base)
	for start := range s.steps {
		number, isCounter := running.counter()
		running.run(&s.steps[start].command)
		if !isCounter || !s.canStartAt(start) {
			continue
		}
		ends := endsBySum[total-number]
		latest, _ := slices.BinarySearchFunc(ends, s.reach[start], func(end, reach int) int { return reach - end })
		if latest < len(ends) && ends[latest] > start {
			s.consider(gap{start, ends[latest]})
		}
	}
}

// searchGapsInTheMiddle is for a document, and tries each gap by running the steps after it.
//
// A change to a document can be run twice with no harm. So running the steps from the gap's start onward on the
// server's value gives the final value, and the search begins at the last step for which that is so.
func (s *gapSearch) searchGapsInTheMiddle() {
	count := len(s.steps)
	tooLate := sort.Search(count, func(start int) bool { return !afterSteps(s.server, s.steps[start:]).Agrees(s.final) })
	for start := tooLate - 1; start >= 0; start-- {
		firstEnd, lastEnd := max(start+1, s.firstEnd), min(s.reach[start], count-1)
		if firstEnd > lastEnd {
			continue
		}
		before := afterSteps(s.base, s.steps[:start])
		s.spend(before, start)
		for end := firstEnd; end <= lastEnd; end++ {
			value := afterSteps(before, s.steps[end:])
			if s.isServersValue(value) {
				s.consider(gap{start, end})
				return
			}
			if !s.spend(value, count-end) {
				return
			}
		}
	}
}
