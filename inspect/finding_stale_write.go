package inspect

import (
	"time"

	"recached/internal/words"
	"recached/replay"
)

var staleWrite = &entry{
	Definition: Definition{
		ID:       "stale-write",
		Severity: Info,
		Remedy:   ByName,
		Title:    "Pending writes are old",
		Explanation: `A pending write is over 7 days old, or it sets a key whose expiry time has since passed.
The server runs a write whenever it arrives, and does not know when it was made. So an old edit
overwrites whatever anyone has stored since. A time to live starts afresh on the server, so a key
that has expired on the device comes back to life.

Only the age is certain. The write may still be wanted, which is why this is info.

The age comes from the write's log row. The check cannot see it after a compaction, in the rows of
an SDK before 0.5, or in a mobile cache.`,
		Example: `On 3 March a user changes a price on a laptop that is offline, and shuts the lid:

    SET price:1042 19.90

A colleague sets the price to 24.90 on 10 March. When the laptop reconnects on 14 March, the price
goes back to 19.90.`,
		Repair: `The repair removes all of these writes, which stay in the backup. Their edits never reach
the server, so it runs only when you name it. You can also remove single pending writes, and keep the
rest.`,
		RepairDiscards: true,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		rows := c.outboxRowsWhere(func(w *replay.Write) bool { return isStale(c.Cache, w) })
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: words.Counted(len(rows), "pending write", "is", "are") +
				" either over 7 days old, or for a key that has since expired.",
			Symptom: "On the server, an old edit may overwrite newer data, or bring back a key that should have expired.",
			Advice:  "The repair removes all of these writes, which stay in the backup.",
			Next:    []Action{ActionDropWrite},
		})
	},
	repair: removeStaleWrites,
}

// staleAfter is the age from which a pending write is reported.
const staleAfter = 7 * 24 * time.Hour

func isStale(c *replay.Cache, w *replay.Write) bool {
	if w.Twin < 0 || w.TwinUnsure {
		return false
	}
	logRow := &c.Log[w.Twin]
	madeAt, isDated := logRow.When()
	return isDated && c.At.Sub(madeAt) > staleAfter || c.IsExpired(logRow.Deadline)
}

func removeStaleWrites(r *repairer, f Finding) {
	now := r.atRealTime()
	notYetStale := len(f.Rows)
	for i := range now.Pending {
		if isStale(now, &now.Pending[i]) {
			notYetStale--
		}
	}
	if notYetStale > 0 {
		r.caution("%s stale only at the time being checked, %s, and not yet at the real time.",
			words.Counted(notYetStale, "pending write", "is", "are"), words.Moment(r.At))
	}
	r.step("Remove %s.", words.Count(r.dropWrites(f.Rows), "stale pending write"))
}
