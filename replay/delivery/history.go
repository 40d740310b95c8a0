package delivery

import (
	"slices"

	"recached/replay"
	"recached/replay/internal/engine"
)

// A history is the device's own changes to one key, from the last value that the server is known to have had.
type history struct {
	// base is that value, or nil if the key did not exist or the log does not say.
	base *replay.Value
	// baseIsDerived is set if base was worked out by subtracting increments. A base of nil then also stands for 0.
	baseIsDerived bool
	steps         []step
	// inBase are writes whose effect is part of base, because all that is left of them is a snapshot.
	inBase []*Write
	// unsimulated are writes of which no value can show whether they ran. They stay open whatever follows them.
	unsimulated []*Write
	// final is the value after all steps.
	final *replay.Value
	// running has run the first stepsRun steps on base, through search. See [history.catchUp].
	running  simulation
	search   *engine.Search
	stepsRun int
	// wasSearched is set if some of the steps have been compared with one of the server's values before. A step that
	// every such value lacks is gone through again for each. repeatedWork counts that, so that it can be limited.
	wasSearched  bool
	repeatedWork int
	// doubt, if set, is why no write may be sent without the user's word.
	doubt string
}

// catchUp runs the steps that were added since it was last called.
func (h *history) catchUp() {
	if h.search == nil {
		h.running = newSimulation(h.base)
		h.search = h.running.searchFor(nil)
	}
	for ; h.stepsRun < len(h.steps); h.stepsRun++ {
		h.search.Run(&h.steps[h.stepsRun].command)
	}
}

// valueSoFar returns the value after all steps.
func (h *history) valueSoFar() *replay.Value {
	h.catchUp()
	return h.running.value()
}

// leadsTo reports whether a value agrees with [history.valueSoFar], without writing that out.
func (h *history) leadsTo(value *replay.Value) bool {
	h.catchUp()
	want(h.search, value)
	return h.search.Found()
}

// A step is one change that the device made.
type step struct {
	command engine.Command
	// write is nil for a log row whose frame was not found. Such a step cannot be sent.
	write *Write
	// expiresAt is when the value that the step sets expires, in Unix milliseconds. It is 0 if that is not known.
	expiresAt uint64
	// doubt, if set, is why this step may not be sent without the user's word.
	doubt string
}

// replacesKey reports whether the step makes all earlier ones irrelevant.
func (s step) replacesKey() bool { return s.command.Name == "SET" || s.command.Name == "DEL" }

func (s step) isIncrement() bool { return s.command.Name == "INCRBY" }

// isOpen reports whether the step is a write that the server may never have run.
func (s step) isOpen() bool { return s.write != nil && !s.write.answered && !s.write.hasRun }

func (s step) isPending() bool { return s.write != nil && !s.write.Lost }

// lastIndex returns the position of the last step that passes a test, or -1.
func lastIndex(steps []step, test func(step) bool) int {
	for i, s := range slices.Backward(steps) {
		if test(s) {
			return i
		}
	}
	return -1
}

func allIncrements(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool { return !s.isIncrement() })
}

// writesOf returns the writes of those steps that have one.
func writesOf(steps []step) (writes []*Write) {
	for _, s := range steps {
		if s.write != nil {
			writes = append(writes, s.write)
		}
	}
	return writes
}

// hidesPendingWrites reports whether a server with the final value can still lack pending writes that matter.
// Increments may cancel out, the device may undo a lost write by sending the one before it, and values do not show a
// change of the time to live.
func (h *history) hidesPendingWrites() bool {
	lastPending := lastIndex(h.steps, step.isPending)
	if lastPending < 0 {
		return false
	}
	pending := h.steps[lastPending]
	hadExpiry := lastPending > 0 && h.steps[lastPending-1].command.Expiry != ""
	return lastPending < len(h.steps)-1 || pending.isIncrement() || pending.command.Expiry != "" || hadExpiry
}

// hasDisputedOrder reports whether the writes give another value in the order of sending than in that of their log
// rows. The final value may then be an older edit.
func (h *history) hasDisputedOrder() bool {
	logged := writesOf(h.steps)
	sent := inSendOrder(logged)
	return !slices.Equal(logged, sent) && !afterWrites(h.base, logged).Agrees(afterWrites(h.base, sent))
}

func (h *history) writes() []*Write {
	return h.withUnsimulated(slices.Concat(h.inBase, writesOf(h.steps)))
}

// withUnsimulated returns some writes together with all of h.unsimulated, each once.
func (h *history) withUnsimulated(writes []*Write) []*Write {
	if len(h.unsimulated) == 0 {
		return writes
	}
	return inSendOrder(append(filter(writes, (*Write).isSimulated), h.unsimulated...))
}

// openWrites returns the writes that the server may never have run, and that would still matter.
// A write that the server has answered makes those before it irrelevant, if it replaces the key.
func (h *history) openWrites() []*Write {
	writes := h.writes()
	isSettled := func(s step) bool { return s.write != nil && s.write.answered && s.replacesKey() }
	if settled := lastIndex(h.steps, isSettled); settled >= 0 {
		writes = h.withUnsimulated(writesOf(h.steps[settled:]))
	}
	return filter(writes, func(w *Write) bool { return !w.answered })
}
