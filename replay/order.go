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
		if client := c.Pending[i].Client; client != "" {
			placesByClient[client] = append(placesByClient[client], i)
		}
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
func (c *Cache) LogOrder() []int {
	order := c.ClientOrder()
	// The writes are sorted by rank. A write's rank is the position of its log row plus 1, or 0 if it has no log row. The
	// rank is raised to that of the client's previous write, so that each client's writes keep their order.
	ranks := make([]int, len(order))
	rankByClient := map[string]int{}
	previousRank, pubSubRank := 0, 0
	for _, position := range order {
		write := &c.Pending[position]
		// The SDK does not log pub/sub commands. So this one stays behind the write that is queued before it.
		if write.isPubSub() {
			pubSubRank = max(pubSubRank, previousRank)
			ranks[position] = pubSubRank
		} else {
			ranks[position] = max(rankByClient[write.Client], write.Twin+1)
			rankByClient[write.Client] = ranks[position]
		}
		previousRank = ranks[position]
	}
	slices.SortStableFunc(order, func(a, b int) int { return ranks[a] - ranks[b] })
	return order
}

// SendOrderKeeping returns all positions in [Cache.Pending], in an order that is as close to [Cache.LogOrder] as
// two rules allow. Each client's writes stay in their [Cache.ClientOrder], and the writes in each of the given lists
// of positions come in that list's order. It returns nil if no order obeys both rules.
func (c *Cache) SendOrderKeeping(requiredOrders [][]int) []int {
	sorter := newTopologicalSorter(len(c.Pending))
	for _, required := range requiredOrders {
		for n := 1; n < len(required); n++ {
			sorter.require(required[n-1], required[n])
		}
	}
	previousOfClient := map[string]int{}
	for _, position := range c.ClientOrder() {
		client := c.Pending[position].Client
		if previous, ok := previousOfClient[client]; ok {
			sorter.require(previous, position)
		}
		previousOfClient[client] = position
	}
	for _, position := range c.LogOrder() {
		if !sorter.add(position) {
			return nil
		}
	}
	return sorter.order
}

// A topologicalSorter builds an order in which each write comes after the writes that it is required to follow.
type topologicalSorter struct {
	order []int
	// mustFollow, visited and added are indexed by a write's position.
	mustFollow     [][]int
	visited, added []bool
}

func newTopologicalSorter(writeCount int) *topologicalSorter {
	return &topologicalSorter{
		order:      make([]int, 0, writeCount),
		mustFollow: make([][]int, writeCount),
		visited:    make([]bool, writeCount),
		added:      make([]bool, writeCount),
	}
}

func (s *topologicalSorter) require(earlier, later int) {
	s.mustFollow[later] = append(s.mustFollow[later], earlier)
}

// add puts a write at the end of the order, after first adding the writes that it must follow.
// It returns false if the requirements form a cycle.
func (s *topologicalSorter) add(position int) bool {
	if s.visited[position] {
		return s.added[position]
	}
	s.visited[position] = true
	for _, earlier := range s.mustFollow[position] {
		if !s.add(earlier) {
			return false
		}
	}
	s.order = append(s.order, position)
	s.added[position] = true
	return true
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
