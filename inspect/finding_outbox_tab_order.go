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

A compaction erases that evidence, and a log row cannot always be matched to its write. The finding
is then not certain. It is a warning if another order would give the value that this device shows,
and the send order would not. It is info if the order matters and nothing shows which is right.`,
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

// An orderVerdict says whether the pending writes to one key will be sent in an order that gives the right value.
type orderVerdict int

const (
	// orderFine means that the send order is known to give the right value.
	orderFine orderVerdict = iota
	// orderUnproven means that nothing speaks against the send order, and nothing proves it right.
	orderUnproven
	// orderUnclear means that another order would give another value, and nothing shows which is right.
	orderUnclear
	// orderLikelyWrong means that the send order does not give the value that the device shows, and another does.
	orderLikelyWrong
	// orderWrong means that the log proves that the send order gives the wrong value.
	orderWrong
)

// A sharedKey is a key that has pending writes from several clients.
type sharedKey struct {
	key string
	// sendOrder and writeOrder both hold the positions of those writes in the outbox. The first is in the order
	// in which they will be sent, and the second in the order in which they were made, as far as that is known.
	sendOrder, writeOrder []int
	verdict               orderVerdict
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
		s.writeOrder = slices.SortedFunc(slices.Values(s.sendOrder), func(a, b int) int { return logRank[a] - logRank[b] })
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
}

func findSharedKeys(c *checker) []*sharedKey {
	if !slices.ContainsFunc(c.Pending, func(w replay.Write) bool { return w.Client != c.Pending[0].Client }) {
		return nil
	}
	var written []*sharedKey
	byKey := map[string]*sharedKey{}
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
	if len(keys) == 0 {
		return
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

// judge says whether the key's writes will be sent in the right order. It goes by the log if that proves the order, and
// otherwise by the value that the device shows. It may change s.writeOrder to a better guess.
func (s *sharedKey) judge(c *checker) orderVerdict {
	hasNoLogRow := func(i int) bool { return c.Pending[i].Twin < 0 }
	loggedAsSent := slices.DeleteFunc(slices.Clone(s.sendOrder), hasNoLogRow)
	loggedAsWritten := slices.DeleteFunc(slices.Clone(s.writeOrder), hasNoLogRow)
	valuesDiffer := func(a, b []int) bool {
		return !slices.Equal(a, b) && !c.Result(s.key, a).Equal(c.Result(s.key, b))
	}
	// A compaction erases the oldest rows, so only the oldest writes may lack their log row.
	unlogged := len(s.writeOrder) - len(loggedAsWritten)
	if logProvesOrder(c, loggedAsWritten) && slices.Equal(loggedAsWritten, s.writeOrder[unlogged:]) {
		if valuesDiffer(loggedAsSent, loggedAsWritten) && valuesDiffer(s.sendOrder, s.writeOrder) {
			return orderWrong
		}
		if unlogged == 0 {
			return orderFine
		}
	}
	onlyAdds := !slices.ContainsFunc(s.sendOrder, func(i int) bool { return c.Pending[i].Name != "INCRBY" })
	if onlyAdds {
		s.writeOrder = nil // any order gives the same sum
		return orderFine
	}
	return s.judgeByLocalValue(c)
}

// logProvesOrder reports whether each write surely has a log row of its own, and those rows are in the same order.
func logProvesOrder(c *checker, writes []int) bool {
	for n, i := range writes {
		if c.Pending[i].TwinUnsure || n > 0 && c.Pending[i].Twin <= c.Pending[writes[n-1]].Twin {
			return false
		}
	}
	return true
}

// judgeByLocalValue looks for an order that gives the value that the device shows, where the send order does not.
// It tries the order that the log suggests, and then each other client's writes in last place.
func (s *sharedKey) judgeByLocalValue(c *checker) orderVerdict {
	last := &c.Pending[s.sendOrder[len(s.sendOrder)-1]]
	local := c.Lookup(s.key)
	asSent := c.Result(s.key, s.sendOrder)
	sendOrderFits := asSent.Same(local)
	// Additions give the same sum in any order, so after an INCRBY the right value says nothing about the order.
	if sendOrderFits && last.Name != "INCRBY" {
		return orderUnproven
	}
	if !sendOrderFits && c.Result(s.key, s.writeOrder).Same(local) {
		return orderLikelyWrong
	}
	verdict := orderUnproven
	triedClients := map[string]bool{last.Client: true}
	for _, i := range slices.Backward(s.sendOrder) {
		w := &c.Pending[i]
		if triedClients[w.Client] || madeBeforeTabLoaded(w, last) {
			continue
		}
		triedClients[w.Client] = true
		order := withClientLast(c, s.sendOrder, w.Client)
		reordered := c.Result(s.key, order)
		// Many orders can end with a missing key or with the same sum. So in those two cases, getting the device's value
		// does not show that this order is the right one.
		if !sendOrderFits && local != nil && reordered.Same(local) && w.Name != "INCRBY" {
			s.writeOrder = order
			return orderLikelyWrong
		}
		if !reordered.Same(asSent) {
			verdict = orderUnclear
		}
	}
	return verdict
}

// madeBeforeTabLoaded reports whether w must be older than the write later, because the tab that made later found w in
// the outbox when it loaded. That shows in w's row key: a tab that loads puts its own tab id into the keys of all
// pending writes.
func madeBeforeTabLoaded(w, later *replay.Write) bool {
	return w.Tag == later.Tag && later.Tag == later.Client
}

// withClientLast returns some writes with those of one client moved to the end.
func withClientLast(c *checker, writes []int, client string) []int {
	var others, own []int
	for _, i := range writes {
		if c.Pending[i].Client == client {
			own = append(own, i)
		} else {
			others = append(others, i)
		}
	}
	return append(others, own...)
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
