package replay

import "slices"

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
	for _, position := range c.logOrder() {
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
	// Most writes follow two others: the last one of their client, and the last one to their key.
	const usualCount = 2
	mustFollow := make([][]int, 0, writeCount)
	for room := range slices.Chunk(make([]int, usualCount*writeCount), usualCount) {
		mustFollow = append(mustFollow, room[:0])
	}
	return &topologicalSorter{
		order:      make([]int, 0, writeCount),
		mustFollow: mustFollow,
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
