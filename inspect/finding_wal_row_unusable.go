package inspect

import (
	"errors"
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var walRowUnusable = &entry{
	Definition: Definition{
		ID:       "wal-row-unusable",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "A reload ignores some log rows",
		Explanation: `A reload replays the log, and silently goes past any row that it cannot run. The row may
be damaged, have an invalid key or argument, or be too large or too deeply nested. Or it may not suit
the key's value, like an INCRBY on text. Whatever the row was meant to write is missing, so the app's
user sees an old value or none.

The finding is not certain for a row with a command or option that no known SDK writes. This tool does
not model those. The real SDK may run them, and then shows something other than this tool does.`,
		Example: `One part of an app stores a count with its unit, and another adds to it:

    SET cart:count "3 items"
    INCRBY cart:count 1

The second row fails at every reload, since the value is not a number.`,
		Repair: `The repair removes the rows, which changes no key. It does not bring back what they were
meant to write, and it runs only when you name it. The rows stay in the backup. The app's next
compaction erases them too, so export the cache if you want to study them.

Two kinds of row are left in place, because removing them would change a key. One is a JSET that
failed after creating part of its path. The other fails only at the time being checked, and works at
the real time.

There is no repair for rows that this tool does not model. Look at them in the log.`,
		RepairDiscards: true,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		if c.Counts.Refused+c.Counts.Skipped > 0 {
			checkFailingRows(c)
			checkUnmodelledRows(c)
		}
	},
	repair: removeFailingRows,
}

func isUnmodelled(row *replay.Record) bool { return errors.Is(row.Problem, replay.ErrUnmodelled) }

func checkFailingRows(c *checker) {
	fails := func(row *replay.Record) bool {
		return row.Problem != nil && row.Outcome != replay.Unread && !isUnmodelled(row)
	}
	rows := c.logRowsWhere(fails)
	if len(rows) == 0 {
		return
	}
	first := slices.IndexFunc(c.Log, func(row replay.Record) bool { return fails(&row) })
	c.report(Finding{
		Certain: true,
		Rows:    rows,
		Message: "A reload ignores " + words.Count(len(rows), "log row") + ". " +
			firstReasonSentence(len(rows), c.Log[first].Problem),
		Symptom: "After a reload, a key has an old value or is missing.",
		Advice: "The repair removes the rows, which changes no key, and keeps them in the backup. " +
			"A compaction would erase them too.",
	})
}

func checkUnmodelledRows(c *checker) {
	rows := c.logRowsWhere(isUnmodelled)
	c.report(Finding{
		Remedy: NoRemedy,
		Rows:   rows,
		Message: words.Counted(len(rows), "log row", "holds", "hold") +
			" something that no known SDK writes, and that this tool cannot simulate.",
		Symptom: "A real reload may show other values than this tool does.",
		Advice:  "Look at the rows in the log. The real SDK may know how to run them.",
		Next:    []Action{ActionShowLog},
	})
}

// removeFailingRows removes the log rows that a reload ignores. It keeps two kinds, whose removal would change a key: a
// row that fails at the time being checked but works at the real time, and a JSET that fails only after it has created
// part of its path.
func removeFailingRows(r *repairer, f Finding) {
	now := r.atRealTime()
	withoutAny := replay.Load(withoutRows(r.DB, replay.WAL, f.Rows), r.At)
	needsFailedRows := map[string]bool{}
	unwanted := slices.DeleteFunc(slices.Clone(f.Rows), func(evidence Evidence) bool {
		i := r.position(evidence)
		if now.Log[i].Outcome == replay.Applied {
			return true
		}
		row := &r.Log[i]
		if row.Name != "JSET" || row.Outcome != replay.Refused {
			return false
		}
		if _, isKnown := needsFailedRows[row.Subject]; !isKnown {
			needsFailedRows[row.Subject] = !r.Lookup(row.Subject).Equal(withoutAny.Lookup(row.Subject))
		}
		return needsFailedRows[row.Subject]
	})
	if len(unwanted) > 0 {
		r.step("Remove %s that a reload ignores.", words.Count(r.removeRows(replay.WAL, unwanted), "log row"))
		r.lose("Whatever those rows were meant to write will be gone.")
	}
}
