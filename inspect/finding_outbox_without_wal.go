package inspect

import (
	"recached/internal/words"
	"recached/replay"
)

var outboxWithoutWAL = &entry{
	Definition: Definition{
		ID:       "outbox-without-wal",
		Severity: Info,
		Remedy:   NoRemedy,
		Title:    "A pending write has no log row, or the log has a gap",
		Explanation: `The SDK saves each write twice: in the log, from which a reload rebuilds the keys, and in
the outbox, from which it is sent. Some pending writes have no log row.

That is normal after a compaction, which replaces the log with a snapshot that includes their effect.
So this finding is only ever info, and never certain. But a log row can also be missing because the
write was made before the app turned on persistence. And before SDK 0.5, tabs can overwrite each
other's rows, or a crash can come between the two saves. A reload then hides an edit that will still
sync.

The log rows of an SDK before 0.5 are numbered in sequence, and a gap in the numbers is reported too.
A row may have been lost or removed there.`,
		Example: `Offline, a user renames a list, which queues SET list:3:name "Groceries". At the next
reload the log has over 1,000 rows, so the SDK compacts it. The write is still pending, its own log
row is gone, and nothing is wrong.`,
		Repair: `There is no repair. Let the app reconnect. Do not add the write again by hand, since an
addition to a counter would then count twice.

For a gap, search the browser's files for deleted rows.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		checkWritesWithoutLogRow(c)
		checkLogNumbering(c)
	},
}

func checkWritesWithoutLogRow(c *checker) {
	rows := c.outboxRowsWhere(func(w *replay.Write) bool { return w.Twin < 0 && len(w.Keys) > 0 && w.Problem == nil })
	c.report(Finding{
		Rows:    rows,
		Message: words.Counted(len(rows), "pending write", "has", "have") + " no log row. That is normal after a compaction.",
		Symptom: "Nothing, if a compaction is the cause. Otherwise the edit is missing after a reload, but will still sync.",
		Advice:  "Let the app reconnect. Do not add the write again, since it could count twice.",
	})
}

func checkLogNumbering(c *checker) {
	var afterGaps []Evidence
	for i := 1; i < len(c.Log); i++ {
		number, isNumbered := c.Log[i].Key.Number()
		if !isNumbered {
			break // numeric keys sort first, so there are no more
		}
		// Negative numbers are those of a snapshot that this tool wrote, and a gap may follow them.
		previous, _ := c.Log[i-1].Key.Number()
		if previous >= 0 && number-previous > 1 {
			afterGaps = append(afterGaps, c.logRow(i))
		}
	}
	c.report(Finding{
		Rows:    afterGaps,
		Message: "The log's numbering has " + words.Count(len(afterGaps), "gap") + ". A row may have been lost or removed.",
		Symptom: "An edit may be missing after a reload, or may show and never be sent.",
		Advice:  "Search the browser's files for deleted rows.",
		Next:    []Action{ActionRecover},
	})
}
