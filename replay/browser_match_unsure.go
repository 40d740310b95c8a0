package replay

import "slices"

// doubtDeletes marks a chain's DELs if the log has more than they explain: a server's deletion is logged the same way.
func (t *twins) doubtDeletes(c *Cache, writes []int) {
	var deletes []*Write
	var group *twinGroup
	for _, i := range writes {
		if w := &c.Pending[i]; w.Name == "DEL" && w.Twin >= 0 {
			deletes, group = append(deletes, w), t.of[i]
		}
	}
	if deletes == nil {
		return
	}
	anyRebuild, rivals := slices.ContainsFunc(deletes, func(w *Write) bool { return c.Log[w.Twin].Rebuild }), -len(deletes)
	for _, candidate := range group.rowsFor(deletes[0].Client) {
		if anyRebuild || !c.Log[candidate.row].Rebuild {
			rivals++
		}
	}
	for _, w := range deletes {
		w.TwinUnsure = w.TwinUnsure || rivals > 0
	}
}

// doubtAfterCompaction marks the twins that a server could have caused, where the write's own row
// may have been compacted away: the session's first rows are gone, and no earlier write has a row.
func doubtAfterCompaction(c *Cache) {
	anchored := map[string]bool{}
	var whole map[string]bool
	for _, i := range c.wireOrder {
		switch w := &c.Pending[i]; {
		case w.Twin < 0 || anchored[w.Client] || c.Log[w.Twin].Session != w.Client || w.Client == "":
		case w.Name != "DEL" && !c.Log[w.Twin].Rebuild:
			anchored[w.Client] = true
		default:
			if whole == nil {
				whole = wholeSessions(c.Log)
			}
			w.TwinUnsure = w.TwinUnsure || !whole[w.Client]
		}
	}
}

func wholeSessions(log []Record) map[string]bool {
	whole := map[string]bool{}
	for i := range log {
		if _, seen := whole[log[i].Session]; !seen {
			seq, _ := log[i].Seq()
			whole[log[i].Session] = seq == 0
		}
	}
	return whole
}

// doubtDisorder holds each twin against its client's later writes. If one of those has an earlier
// row, this twin is a repeat of the same command. If one was compacted away, so was this write.
func doubtDisorder(c *Cache) {
	lowest, compacted := map[string]int{}, map[string]bool{}
	for _, i := range slices.Backward(c.wireOrder) {
		w := &c.Pending[i]
		switch later, ok := lowest[w.Client]; {
		case w.Client == "" || w.CopyOf >= 0 || w.Problem != nil:
		case w.Twin < 0:
			compacted[w.Client] = true
		case c.Log[w.Twin].Session != w.Client:
		case w.TwinUnsure && compacted[w.Client]:
			w.Twin, w.TwinUnsure = -1, false
		case ok && w.Twin > later:
			w.TwinUnsure = true
		default:
			lowest[w.Client] = w.Twin
		}
	}
}
