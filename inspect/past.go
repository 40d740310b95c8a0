package inspect

import (
	"fmt"
	"time"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// ErrNoTimes means that the log does not say when its rows were written. It also matches [idbdump.ErrUsage].
var ErrNoTimes = fault.Errorf(idbdump.ErrUsage, "no log row says when it was written. "+
	"SDKs before 0.5 store no times, and rows that this tool has compacted or migrated have none")

// A Past is a cache as it was at an earlier time, as far as its log can show that.
//
// Its outbox has only the writes that are still pending. One that the server has answered since has left no trace.
type Past struct {
	// DB holds the rows that were written by then, and those whose time is not known. Its CapturedAt is Time.
	DB   *idbdump.Database `json:"-"`
	Time time.Time         `json:"time"`
	// LogFrom and LogTo are the times between which the log has the cache's history.
	LogFrom time.Time `json:"log_from"`
	LogTo   time.Time `json:"log_to"`
	// LaterRows and LaterWrites count the log rows and the pending writes that are left out.
	LaterRows   int `json:"later_rows"`
	LaterWrites int `json:"later_pending"`
	// UndatedWrites counts the pending writes whose time is not certain. They are kept, though they may be later.
	UndatedWrites int `json:"undated_pending"`
	// Unknown says why the keys may have been different. It is empty if the log reaches back to Time.
	Unknown []string `json:"-"`
}

// Until leaves out of a cache what was written after a time. It fails with [ErrNoTimes] if no log row has a time.
func Until(c *replay.Cache, until time.Time) (*Past, error) {
	summary := Summarize(c)
	if summary.FirstWrite == nil {
		return nil, ErrNoTimes
	}
	past := &Past{Time: until, LogFrom: *summary.FirstWrite, LogTo: *summary.LastWrite}
	// A few rows of other tabs can lie before a snapshot, but the rest of that time's history has been erased.
	if snapshot := findSnapshot(&checker{Cache: c}); snapshot.signOfCompaction {
		past.LogFrom = *timeOf(&c.Log[snapshot.start])
	}

	var later []Evidence
	undatedRows := 0
	for i := range c.Log {
		if isLater(&c.Log[i], until) {
			later = append(later, Evidence{Store: replay.WAL, Key: c.Log[i].Key})
		} else if c.Log[i].Time <= 0 {
			undatedRows++
		}
	}
	past.LaterRows = len(later)
	past.DB = withoutRows(c.DB, replay.WAL, later)

	later = nil
	for i := range c.Pending {
		switch write := &c.Pending[i]; {
		case write.Twin < 0 || write.TwinUnsure || c.Log[write.Twin].Time <= 0:
			past.UndatedWrites++
		case isLater(&c.Log[write.Twin], until):
			later = append(later, Evidence{Store: replay.Outbox, Key: write.Key})
		}
	}
	past.LaterWrites = len(later)
	if later != nil {
		past.DB = withoutRows(past.DB, replay.Outbox, later)
	}

	past.DB.CapturedAt = until
	// These describe the cache as it is now.
	past.DB.Leftovers = nil
	past.DB.Undoes = ""
	if until.Before(past.LogFrom) {
		past.Unknown = []string{past.whyUnknown(undatedRows)}
	}
	return past, nil
}

func isLater(row *replay.Record, than time.Time) bool { return row.Time > float64(than.UnixMilli()) }

// RowsAfter counts the log rows that [Until] would leave out, and says when the last of them was written.
func RowsAfter(c *replay.Cache, until time.Time) (count int, last time.Time) {
	for i := range c.Log {
		if when, isDated := c.Log[i].When(); isDated && isLater(&c.Log[i], until) {
			count++
			last = when
		}
	}
	return count, last
}

func (p *Past) whyUnknown(undatedRows int) string {
	reach := fmt.Sprintf("the log reaches back only to %s, and a compaction may have erased what the cache held at %s",
		words.Moment(p.LogFrom), words.Moment(p.Time))
	if undatedRows == 0 {
		return reach
	}
	return fmt.Sprintf("%s. %s no time, and may be later", reach, words.Counted(undatedRows, "log row", "has", "have"))
}
