package replay

import "slices"

// The SDK logs a change that the server sent in the same way as one that the app made. So a log row with the
// right command may still not be a pending write's own. The checks in this file set [Write.TwinUnsure] for those.

// markUnsureDeletes marks the DELs of a sequence as unsure if the log has more DELs of their key than are pending.
// Any of those rows could be a deletion that the server sent.
func (m *matcher) markUnsureDeletes(writes []int) {
	log := m.cache.Log
	var deletes []*Write
	var group *commandGroup
	usesRebuild := false
	for _, position := range writes {
		write := &m.cache.Pending[position]
		if write.Name == "DEL" && write.Twin >= 0 {
			deletes = append(deletes, write)
			group = m.groupOfWrite[position]
			usesRebuild = usesRebuild || log[write.Twin].Rebuild
		}
	}
	if len(deletes) == 0 {
		return
	}
	possibleRows := 0
	for _, candidate := range group.candidatesFor(deletes[0].Client) {
		if usesRebuild || !log[candidate.row].Rebuild {
			possibleRows++
		}
	}
	if possibleRows > len(deletes) {
		for _, write := range deletes {
			write.TwinUnsure = true
		}
	}
}

// markUnsureAfterCompaction handles a write whose own log row may have been removed by a compaction, so that it
// was matched with a row from the server. The match is unsure if all of these hold:
//   - The row could be the server's, because it is a DEL or part of a [Record.Rebuild].
//   - The first rows of the write's tab are gone.
//   - No earlier write of that tab has a row that is clearly the app's.
func (m *matcher) markUnsureAfterCompaction() {
	c := m.cache
	hasEarlierLocalRow := map[string]bool{}
	var hasFirstRow map[string]bool // this takes a pass over the log, so it is made only if it is needed
	for _, position := range c.wireOrder {
		write := &c.Pending[position]
		if write.Client == "" || write.Twin < 0 || hasEarlierLocalRow[write.Client] {
			continue
		}
		row := &c.Log[write.Twin]
		if row.Session != write.Client {
			continue
		}
		if write.Name != "DEL" && !row.Rebuild {
			hasEarlierLocalRow[write.Client] = true
			continue
		}
		if hasFirstRow == nil {
			hasFirstRow = tabsWithFirstRow(c.Log)
		}
		if !hasFirstRow[write.Client] {
			write.TwinUnsure = true
		}
	}
}

// tabsWithFirstRow reports, for each tab id, whether the log still has the first row that the tab wrote.
func tabsWithFirstRow(log []Record) map[string]bool {
	hasFirstRow := map[string]bool{}
	for i := range log {
		if _, seen := hasFirstRow[log[i].Session]; !seen {
			sequenceNumber, _ := log[i].Seq()
			hasFirstRow[log[i].Session] = sequenceNumber == 0
		}
	}
	return hasFirstRow
}

// checkAgainstLaterWrites compares each match with those of the same client's later writes.
//   - If a later write has an earlier log row, then this row may only repeat the command. The match becomes unsure.
//   - If a later write has no log row, a compaction removed it, and so removed this write's row too.
//     A match that was already unsure is dropped.
func (m *matcher) checkAgainstLaterWrites() {
	c := m.cache
	earliestLaterRow := map[string]int{}
	laterRowIsGone := map[string]bool{}
	for _, position := range slices.Backward(c.wireOrder) {
		write := &c.Pending[position]
		if write.Client == "" || write.CopyOf >= 0 || write.Problem != nil {
			continue
		}
		if write.Twin < 0 {
			laterRowIsGone[write.Client] = true
			continue
		}
		if c.Log[write.Twin].Session != write.Client {
			continue
		}
		laterRow, hasLaterRow := earliestLaterRow[write.Client]
		switch {
		case write.TwinUnsure && laterRowIsGone[write.Client]:
			write.Twin = -1
			write.TwinUnsure = false
		case hasLaterRow && write.Twin > laterRow:
			write.TwinUnsure = true
		default:
			earliestLaterRow[write.Client] = write.Twin
		}
	}
}
