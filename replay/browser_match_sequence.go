package replay

import "slices"

// A sequenceID identifies a sequence, which is a list of pending writes that are matched with log rows together,
// because their rows must be in the same order as the writes. One client's writes to one key form a sequence. Writes
// that have no wire id have no known order, so they share a sequence only if their commands are equal.
type sequenceID struct {
	client, key string
	// group is set in place of client and key for writes that have no wire id.
	group *commandGroup
}

func (m *matcher) sequenceOf(position int) sequenceID {
	write := &m.cache.Pending[position]
	if write.Client == "" {
		return sequenceID{group: m.groupOfWrite[position]}
	}
	return sequenceID{client: write.Client, key: write.Keys[0]}
}

// ambiguousSequences returns the sequences in which some write's group is ambiguous.
// Each lists the positions of its writes that have candidates, in order of wire id.
func (m *matcher) ambiguousSequences() map[sequenceID][]int {
	sequences := map[sequenceID][]int{}
	for i, group := range m.groupOfWrite {
		if group != nil && group.isAmbiguous() {
			sequences[m.sequenceOf(i)] = nil
		}
	}
	if len(sequences) == 0 {
		return nil
	}
	for _, i := range m.cache.wireOrder {
		if group := m.groupOfWrite[i]; group == nil || len(group.candidates) == 0 {
			continue
		}
		id := m.sequenceOf(i)
		if writes, ok := sequences[id]; ok {
			sequences[id] = append(writes, i)
		}
	}
	return sequences
}

// matchSequence finds the log rows of the writes in one sequence. It prefers rows that the app clearly wrote. It also
// takes rows that look like the server's ([Record.Rebuild]) if more writes get a row that way.
func (m *matcher) matchSequence(writes []int) {
	localRows, localCount := m.pickLatestRows(writes, false)
	anyRows, anyCount := m.pickLatestRows(writes, true)
	for n, position := range writes {
		write := &m.cache.Pending[position]
		if localCount >= anyCount {
			write.Twin = localRows[n]
			write.TwinUnsure = localRows[n] != anyRows[n]
			continue
		}
		write.Twin = anyRows[n]
		write.TwinUnsure = write.Twin >= 0 && m.cache.Log[write.Twin].Rebuild &&
			len(m.groupOfWrite[position].candidatesFor(write.Client)) > 1
	}
}

// pickLatestRows gives each write of a sequence the latest candidate that keeps the rows in the writes' order.
// The latest are right because the server answers the oldest writes first, so those still pending are the newest.
// It returns a position in the log for each write, or -1, and how many writes got one.
func (m *matcher) pickLatestRows(writes []int, allowRebuilds bool) (rows []int, matched int) {
	rows = make([]int, len(writes))
	nextWritesRow := len(m.cache.Log)
	for n, position := range slices.Backward(writes) {
		candidates := m.groupOfWrite[position].candidatesFor(m.cache.Pending[position].Client)
		end := len(candidatesBefore(candidates, nextWritesRow))
		if !allowRebuilds && end > 0 {
			end -= candidates[end-1].rebuilds
		}
		if end == 0 {
			rows[n] = -1
			continue
		}
		rows[n] = candidates[end-1].row
		nextWritesRow = rows[n]
		matched++
	}
	return rows, matched
}

// candidatesBefore returns those of one tab's candidates that come before a position in the log.
func candidatesBefore(candidates []candidate, row int) []candidate {
	end, _ := slices.BinarySearchFunc(candidates, row, func(c candidate, row int) int { return c.row - row })
	return candidates[:end]
}
