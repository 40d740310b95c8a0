package inspect

import (
	"slices"

	"recached/replay"
)

// A compaction erases every row that it has read. So the only rows before its snapshot are those that other tabs wrote
// while it ran, and those are few and recent.
const (
	// maxRowsBeforeSnapshot is how far into the log a snapshot is looked for.
	maxRowsBeforeSnapshot = 1000
	// likelyCompactionMillis is how long a compaction usually takes at most. A run of SETs that comes this soon after the
	// log's first row, in a log that has lost its earlier rows, is probably a snapshot.
	likelyCompactionMillis = 2000
	// maxCompactionMillis is the longest that a compaction is assumed to take. A run of SETs that comes later than this
	// after the log's first row is not taken for a snapshot.
	maxCompactionMillis = 60_000
)

// A suspectedSnapshot is the log rows from start up to but not including end.
type suspectedSnapshot struct {
	start, end int
	// signOfCompaction is set if there is evidence that the rows are a snapshot and not a burst of edits: they use a
	// command that the app's edits never do, or the log's earlier rows have been erased.
	signOfCompaction bool
}

// findSnapshot returns the first run of rows, from one tab and one millisecond, that looks like a snapshot.
// It returns an empty run if there is none.
func findSnapshot(c *checker) suspectedSnapshot {
	isPending := make([]bool, len(c.Log))
	for i := range c.Pending {
		logRow := c.Pending[i].Twin
		if logRow >= 0 {
			isPending[logRow] = true
		}
	}
	end := 0
	for start := 0; start < min(len(c.Log), maxRowsBeforeSnapshot) && c.Log[start].Time > 0; start = end {
		first := &c.Log[start]
		for end < len(c.Log) && c.Log[end].Time == first.Time && c.Log[end].Session == first.Session {
			end++
		}
		fits, hasSnapshotCommand := hasSnapshotShape(c.Log[start:end])
		if !fits || slices.Contains(isPending[start:end], true) {
			continue
		}
		if hasSnapshotCommand {
			return suspectedSnapshot{start: start, end: end, signOfCompaction: true}
		}
		// A burst of ordinary SETs looks like a snapshot too. But a tab compacts as it loads, so such rows are suspected
		// only if they are the first that their tab wrote, and come soon after the log's first row.
		sinceLogStart := first.Time - c.Log[0].Time
		seq, _ := first.Seq()
		if seq == 0 && end-start > 1 && sinceLogStart <= maxCompactionMillis {
			oldestSeq, _ := c.Log[0].Seq()
			earlierRowsErased := oldestSeq > 0 && sinceLogStart <= likelyCompactionMillis
			return suspectedSnapshot{start: start, end: end, signOfCompaction: earlierRowsErased}
		}
	}
	return suspectedSnapshot{}
}

// hasSnapshotShape reports whether some rows could be a snapshot: each key is written once, and may then be given an
// expiry time. hasSnapshotCommand is set if they use a command, such as HSET, that the app's edits never log.
func hasSnapshotShape(rows []replay.Record) (fits, hasSnapshotCommand bool) {
	written := map[string]bool{}
	for i := range rows {
		row := &rows[i]
		setsExpiry := row.Name == "PEXPIREAT"
		if row.Rebuild || written[row.Subject] != setsExpiry {
			return false, false
		}
		switch row.Name {
		case "SET", "JSET":
		case "HSET", "RPUSH", "SADD", "ZADD", "PEXPIREAT":
			hasSnapshotCommand = true
		default:
			return false, false
		}
		written[row.Subject] = true
	}
	return true, hasSnapshotCommand
}
