package replay

import "slices"

// The SDK logs a change that the server sent in the same way as one that the app made. So the log row that the matcher
// has paired with a pending write may really be the server's, even though it has the same command. The functions in
// this file find such doubtful matches, and set [Write.TwinUnsure] on them.

// markDeleteMatchesUnsure looks at the pending DELs of one sequence (see [sequenceID]). If the log has more DELs of
// their key than are pending, it marks their matches as unsure, since any of those rows could be the server's.
func (m *matcher) markDeleteMatchesUnsure(writes []int) {
	log := m.cache.Log
	var deletes []*Write
	var group *commandGroup
	matchedServerLikeRow := false
	for _, position := range writes {
		write := &m.cache.Pending[position]
		if write.Name == "DEL" && write.Twin >= 0 {
			deletes = append(deletes, write)
			group = m.groupOfWrite[position]
			matchedServerLikeRow = matchedServerLikeRow || log[write.Twin].Rebuild
		}
	}
	if len(deletes) == 0 {
		return
	}
	possibleRows := 0
	for _, candidate := range group.candidatesFor(deletes[0].Client) {
		if matchedServerLikeRow || !log[candidate.row].Rebuild {
			possibleRows++
		}
		if possibleRows > len(deletes) {
			break
		}
	}
	if possibleRows > len(deletes) {
		for _, write := range deletes {
			write.TwinUnsure = true
		}
	}
}

// markUnsureIfOwnRowMayBeGone handles a write whose own log row may have been removed by a compaction, so that it
// was matched with a row from the server. The match is unsure if all of these hold:
//   - The row could be the server's, because it is a DEL or part of a [Record.Rebuild].
//   - The first rows of the write's tab are gone.
//   - No earlier write of that tab has a row that is clearly the app's.
func (m *matcher) markUnsureIfOwnRowMayBeGone() {
	c := m.cache
	hasEarlierRowFromApp := map[string]bool{}
	var firstRowSurvives map[string]bool // by tab id; built only when needed, as it takes a pass over the log
	for _, position := range c.wireOrder {
		write := &c.Pending[position]
		if write.Client == "" || write.Twin < 0 || hasEarlierRowFromApp[write.Client] {
			continue
		}
		row := &c.Log[write.Twin]
		if row.Session != write.Client {
			continue
		}
		if write.Name != "DEL" && !row.Rebuild {
			hasEarlierRowFromApp[write.Client] = true
			continue
		}
		if firstRowSurvives == nil {
			firstRowSurvives = firstRowSurvivesByTab(c.Log)
		}
		if !firstRowSurvives[write.Client] {
			write.TwinUnsure = true
		}
	}
}

// firstRowSurvivesByTab maps each tab id to whether the log still has the first row that the tab wrote. If it does, no
// compaction has removed any of that tab's rows.
func firstRowSurvivesByTab(log []Record) map[string]bool {
	firstRowSurvives := map[string]bool{}
	for i := range log {
		if _, seen := firstRowSurvives[log[i].Session]; !seen {
			sequenceNumber, _ := log[i].Seq()
			firstRowSurvives[log[i].Session] = sequenceNumber == 0
		}
	}
	return firstRowSurvives
}

// recheckMatchesByWriteOrder uses the fact that a client's log rows are in the order of its writes.
//   - If a later write has an earlier log row, this write's row may be another that has the same command.
//     The match becomes unsure.
//   - If a later write has no log row, a compaction removed it, and so removed this write's row too.
//     A match that was already unsure is dropped.
func (m *matcher) recheckMatchesByWriteOrder() {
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
			m.noteEarlierTwin(position, laterRow)
		default:
			earliestLaterRow[write.Client] = write.Twin
		}
	}
}

// noteEarlierTwin adds a write to [Cache.earlierTwins], if a row with its command comes before laterRow.
func (m *matcher) noteEarlierTwin(position, laterRow int) {
	write := &m.cache.Pending[position]
	earlier := candidatesBefore(m.groupOfWrite[position].candidatesFor(write.Client), laterRow)
	if len(earlier) > 0 {
		m.cache.earlierTwins[write.Frame] = earlier[len(earlier)-1].row
	}
}
