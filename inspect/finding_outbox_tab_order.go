package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var outboxTabOrder = &entry{
	Definition: Definition{
		ID:       "outbox-tab-order",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "Writes from several tabs will be sent in the wrong order",
		Explanation: `From SDK 0.5 on, the outbox is sorted by tab id, which is random, and not by time. If
tabs that were open together wrote the same key while offline, the older write can be sent last. It
then overwrites the newer one on the server, and the app's user sees an edit undone.

The log shows the order in which the writes were made. If that order gives the key another value
than the send order does, the finding is a certain error. Writes whose order does not matter, such
as additions to a counter, are not reported.

A compaction erases that evidence, and a log row cannot always be matched to its write. Nor does the
log prove the order if only one of two rows is from an old SDK (see legacy-rows), or is dated in the
future (see clock-ahead). The finding is then not certain. It is a warning if another order would
give the value that this device shows, and the send order would not. It is info if the order matters
and nothing shows which is right, or if over a hundred tabs have writes that are too costly to try
in each order.`,
		Example: `Offline, a user sets a status in one tab, and corrects it in another a minute later.
The second tab's id happens to sort first, so the outbox is in this order:

    tab 1b7e04c9   09:01   SET order:42:status shipped
    tab e52a9d10   09:00   SET order:42:status packing

The device shows "shipped", and the server ends up with "packing".`,
		Repair: `The repair reorders the outbox and discards nothing. Run it before the app reconnects,
and before a compaction.

Where the log proves the order, the repair is automatic and sends the writes in that order. It runs
only when you name it if that would also reorder the writes to another key, whose order is not known.

For the warning, it also runs only when you name it. It then sorts the writes so that the server
ends with the value that this device shows. Check first that this is the value to keep.

There is no repair for the info, or when no order of the whole outbox suits every key. Look at each
key's history, and remove the pending write that should not win.`,
		RepairNeedsLog: true,
	},
	platforms: browserOnly,
	check:     checkTabOrder,
	repair:    repairTabOrder,
}

func checkTabOrder(c *checker) {
	shared := findSharedKeys(c)
	if len(shared) == 0 {
		return
	}
	logRank := make([]int, len(c.Pending))
	for rank, i := range c.LogOrder() {
		logRank[i] = rank
	}
	for _, s := range shared {
		s.writeOrder = slices.Clone(s.sendOrder)
		slices.SortFunc(s.writeOrder, func(a, b int) int { return logRank[a] - logRank[b] })
		s.verdict = s.judge(c)
	}
	reportSharedKeys(c, shared, orderWrong, Finding{
		Certain: true,
		Message: "The writes will not be sent in the order in which they were made.",
		Symptom: "The older edit will overwrite the newer one on the server.",
		Advice:  "The repair puts the writes in the order of their log rows. Run it before a compaction erases those.",
	})
	reportSharedKeys(c, shared, orderLikelyWrong, Finding{
		Severity: Warning,
		Remedy:   ByName,
		Message:  "In the order in which they will be sent, the writes do not give the value that this device shows.",
		Symptom:  "The older edit may overwrite the newer one on the server.",
		Advice: "The repair sorts the writes so that the server ends with the value that this device shows. " +
			"Check first that this is the value to keep.",
	})
	reportSharedKeys(c, shared, orderUnclear, Finding{
		Severity: Info,
		Remedy:   NoRemedy,
		Message:  "The order of the writes matters, and the log no longer shows for sure which came last.",
		Symptom:  "The older edit may overwrite the newer one on the server.",
		Advice:   "Look at each key's history, and remove the pending write that should not win.",
		Next:     []Action{ActionExplainKey, ActionDropWrite},
	})
	reportSharedKeys(c, shared, orderUntried, Finding{
		Severity: Info,
		Remedy:   NoRemedy,
		Message:  "The log no longer shows for sure which came last, and there are too many tabs to try each in last place.",
		Symptom:  "The older edit may overwrite the newer one on the server.",
		Advice:   "Look at each key's history, and remove any pending write that should not win.",
		Next:     []Action{ActionExplainKey, ActionDropWrite},
	})
}

func findSharedKeys(c *checker) []*sharedKey {
	if !slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.Client != c.Pending[0].Client }) {
		return nil
	}
	var written []*sharedKey
	byKey := make(map[string]*sharedKey, len(c.Pending)/2)
	for _, i := range c.ClientOrder() { // a wrong order within one client is a finding of its own
		w := &c.Pending[i]
		if w.CopyOf >= 0 || w.Problem != nil {
			continue
		}
		for _, key := range w.Keys {
			s := byKey[key]
			if s == nil {
				s = &sharedKey{key: key}
				byKey[key] = s
				written = append(written, s)
			}
			if len(s.sendOrder) == 0 || s.sendOrder[len(s.sendOrder)-1] != i { // a DEL can name a key twice
				s.sendOrder = append(s.sendOrder, i)
			}
		}
	}
	return slices.DeleteFunc(written, func(s *sharedKey) bool {
		firstClient := c.Pending[s.sendOrder[0]].Client
		return !slices.ContainsFunc(s.sendOrder, func(i int) bool { return c.Pending[i].Client != firstClient })
	})
}

// reportSharedKeys reports f for the shared keys that have the given verdict, if there are any. It adds their names and
// rows to f, and the order that the repair should give the outbox.
func reportSharedKeys(c *checker, shared []*sharedKey, verdict orderVerdict, f Finding) {
	if !slices.ContainsFunc(shared, func(s *sharedKey) bool { return s.verdict == verdict }) {
		return
	}
	var keys []string
	var knownOrders, unknownOrders [][]int
	for _, s := range shared {
		if s.verdict == verdict {
			keys = append(keys, s.key)
			for _, i := range s.sendOrder {
				f.Rows = append(f.Rows, c.outboxRow(i))
			}
		}
		if s.verdict == verdict || s.verdict == orderFine || s.verdict == orderWrong {
			knownOrders = append(knownOrders, s.writeOrder)
		} else {
			unknownOrders = append(unknownOrders, s.sendOrder)
		}
	}
	f.Message = "Several tabs wrote " + words.Some(keys) + ". " + f.Message
	if f.Remedy != NoRemedy {
		chooseOutboxOrder(c, &f, knownOrders, unknownOrders)
	}
	c.report(f)
}

// chooseOutboxOrder sets f.Order to the order that the repair should give the whole outbox. Each list in knownOrders
// holds one key's writes in their right order, which f.Order must follow. Each list in unknownOrders holds the writes
// to a key whose right order is not known, as they are queued now. If those have to be reordered too, the repair runs
// only when the user names it.
func chooseOutboxOrder(c *checker, f *Finding, knownOrders, unknownOrders [][]int) {
	f.Order = c.SendOrderKeeping(slices.Concat(knownOrders, unknownOrders))
	if f.Order != nil {
		return
	}
	f.Order = c.SendOrderKeeping(knownOrders)
	if f.Order != nil {
		f.Remedy = ByName
		f.Advice += " The repair also reorders the writes to other keys, whose right order is not known."
		return
	}
	f.Certain = false
	f.Remedy = NoRemedy
	f.Advice = "No order of the outbox gives every key its right value. Remove the pending write that should not win."
	f.Next = []Action{ActionDropWrite}
}

func repairTabOrder(r *repairer, f Finding) {
	r.reorderOutbox(f.Order)
	if f.Certain {
		r.step("Put the pending writes of several tabs in the order of their log rows.")
	} else {
		r.step("Put the pending writes of several tabs in the order that gives the values that this device shows.")
	}
	if f.Remedy != Automatic {
		r.caution("The log does not prove all of this order, and the order decides which edit wins on the server.")
	}
}
