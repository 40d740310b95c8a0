package inspect

import (
	"fmt"

	"recached/internal/words"
	"recached/replay"
)

var compactsEveryLoad = &entry{
	Definition: Definition{
		ID:       "compacts-every-load",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The log is compacted at every reload",
		Explanation: `At a reload, the SDK compacts the log if it has over 1,000 rows. A snapshot needs a row
for each key, and a second for a key that is not a string and has an expiry time. This cache has so
many keys that the snapshot itself is over 1,000 rows. So every reload rewrites the whole log, and
gains nothing.

The app's user sees a slow start every time. Tabs that start together also compact together, which can
double a list or undo an edit (see doubled-list and snapshot-over-write).

From SDK 0.5 on, each answer to a live query adds two log rows for every key. About 334 watched keys
are then enough for a compaction at every reload. The check does not report that case.`,
		Example: `A shop's app has a live query for product:*, which matches 4,200 keys. Every reload reads
them all, deletes the log, and writes 4,200 rows again.`,
		Repair: `There is no repair, because the app keeps too many keys. Narrow its live queries, or turn off
persistSyncedState so that the server's values are not saved.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		if len(c.Log) <= replay.CompactAbove {
			return
		}
		keys, _, snapshotRows := c.Size()
		if snapshotRows <= replay.CompactAbove {
			return
		}
		c.report(Finding{
			Certain: true,
			Rows:    firstAndLastLogRows(c),
			Message: fmt.Sprintf("Every reload will compact the log again, because even a snapshot of its %s has %s.",
				words.Count(keys, "key"), words.Count(snapshotRows, "row")),
			Symptom: "Every start is slow. Tabs that start together can double a list or undo an edit.",
			Advice:  "Narrow the app's live queries, or turn off persistSyncedState.",
		})
	},
}

var walOverThreshold = &entry{
	Definition: Definition{
		ID:       "wal-over-threshold",
		Severity: Info,
		Remedy:   NoRemedy,
		Title:    "The log is due for a compaction",
		Explanation: `The log has over 1,000 rows, and a snapshot would be at most 1,000 rows or half its size.
That is normal for an app that has been open for a while. The SDK compacts the log at the next reload,
and the app's user notices nothing.

It matters on SDK 0.5.0 if the site's storage quota is full. The compaction then fails, and with it
createCache, at every start. The rows do not show whether that is happening, so the finding is never
certain.`,
		Example: `An editor saves draft:17 at every keystroke. After an afternoon the log has 18,000 rows for
12 keys, and a snapshot would have 12 rows.`,
		Repair: `Usually nothing needs doing. If the app cannot start, compact the log with this tool, or
upgrade the SDK. A compaction keeps every key and pending write, and erases their history. So repair
any other findings first.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		if len(c.Log) <= replay.CompactAbove {
			return
		}
		_, _, snapshotRows := c.Size()
		if snapshotRows > max(replay.CompactAbove, len(c.Log)/2) {
			return
		}
		c.report(Finding{
			Rows: firstAndLastLogRows(c),
			Message: fmt.Sprintf("The log has %s, and a compaction would leave %s.",
				words.Count(len(c.Log), "row"), words.Number(snapshotRows)),
			Symptom: "Usually nothing. On SDK 0.5.0, if the storage quota is full, the app fails at every start.",
			Advice:  "Compacting replaces the log with a snapshot, without waiting for the app to do it.",
			Next:    []Action{ActionCompact},
		})
	},
}

func firstAndLastLogRows(c *checker) []Evidence {
	return []Evidence{c.logRow(0), c.logRow(len(c.Log) - 1)}
}
