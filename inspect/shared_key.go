package inspect

import (
	"slices"

	"recached/replay"
)

// An orderVerdict says whether the pending writes to one key will be sent in an order that gives the right value.
type orderVerdict int

const (
	// orderFine means that the send order is known to give the right value.
	orderFine orderVerdict = iota
	// orderUnproven means that nothing speaks against the send order, and nothing proves it right.
	orderUnproven
	// orderUntried means that the log does not show the order, and there were too many orders to try them all.
	orderUntried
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

// judge says whether the key's writes will be sent in the right order. It goes by the log if that proves the order, and
// otherwise by the value that the device shows. It may change s.writeOrder to a better guess.
func (s *sharedKey) judge(c *checker) orderVerdict {
	valuesDiffer := func(a, b []int) bool {
		return !slices.Equal(a, b) && !c.KeyResult(s.key, a).Equal(c.KeyResult(s.key, b))
	}
	// A compaction erases the oldest rows, so only the oldest writes may lack their log row.
	hasLogRow := func(i int) bool { return c.Pending[i].Twin >= 0 }
	unlogged := slices.IndexFunc(s.writeOrder, hasLogRow)
	if unlogged >= 0 && logProvesOrder(c, s.writeOrder[unlogged:]) {
		differs := valuesDiffer(s.sendOrder, s.writeOrder)
		switch {
		case unlogged == 0 && differs:
			return orderWrong
		case unlogged == 0:
			return orderFine
		}
		loggedAsSent := slices.DeleteFunc(slices.Clone(s.sendOrder), func(i int) bool { return !hasLogRow(i) })
		if differs && valuesDiffer(loggedAsSent, s.writeOrder[unlogged:]) {
			return orderWrong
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
// The first write must have a log row.
func logProvesOrder(c *checker, writes []int) bool {
	for n, i := range writes {
		if c.Pending[i].TwinUnsure || n > 0 && !isSurelyOlder(c, c.Pending[writes[n-1]].Twin, c.Pending[i].Twin) {
			return false
		}
	}
	return true
}

// isSurelyOlder reports whether one log row was written before another. An old SDK's rows sort first even if they were
// written after a rollback, and a row from the future sorts last even if it was written before the clock was set back.
func isSurelyOlder(c *checker, first, second int) bool {
	if first >= second {
		return false
	}
	firstTime, secondTime := c.Log[first].Time, c.Log[second].Time
	latest := float64(c.At.Add(clockTolerance).UnixMilli())
	return (firstTime > 0) == (secondTime > 0) && (firstTime > latest) == (secondTime > latest)
}

// judgeByLocalValue looks for an order that gives the value that the device shows, where the send order does not.
// It tries the order that the log suggests, and then each other client's writes in last place.
func (s *sharedKey) judgeByLocalValue(c *checker) orderVerdict {
	last := &c.Pending[s.sendOrder[len(s.sendOrder)-1]]
	local := c.Lookup(s.key)
	asSent := c.KeyResult(s.key, s.sendOrder)
	sendOrderFits := asSent.Same(local)
	// Additions give the same sum in any order, so after an INCRBY the right value says nothing about the order.
	if sendOrderFits && last.Name != "INCRBY" {
		return orderUnproven
	}
	if !sendOrderFits && !slices.Equal(s.writeOrder, s.sendOrder) && c.KeyResult(s.key, s.writeOrder).Same(local) {
		return orderLikelyWrong
	}
	// Many orders can end with a missing key or with the same sum. So in those two cases, getting the device's value
	// does not show that an order is the right one.
	localValueCanTell := !sendOrderFits && local != nil
	verdict := orderUnproven
	reordering := c.Reorder(s.key, s.sendOrder)
	triedClients := map[string]bool{last.Client: true}
	for _, i := range slices.Backward(s.sendOrder) {
		w := &c.Pending[i]
		if triedClients[w.Client] || madeBeforeTabLoaded(w, last) {
			continue
		}
		triedClients[w.Client] = true
		trial := reordering.TryClientLast(w.Client)
		switch {
		case trial.GaveUp:
			verdict = orderUntried
		case localValueCanTell && trial.GivesLocalValue && w.Name != "INCRBY":
			s.writeOrder = reordering.WithClientLast(w.Client)
			return orderLikelyWrong
		case trial.ChangesResult && !localValueCanTell:
			return orderUnclear
		case trial.ChangesResult && verdict != orderUntried:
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
