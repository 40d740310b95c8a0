package replay

import (
	"cmp"
	"maps"
	"slices"

	"recached/replay/internal/engine"
)

// WireOrder returns the positions in Pending, with each client's writes in ascending wire id.
// A client keeps the places that it has in the queue, and bare frames do not move.
func (c *Cache) WireOrder() []int { return slices.Clone(c.wireOrder) }

// sortByWireID also finds the writes that share an envelope, since they end up side by side.
func (c *Cache) sortByWireID() {
	c.wireOrder = make([]int, len(c.Pending))
	places := map[string][]int{}
	for i := range c.Pending {
		if c.wireOrder[i] = i; c.Pending[i].Client != "" {
			places[c.Pending[i].Client] = append(places[c.Pending[i].Client], i)
		}
	}
	for _, own := range places {
		sortWithin(c.wireOrder, own, func(i int) int64 { return c.Pending[i].WireID })
		for start, end := 0, 1; start < len(own); start, end = end, end+1 {
			for end < len(own) && c.Pending[c.wireOrder[own[end]]].WireID == c.Pending[c.wireOrder[own[start]]].WireID {
				end++
			}
			if end-start > 1 {
				c.markShared(own[start:end])
			}
		}
	}
}

func (c *Cache) markShared(places []int) {
	first, taken := map[string]int{}, false
	for _, place := range places {
		w := &c.Pending[c.wireOrder[place]]
		if earlier, seen := first[w.Frame]; seen {
			w.CopyOf = earlier
		} else if first[w.Frame] = c.wireOrder[place]; !w.Refused() { // a refusal leaves the id unused
			w.Clashes, taken = taken, true
		}
	}
}

// sortWithin sorts the elements of order at some places among themselves.
func sortWithin(order, places []int, rank func(int) int64) {
	byRank := func(a, b int) int { return cmp.Compare(rank(a), rank(b)) }
	if slices.IsSortedFunc(places, byRank) {
		return
	}
	for n, i := range slices.SortedStableFunc(slices.Values(places), byRank) {
		order[places[n]] = i
	}
}

// ClientOrder is [Cache.WireOrder] with the bare writes of schema 2 in the order of their log
// rows. They move only if all have one, since a write without could belong anywhere.
func (c *Cache) ClientOrder() []int {
	order := c.WireOrder()
	var bare []int
	for i := range c.Pending {
		if w := &c.Pending[i]; w.Client == "" && len(w.Keys) > 0 {
			if bare = append(bare, i); w.Twin < 0 {
				return order
			}
		}
	}
	sortWithin(order, bare, func(i int) int64 { return int64(c.Pending[i].Twin) })
	return order
}

// LogOrder is [Cache.ClientOrder] with the clients interleaved as their log rows are. A write
// without a row stays behind its client's previous write, or else comes first: compaction takes the oldest rows.
func (c *Cache) LogOrder() []int {
	order := c.ClientOrder()
	ranks, reached, previous := make([]int, len(order)), map[string]int{}, 0
	for _, i := range order {
		w := &c.Pending[i]
		queue, rank := "client "+w.Client, w.Twin+1
		if w.pubSub() {
			queue, rank = "messages", previous
		}
		reached[queue] = max(reached[queue], rank)
		ranks[i], previous = reached[queue], reached[queue]
	}
	slices.SortStableFunc(order, func(a, b int) int { return ranks[a] - ranks[b] })
	return order
}

// Arrange returns the order nearest to [Cache.LogOrder] in which each client's writes ascend and
// each of chains keeps its own order. It is nil if they contradict each other.
func (c *Cache) Arrange(chains [][]int) []int {
	byClient := map[string][]int{}
	for _, i := range c.ClientOrder() {
		byClient[c.Pending[i].Client] = append(byClient[c.Pending[i].Client], i)
	}
	after := make([][]int, len(c.Pending)) // the writes that each must follow
	for _, chain := range slices.AppendSeq(slices.Clone(chains), maps.Values(byClient)) {
		for n := 1; n < len(chain); n++ {
			after[chain[n]] = append(after[chain[n]], chain[n-1])
		}
	}
	order, entered, placed := make([]int, 0, len(c.Pending)), make([]bool, len(c.Pending)), make([]bool, len(c.Pending))
	var place func(i int) bool
	place = func(i int) bool {
		if entered[i] {
			return placed[i]
		}
		if entered[i] = true; slices.ContainsFunc(after[i], func(earlier int) bool { return !place(earlier) }) {
			return false
		}
		order, placed[i] = append(order, i), true
		return true
	}
	if slices.ContainsFunc(c.LogOrder(), func(i int) bool { return !place(i) }) {
		return nil
	}
	return order
}

// Result returns what a key would hold if some pending writes ran, in that order, on its local value.
func (c *Cache) Result(key string, writes []int) *Value {
	server := engine.New(c.At.UnixMilli(), true)
	if local := c.Lookup(key); local != nil {
		local.load(server, key)
	}
	for _, i := range writes {
		if w := &c.Pending[i]; w.Problem == nil && len(w.Keys) > 0 {
			_ = server.Run(&w.parsed, server.Slot(w.Keys[0])) // a refusal leaves the value as it is
		}
	}
	return lookup(server, key)
}
