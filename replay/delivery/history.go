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
	// undone are writes that a value from the server lacked, before the app changed the key again. They may be lost,
	// or somebody may have reset the key.
	undone []*Write
	// final is the value after all steps.
	final *replay.Value
	// doubt, if set, is why no write may be sent without the user's word.
	doubt string
}

// A step is one change that the device made.
type step struct {
	command engine.Command
	// write is nil for a log row whose frame was not found. Such a step cannot be sent.
	write *Write
	// expiresAt is when the value that the step sets expires, in Unix milliseconds. It is 0 if that is not known.
	expiresAt uint64
}

// replacesKey reports whether the step makes all earlier ones irrelevant.
func (s step) replacesKey() bool { return s.command.Name == "SET" || s.command.Name == "DEL" }

func (s step) isIncrement() bool { return s.command.Name == "INCRBY" }

// isOpen reports whether the step is a write that the server may never have run.
func (s step) isOpen() bool { return s.write != nil && !s.write.answered }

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

func (h *history) writes() []*Write { return slices.Concat(h.undone, h.inBase, writesOf(h.steps)) }

// openWrites returns the writes that the server may never have run, and that would still matter.
// A write that the server has answered makes those before it irrelevant, if it replaces the key.
func (h *history) openWrites() []*Write {
	writes := h.writes()
	isSettled := func(s step) bool { return s.write != nil && s.write.answered && s.replacesKey() }
	if settled := lastIndex(h.steps, isSettled); settled >= 0 {
		writes = writesOf(h.steps[settled:])
	}
	return filter(writes, func(w *Write) bool { return !w.answered })
}

// restartAt makes a value the base, and gives the writes before it their reason for not being sent.
func (h *history) restartAt(value *replay.Value, reason string) {
	for _, w := range h.writes() {
		w.Reason = reason
	}
	*h = history{base: value, undone: h.undone}
}

// seeServerValue deals with a log row in which the SDK saved the server's value. isLast is set if the device made
// no change to the key afterwards.
func (h *history) seeServerValue(value *replay.Value, isLast bool) {
	h.final = afterSteps(h.base, h.steps)
	missing, isExplained := h.explain(value, step.isOpen)
	switch {
	case value.Agrees(h.final):
		h.restartAt(value, "the server later sent the device this value, so it had the write")
	case isLast:
		if !isExplained {
			h.doubt = "the log shows that somebody else has changed the key since"
		}
	case !slices.ContainsFunc(h.steps, step.isPending):
		// The device's later changes start from the server's value, whether these writes ran or not.
		h.undone = append(h.undone, writesOf(h.steps[missing.start:missing.end])...)
		h.restartAt(value, "the app has since changed the key again, starting from the server's value")
	}
}

// seeSnapshot deals with a value that a compaction saved, or that a cache without a log holds.
// It already includes the steps so far, which have no log rows of their own.
func (h *history) seeSnapshot(value *replay.Value) {
	total, isCounter := asCounter(value)
	mayHaveEnded := func(s step) bool { return s.write.Lost || s.command.Expiry != "" }
	switch {
	case value.Agrees(afterSteps(nil, h.steps)):
		h.baseIsDerived = allIncrements(h.steps)
	case value == nil && !slices.ContainsFunc(h.steps, mayHaveEnded):
		// The writes were made before the log was kept, or it was cleared.
	case value != nil && isCounter && allIncrements(h.steps):
		for _, s := range h.steps {
			total -= s.command.Number
		}
		h.base = counterValue(total)
	default:
		*h = history{base: value, inBase: writesOf(h.steps)}
	}
}
