package carve

import (
	"cmp"
	"maps"
	"slices"
)

// A Memory says which frames one buffer holds. It stores runs of wire ids, because each of a thousand buffers
// can hold the same thousand frames.
type Memory struct {
	table *Table
	// runs are sorted by client id and then by wire id.
	runs []idRun
}

// An idRun is consecutive wire ids of one client.
type idRun struct {
	client      string
	first, last int64
}

func compareFrames(a, b Frame) int {
	return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.WireID, b.WireID))
}

func newMemory(table *Table, frames []Frame) *Memory {
	if len(frames) == 0 {
		return nil
	}
	slices.SortFunc(frames, compareFrames)
	m := &Memory{table: table}
	for _, frame := range frames {
		last := len(m.runs) - 1
		if last >= 0 && m.runs[last].client == frame.Client && frame.WireID-m.runs[last].last <= 1 {
			m.runs[last].last = frame.WireID
		} else {
			m.runs = append(m.runs, idRun{client: frame.Client, first: frame.WireID, last: frame.WireID})
		}
	}
	return m
}

// Holds reports whether the buffer has a frame with the same two ids.
func (m *Memory) Holds(frame Frame) bool {
	_, found := slices.BinarySearchFunc(m.runs, frame, func(run idRun, frame Frame) int {
		nearest := min(max(frame.WireID, run.first), run.last)
		return compareFrames(Frame{Client: run.client, WireID: nearest}, frame)
	})
	return found
}

// Frames returns each frame that was found together with those of the buffers, sorted by client id and wire id.
func Frames(buffers []*Memory) []Frame {
	all := map[string]Frame{}
	isCopied := map[*Table]bool{}
	for _, buffer := range buffers {
		if !isCopied[buffer.table] {
			maps.Copy(all, buffer.table.byData)
			isCopied[buffer.table] = true
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Frame) int {
		return cmp.Or(compareFrames(a, b), cmp.Compare(a.Data, b.Data))
	})
}

// A pageLoad is one start of the app. It is known by its client id and its epoch, the upper half of its wire ids.
type pageLoad struct {
	client string
	epoch  int64
}

func pageLoadOf(client string, wireID int64) pageLoad { return pageLoad{client, wireID >> 32} }

// Answers holds the highest wire id that the server is known to have answered in each page load.
type Answers map[pageLoad]int64

// Include reports whether the server answered a write. It answers in order, so one wire id stands for all below it.
func (a Answers) Include(frame Frame) bool {
	highest, found := a[pageLoadOf(frame.Client, frame.WireID)]
	return found && frame.WireID <= highest
}

// FindAnswers works out which writes the server answered in the page load that made them. log holds the buffers of
// the log rows, oldest first.
//
// A write stays in the SDK's memory until it is answered. So it was answered if it is missing when a later write of
// the same page load is logged. Any other buffer proves nothing, because a reload can drop writes too.
func FindAnswers(log []*Memory) Answers {
	answers := Answers{}
	// waiting holds the ids in the last buffer of each page load.
	waiting := map[pageLoad][]idRun{}
	for _, buffer := range log {
		for load, runs := range buffer.runsOfNewestLoads() {
			before := waiting[load]
			if len(before) > 0 && runs[len(runs)-1].last <= before[len(before)-1].last {
				continue // the row has no new write, so it may be from a compaction at a later page load
			}
			if id, found := buffer.highestMissing(before); found {
				answers[load] = max(answers[load], id)
			}
			waiting[load] = runs
		}
	}
	return answers
}

// runsOfNewestLoads returns, for each client, the ids of its newest page load.
func (m *Memory) runsOfNewestLoads() map[pageLoad][]idRun {
	byLoad := map[pageLoad][]idRun{}
	var newest pageLoad
	for _, run := range m.runs {
		load := pageLoadOf(run.client, run.last)
		if load != newest && load.client == newest.client {
			delete(byLoad, newest)
		}
		newest = load
		byLoad[load] = append(byLoad[load], run)
	}
	return byLoad
}

// highestMissing returns the highest of some wire ids that the buffer lacks.
func (m *Memory) highestMissing(runs []idRun) (wireID int64, found bool) {
	for _, run := range slices.Backward(runs) {
		for id := run.last; id >= run.first; id-- {
			if !m.Holds(Frame{Client: run.client, WireID: id}) {
				return id, true
			}
		}
	}
	return 0, false
}
