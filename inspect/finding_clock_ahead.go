package inspect

import (
	"fmt"
	"slices"
	"time"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

var clockAhead = &entry{
	Definition: Definition{
		ID:       "clock-ahead",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "Log rows are dated in the future",
		Explanation: `From SDK 0.5 on, the log is sorted by the device's time. Some rows are dated more than
5 seconds after the time being checked, so the device's clock was probably fast and has been set back.

On SDK 0.5.0, a new edit then sorts before those rows. A reload replays them last, and the app's user
sees the older value come back. SDK 0.5.1 dates new rows after the newest one that it has read, so
there only tabs that are open together are affected.

The dates are certain, but the harm is not. The finding also appears if the time being checked is
too early, as when this computer's clock is slow.`,
		Example: `A laptop's clock is an hour fast when its user picks a theme. The clock is corrected, and
the user picks another. The log sorts the second choice first:

    09:05   SET prefs:theme light    (made second)
    10:00   SET prefs:theme dark     (made first)

Every reload shows the dark theme.`,
		Repair: `The repair gives those rows times just before the time being checked, in the same order. No
key changes, and later edits sort after them. It does not bring back an edit that has already lost,
so make that one again.

It discards the rows' original times, and is right only if the time being checked is. So it runs only
when you name it.`,
	},
	platforms: browserOnly,
	check:     checkFutureRows,
	repair:    backdateFutureRows,
}

// clockTolerance allows for rows that the app writes while the cache is being read.
const clockTolerance = 5 * time.Second

func checkFutureRows(c *checker) {
	limit := float64(c.At.Add(clockTolerance).UnixMilli())
	newest := len(c.Log) - 1
	for newest >= 0 && c.Log[newest].Time == 0 {
		newest--
	}
	if newest < 0 || c.Log[newest].Time <= limit {
		return
	}
	rows := c.logRowsWhere(func(row *replay.Record) bool { return row.Time > limit })
	newestTime, _ := c.Log[newest].When()
	c.report(Finding{
		Certain: true,
		Rows:    rows,
		Message: fmt.Sprintf("%s dated up to %s after the time being checked.",
			words.Counted(len(rows), "log row", "is", "are"), words.Span(newestTime.Sub(c.At))),
		Symptom: "After a reload, these rows can overwrite a newer edit.",
		Advice: "The repair gives the rows earlier times, in the same order. " +
			"First make sure that the time being checked is right.",
		Next: []Action{ActionSetClock},
	})
}

// backdateFutureRows moves the future rows' times to just before the time being checked, a millisecond apart. Rows that
// had the same time still do. If the last row that is not moved leaves too little room, the new times are less than a
// millisecond apart.
func backdateFutureRows(r *repairer, f Finding) {
	first := r.position(f.Rows[0])
	startsNewTime := func(i int) bool { return i == first || r.Log[i].Time != r.Log[i-1].Time }
	distinctTimes := 0.0
	for i := first; i < len(r.Log); i++ {
		if startsNewTime(i) {
			distinctTimes++
		}
	}
	end := float64(r.At.UnixMilli())
	millis := end - distinctTimes
	spacing := 1.0
	if first > 0 && r.Log[first-1].Time > millis {
		millis = r.Log[first-1].Time
		spacing = max(end-millis, 1) / distinctTimes
	}
	rows := slices.Clone(r.DB.Rows(replay.WAL))
	for _, row := range f.Rows {
		i := r.position(row)
		if startsNewTime(i) {
			millis += spacing
		}
		parts := row.Key.AppendElements(nil)
		rows[i].Key = idbdump.ArrayKey(idbdump.NumberKey(millis), parts[1], parts[2])
	}
	r.setRows(replay.WAL, rows)
	r.step("Change the times of %s to just before %s, keeping the order.",
		words.Count(len(f.Rows), "log row"), words.Moment(r.At))
	r.lose("The original times of those rows will be gone.")
}
