package cmd

import (
	"slices"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

// warnOfErasedWrites adds a loss to a plan that can erase the buffers of wide rows, in which lost writes lie.
// rewritesStore is true for a closed profile, where a change may write every row again.
func warnOfErasedWrites(r *report.Change, c *change, rewritesStore bool) {
	erasesBuffers := deletesWideRow(r.Before, r.Edit) || rewritesStore && hasWideRows(r.Before)
	if !r.Needed || !erasesBuffers || !replay.IsCache(r.Before) {
		return
	}
	const erases = "This change can erase the copy of the SDK's memory that is stored with the rows. "
	whereKept := "The backup keeps them, and `recached recover` and `recached send --lost` read a backup."
	switch {
	case c.outputIsNew:
		whereKept = "The source stays as it is, and keeps them."
	case c.noBackup && !c.script:
		whereKept = "With --no-backup, nothing keeps them, so run `recached recover` first."
	}
	count := countWritesInBuffers(r.Before)
	switch {
	case count > 0:
		r.Lose("%sThat memory holds the frames of %s no longer in the outbox, and may be their only copy. %s",
			erases, words.Counted(count, "write", "that is", "that are"), whereKept)
	case r.Before.Leftovers == nil && c.script:
		r.Lose("%sThat memory can hold lost writes, and this dump does not show how many. %s", erases, whereKept)
	}
}

func isWide(row idbdump.Row) bool { return row.Value.Buffer > 0 }

func hasWideRows(db *idbdump.Database) bool {
	return slices.ContainsFunc(db.Stores, func(store idbdump.Store) bool {
		return slices.ContainsFunc(store.Rows, isWide)
	})
}

func deletesWideRow(db *idbdump.Database, edit idbdump.Edit) bool {
	for _, store := range edit.Stores {
		if store.Drop && slices.ContainsFunc(store.Expect, isWide) {
			return true
		}
		for _, key := range store.Delete {
			if value, _ := db.Get(store.Name, key); value.Buffer > 0 {
				return true
			}
		}
	}
	return false
}

func countWritesInBuffers(db *idbdump.Database) (count int) {
	for _, write := range db.Leftovers {
		if write.InBuffer {
			count++
		}
	}
	return count
}

// rememberDiscarded keeps send --lost from taking the writes that a change has discarded for lost ones.
func (a *app) rememberDiscarded(c *plannedChange) {
	if c.noBackup || c.outputIsNew {
		return // the user wants nothing to be kept, or has not been asked to give up any write
	}
	if err := c.target.cache.RememberDiscarded(c.report.Discarded); err != nil {
		a.warn("the discarded writes could not be noted (%v), so `recached send --lost` may take them for lost ones", err)
	}
}
