package replay

import (
	"cmp"
	"slices"

	"recached/replay/internal/engine"
)

// An order, in this file, is a list of all the positions in [Cache.Pending]: a way in which the outbox could be sent.

// WireOrder returns the positions in [Cache.Pending], with each client's writes sorted by wire id.
// Each client's writes only swap places with one another, and writes that have no wire id do not move.
func (c *Cache) WireOrder() []int { return slices.Clone(c.wireOrder) }

// sortByWireID sets wireOrder. It also sets [Write.CopyOf] and [Write.Clashes], because sorting brings together
// the writes that have the same wire id.
func (c *Cache) sortByWireID() {
	c.wireOrder = make([]int, len(c.Pending))
	placesByClient := map[string][]int{}
	for i := range c.Pending {
		c.wireOrder[i] = i
		write := &c.Pending[i]
		if write.Client == "" {
			continue
		}
		places := placesByClient[write.Client]
		if len(places) > 0 {
			// With one copy of each id, the many lookups by client need not fetch each write's frame from memory.
			write.Client = c.Pending[places[0]].Client
		}
		placesByClient[write.Client] = append(places, i)
	}
	wireIDOf := func(position int) int64 { return c.Pending[position].WireID }
	for _, places := range placesByClient {
		sortPlaces(c.wireOrder, places, wireIDOf)
		for len(places) > 0 {
			wireID := wireIDOf(c.wireOrder[places[0]])
			count := 1
			for count < len(places) && wireIDOf(c.wireOrder[places[count]]) == wireID {
				count++
			}
			if count > 1 {
				c.markCopiesAndClashes(places[:count])
			}
			places = places[count:]
		}
	}
}

// markCopiesAndClashes sets [Write.CopyOf] and [Write.Clashes] for writes that all have the same client id and wire id.
// places holds their indexes in wireOrder.
func (c *Cache) markCopiesAndClashes(places []int) {
	firstWithFrame := map[string]int{}
	wireIDUsed := false
	for _, place := range places {
		position := c.wireOrder[place]
		write := &c.Pending[position]
		if original, ok := firstWithFrame[write.Frame]; ok {
			write.CopyOf = original
			continue
		}
		firstWithFrame[write.Frame] = position
		if !write.Refused() { // a write that the server refuses does not use up its wire id
			write.Clashes = wireIDUsed
			wireIDUsed = true
		}
	}
}

// sortPlaces sorts the elements of order that are at the given indexes by rank, and leaves the others where they are.
// places must be ascending, and order[i] must still be i for each i in places.
func sortPlaces(order, places []int, rank func(position int) int64) {
	byRank := func(a, b int) int { return cmp.Compare(rank(a), rank(b)) }
	if slices.IsSortedFunc(places, byRank) {
		return
	}
	for n, position := range slices.SortedStableFunc(slices.Values(places), byRank) {
		order[places[n]] = position
	}
}

// ClientOrder is like [Cache.WireOrder], but also sorts the writes that change a key and have no wire id, as in
// schema version 2. They are put in the order of their log rows. If one of them has no log row it could belong
// anywhere, so then none of them is moved.
func (c *Cache) ClientOrder() []int {
	order := c.WireOrder()
	var withoutWireID []int
	for i := range c.Pending {
		write := &c.Pending[i]
		if write.Client != "" || len(write.Keys) == 0 {
			continue
		}
		if write.Twin < 0 {
			return order
		}
		withoutWireID = append(withoutWireID, i)
	}
	sortPlaces(order, withoutWireID, func(position int) int64 { return int64(c.Pending[position].Twin) })
	return order
}

// LogOrder is like [Cache.ClientOrder], but also interleaves the writes of different clients as their log rows are.
// It is the best estimate of the order in which the writes were made.
//
// A write that has no log row stays right behind its client's previous write. If there is no previous write it goes
// first, because the rows that a compaction removes are the oldest.
//
// Where the outbox itself shows the order, that counts for more than the log. A tab's own writes follow those that it
// found as it loaded, whatever its clock said. An old SDK's writes follow those that it copied after a rollback.
func (c *Cache) LogOrder() []int { return slices.Clone(c.logOrder()) }

func (c *Cache) sortByLogRow() []int {
	order := c.ClientOrder()
	// The writes are sorted by rank. A write's rank is the position of its log row plus 1, or 0 if it has no log row. The
	// rank is raised to that of the client's previous write, so that each client's writes keep their order.
	ranks := make([]int, len(order))
	rankByClient := map[string]int{}
	rankByTag := map[string]int{}
	afterRollback := c.ranksAfterRollback()
	previousRank, pubSubRank := 0, 0
	for _, position := range order {
		write := &c.Pending[position]
		// The SDK does not log pub/sub commands. So this one stays behind the write that is queued before it.
		if write.isPubSub() {
			pubSubRank = max(pubSubRank, previousRank)
			ranks[position] = pubSubRank
		} else {
			ranks[position] = max(rankByClient[write.Client], c.likeliestRow(write)+1, afterRollback[position])
			if write.Tag != "" && write.Tag == write.Client {
				ranks[position] = max(ranks[position], rankByTag[write.Tag])
			}
			rankByClient[write.Client] = ranks[position]
			rankByTag[write.Tag] = max(rankByTag[write.Tag], ranks[position])
		}
		previousRank = ranks[position]
	}
	return sortedByRank(order, ranks, len(c.Log)+1)
}

// likeliestRow returns the position of the log row that dates a write best, or -1. A row that is too late would also
// put all of the client's later writes behind other clients' newer ones.
func (c *Cache) likeliestRow(write *Write) int {
	if row, hasEarlier := c.earlierTwins[write.Frame]; hasEarlier {
		return row
	}
	return write.Twin
}

// ranksAfterRollback returns the lowest rank of each write that an old SDK made after it had copied the pending writes
// of SDK 0.5. Such a write has no copy itself, and its numbered log row sorts before theirs although it is newer.
func (c *Cache) ranksAfterRollback() map[int]int {
	hasCopy := map[int]bool{}
	lastCopied := 0
	for i := range c.Pending {
		original := c.Pending[i].CopyOf
		if original < 0 {
			continue
		}
		hasCopy[original] = true
		if twin := c.Pending[original].Twin; twin >= 0 && c.Log[twin].Time > 0 {
			lastCopied = max(lastCopied, twin+1)
		}
	}
	if lastCopied == 0 {
		return nil
	}
	ranks := map[int]int{}
	for i := range c.Pending {
		write := &c.Pending[i]
		if write.CopyOf < 0 && !hasCopy[i] && write.Twin >= 0 && c.Log[write.Twin].Time == 0 {
			ranks[i] = lastCopied + 1
		}
	}
	return ranks
}

// sortedByRank is a stable counting sort. ranks is indexed by position, and no rank is above highestRank.
func sortedByRank(order, ranks []int, highestRank int) []int {
	nextPlace := make([]int32, highestRank+2)
	for _, rank := range ranks {
		nextPlace[rank+1]++
	}
	for rank := range highestRank {
		nextPlace[rank+1] += nextPlace[rank]
	}
	sorted := make([]int, len(order))
	for _, position := range order {
		sorted[nextPlace[ranks[position]]] = position
		nextPlace[ranks[position]]++
	}
	return sorted
}

// Result returns what a key would hold on a server that started with the cache's value for it, and then ran the
// pending writes at the given positions, in that order. It returns nil if the key would not exist.
func (c *Cache) Result(key string, writes []int) *Value {
	server := c.newStore(engine.ServerStore)
	local := c.Lookup(key)
	if local != nil {
		local.putInto(server, key)
	}
	for _, position := range writes {
		write := &c.Pending[position]
		if write.Problem == nil && len(write.Keys) > 0 {
			_ = server.Run(&write.parsed, server.Entry(write.Keys[0])) // a refused write changes nothing
		}
	}
	return lookup(server, key)
}
