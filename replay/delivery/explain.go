package delivery

import (
	"math"
	"slices"

	"recached/replay"
)

// maxSimulatedSteps limits the search for a gap in the middle of a long history of JSON changes.
const maxSimulatedSteps = 300_000

// A gap is an unbroken run of steps, from start up to but not including end. It may be empty.
type gap struct{ start, end int }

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

	best  gap
	found bool
}

// explain finds the steps that must be left out to get the server's value. mayBeMissing says which writes may be.
// The gap is empty if the server has the final value.
func (h *history) explain(server *replay.Value, mayBeMissing func(step) bool) (missing gap, isExplained bool) {
	s := newGapSearch(h, server, mayBeMissing)
	count := len(h.steps)
	if server.Agrees(h.final) {
		s.consider(gap{count, count})
	}
	endsInIncrements := s.firstEnd < count && allIncrements(h.steps[s.firstEnd:])
	if s.found && !endsInIncrements {
		return s.best, true
	}
	s.searchGapsAtTheEnd()
	if endsInIncrements {
		s.searchCounter()
	} else if !s.found {
		s.searchGapsInTheMiddle()
	}
	return s.best, s.found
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
	if !s.found || unsentIn(g) > unsentIn(s.best) || unsentIn(g) == unsentIn(s.best) && g.start > s.best.start {
		s.best = g
		s.found = true
	}
}

// eachStart calls visit for each step at which a gap can start, with the value before that step.
func (s *gapSearch) eachStart(visit func(start int, before *replay.Value)) {
	running := newSimulation(s.base)
	for i := range s.steps {
		if s.reach[i] > i && s.reach[i] >= s.firstEnd {
			visit(i, running.value())
		}
		running.run(&s.steps[i].command)
	}
}

func (s *gapSearch) searchGapsAtTheEnd() {
	count := len(s.steps)
	startsAtZero := s.baseIsDerived && s.server.Same(counterValue(0))
	s.eachStart(func(start int, before *replay.Value) {
		if s.reach[start] == count && (before.Agrees(s.server) || start == 0 && startsAtZero) {
			s.consider(gap{start, count})
		}
	})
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
	s.eachStart(func(start int, before *replay.Value) {
		number, isCounter := asCounter(before)
		if !isCounter {
			return
		}
		ends := endsBySum[total-number]
		latest, _ := slices.BinarySearchFunc(ends, s.reach[start], func(end, reach int) int { return reach - end })
		if latest < len(ends) && ends[latest] > start {
			s.consider(gap{start, ends[latest]})
		}
	})
}

// searchGapsInTheMiddle tries each gap by running the steps after it. In a long history, it tries only the gaps
// that few steps follow.
func (s *gapSearch) searchGapsInTheMiddle() {
	count := len(s.steps)
	mostStepsAfter := int(math.Sqrt(2 * maxSimulatedSteps / float64(max(count, 1))))
	s.eachStart(func(start int, before *replay.Value) {
		earliest := max(start+1, s.firstEnd, count-mostStepsAfter)
		for end := earliest; end <= min(s.reach[start], count-1); end++ {
			if afterSteps(before, s.steps[end:]).Agrees(s.server) {
				s.consider(gap{start, end})
			}
		}
	})
}
