package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var outboxDuplicate = &entry{
	Definition: Definition{
		ID:       "outbox-duplicate",
		Severity: Warning,
		Remedy:   Automatic,
		Title:    "The same write is queued more than once",
		Explanation: `Several rows of the outbox hold the same write, with the same client id, wire id and
bytes. This happens when an old SDK opens a cache that SDK 0.5 has written. It copies the pending
writes under numeric keys, and leaves the originals.

Usually the app's user notices nothing, because the server runs the first copy and skips the rest.
But the copies fill up the outbox. And a copy that is sent after the server has forgotten the client
runs again, so that a counter goes up twice or an old value comes back.

Equal writes that have no wire id are not reported, since the user may have made both.`,
		Example: `A release with SDK 0.5 is rolled back to 0.3.2 while a write is pending. After the next
reload the outbox holds it twice:

    row 0                wire id 4294967296   INCRBY cart:count 1
    row ["3f9c2a71",0]   wire id 4294967296   INCRBY cart:count 1`,
		Repair: `The repair is automatic. It keeps one row for each write and removes the copies, so no
write is lost.`,
	},
	check: func(c *checker) {
		rows := c.outboxRowsWhere(func(w *replay.Write) bool { return w.CopyOf >= 0 })
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: words.Counted(len(rows), "pending write", "is a copy of one that is", "are copies of ones that are") +
				" already queued.",
			Symptom: "The outbox fills up. If the server has forgotten the client when a copy arrives, the edit runs twice.",
			Advice:  "The repair keeps one row for each write.",
		})
	},
	repair: removeDuplicateWrites,
}

// removeDuplicateWrites keeps one row for each write. It prefers the row that SDK 0.5 wrote (see preferArrayKeys). If
// that would leave a write behind a newer one, so that the server skips it or the older edit wins, it keeps the first
// rows instead.
func removeDuplicateWrites(r *repairer, f Finding) {
	unwanted := preferArrayKeys(r, f.Rows)
	result := replay.Load(withoutRows(r.DB, replay.Outbox, unwanted), r.At)
	stillRuns := framesThatRun(result)
	for frame := range framesThatRun(r.Cache) {
		if !stillRuns[frame] {
			unwanted = f.Rows
			break
		}
	}
	if hasRivalWithoutCopy(r.Pending) {
		unwanted = f.Rows
	}
	removed := r.removeRows(replay.Outbox, unwanted)
	r.step("Remove %s from the outbox. Each write stays queued once.", words.Count(removed, "extra copy"))
}

// hasRivalWithoutCopy reports whether a write with no copy is queued between a write to the same key and its copy. An
// old SDK makes such writes after it has made the copies, so the server must go on running them last.
func hasRivalWithoutCopy(pending []replay.Write) bool {
	lastCopy := map[int]int{}
	for i := range pending {
		if pending[i].CopyOf >= 0 {
			lastCopy[pending[i].CopyOf] = i
		}
	}
	lastCopyByKey := map[string]int{}
	for i := range pending {
		position, hasCopy := lastCopy[i]
		for _, key := range pending[i].Keys {
			switch {
			case hasCopy:
				lastCopyByKey[key] = max(lastCopyByKey[key], position)
			case pending[i].CopyOf < 0 && i < lastCopyByKey[key]:
				return true
			}
		}
	}
	return false
}

// preferArrayKeys chooses which copies of each write to remove, and returns them. If a write has a row with an array
// key, that row stays, because it is the one that a tab on SDK 0.5 deletes once the server has answered.
func preferArrayKeys(r *repairer, laterCopies []Evidence) []Evidence {
	unwanted := slices.Clone(laterCopies)
	firstCopyGoes := map[int]bool{}
	for i, row := range laterCopies {
		w := &r.Pending[r.position(row)]
		first := &r.Pending[w.CopyOf]
		if !w.Numbered() && first.Numbered() && !firstCopyGoes[w.CopyOf] {
			unwanted[i].Key = first.Key
			firstCopyGoes[w.CopyOf] = true
		}
	}
	return unwanted
}

// framesThatRun returns the frames of the pending writes that a server would run.
func framesThatRun(c *replay.Cache) map[string]bool {
	frames := map[string]bool{}
	for i, fate := range c.Reconnect(nil).Fates {
		if fate == replay.Runs {
			frames[c.Pending[i].Frame] = true
		}
	}
	return frames
}
