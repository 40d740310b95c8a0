package delivery

import (
	"cmp"
	"slices"

	"recached/replay"
)

// The log also holds values that the device did not make itself: those from the server, and those of a snapshot.
// This file fits them into a history.

// restartAt makes a value the base. The steps in lacking seem not to be part of it, and so come after it again.
// Nothing shows whether they were lost or somebody has undone them, which is their doubt.
func (h *history) restartAt(value *replay.Value, lacking []step, doubt string) {
	*h = history{base: value, doubt: h.doubt, repeatedWork: h.repeatedWork}
	for _, s := range lacking {
		if s.write != nil {
			s.doubt = doubt
			s.write.Unjudged = false
			h.steps = append(h.steps, s)
			h.wasSearched = true
		}
	}
}

// seeServerValue deals with a log row in which the SDK saved the server's value. isLast is set if the device made
// no change to the key afterwards.
func (h *history) seeServerValue(value *replay.Value, isLast bool) {
	if h.leadsTo(value) {
		for _, w := range h.writes() {
			w.Reason = "the server later sent the device the value that this write leads to"
		}
		*h = history{base: value}
		return
	}
	if !isLast && slices.ContainsFunc(h.steps, step.isPending) {
		return // the app will still send that write, and so the device's own changes are what counts
	}
	if isLast && h.doubt == doubtChangedSince {
		return
	}
	if h.repeatedWork > maxWork {
		h.doubt = cmp.Or(h.doubt, reasonTooManyChanges)
		return
	}
	h.final = h.valueSoFar()
	found := h.explain(value, step.isOpen)
	if h.wasSearched {
		h.repeatedWork += found.work + len(h.steps)*runsPerSearch*workPerStep
	}
	h.wasSearched = true
	switch {
	case isLast && !found.isExplained:
		h.doubt = doubtChangedSince
	case isLast:
	case found.isExplained:
		for _, w := range h.writes() {
			w.Reason = "the server later sent the device a value that includes it"
		}
		h.restartAt(value, h.steps[found.start:found.end], doubtAfterServersValue)
	default:
		h.restartAtForeignValue(value)
	}
}

// runsPerSearch is about how often each step is run in dealing with one of the server's values.
const runsPerSearch = 4

const doubtChangedSince = "the log shows that somebody else has changed the key since"

const doubtAfterServersValue = "the server's value lacked a write before the app changed the key again. " +
	"Either the write was lost, or somebody undid it"

// restartAtForeignValue deals with a value that the log does not explain, from which the app has gone on. It has other
// people's changes, or lacks writes that are not adjacent. Only a change to part of a document can still be seen to be
// missing from it.
func (h *history) restartAtForeignValue(value *replay.Value) {
	for _, w := range h.openWrites() {
		w.Unjudged = true
		w.Reason = "the app went on from a server's value that the log does not explain, so nothing shows whether it ran"
	}
	h.holdIncrementsThatMayBeMissing(value)
	changesWholeValue := func(s step) bool { return s.replacesKey() || s.isIncrement() }
	open := slices.DeleteFunc(slices.Clone(h.steps), func(s step) bool { return !s.isOpen() })
	lacksPart := !slices.ContainsFunc(h.steps, changesWholeValue) && !afterSteps(value, h.steps).Agrees(value)
	if !lacksPart {
		open = slices.DeleteFunc(open, func(s step) bool { return !s.write.named })
	}
	h.restartAt(value, open, doubtAfterServersValue)
}

// holdIncrementsThatMayBeMissing holds the increments that would bring a server's counter closer to the device's.
// Other people usually add to a counter as the device does, so one that falls short is a sign of a loss.
func (h *history) holdIncrementsThatMayBeMissing(value *replay.Value) {
	onServer, serverHasCounter := asCounter(value)
	onDevice, deviceHasCounter := asCounter(h.final)
	if !serverHasCounter || !deviceHasCounter {
		return
	}
	for _, s := range h.steps[lastIndex(h.steps, step.replacesKey)+1:] {
		wouldNarrowTheGap := cmp.Compare(s.command.Number, 0) == cmp.Compare(onDevice, onServer)
		if s.isOpen() && s.isIncrement() && wouldNarrowTheGap && !s.write.named {
			s.write.settle(Held, "the server's counter fell short of the device's, and the app went on from there. "+
				"Either increments were lost, or somebody else changed it")
		}
	}
}

// seeSnapshot deals with a value that a compaction saved, or that a cache without a log holds. The steps so far have
// no log rows of their own. The value includes them, unless one from the server had replaced them by then.
func (h *history) seeSnapshot(value *replay.Value) {
	total, isCounter := asCounter(value)
	mayHaveEnded := func(s step) bool { return s.write.Lost || s.command.Expiry != "" }
	switch {
	case value.Agrees(afterSteps(nil, h.steps)):
		h.baseIsDerived = allIncrements(h.steps)
	case value == nil && !slices.ContainsFunc(h.steps, mayHaveEnded):
		// The writes were made before the log was kept, or it was cleared.
	case value == nil:
		h.restartAt(nil, h.steps, "the device no longer has this key, so it may have expired or been deleted since")
	case isCounter && allIncrements(h.steps):
		for _, s := range h.steps {
			total -= s.command.Number
		}
		h.base = counterValue(total)
	case afterSteps(value, h.steps).Agrees(value):
		*h = history{base: value, inBase: writesOf(h.steps), doubt: h.doubt}
	default:
		h.restartAt(value, h.steps, "the device's own value no longer has this write. "+
			"Either the write was lost, or a later change replaced it")
	}
}
