package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var snapshotOverWrite = &entry{
	Definition: Definition{
		ID:       "snapshot-over-write",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "A snapshot undoes another tab's edit",
		Explanation: `To compact the log, a tab reads it and then replaces those rows with a snapshot. If
another tab saves an edit in between, the snapshot lacks that edit, and may still sort after it. A
reload replays the edit and then the snapshot's older value, so the app's user sees the edit undone.

This affects SDK 0.5.0. It is rarer on 0.5.1, but still possible. The edit's pending write is not
touched, so the server still gets it.

The finding is never certain, because nothing marks a row as part of a snapshot, and a burst of
ordinary writes can look the same. It is a warning if something else shows that the log was
compacted, and otherwise info.`,
		Example: `A user ticks off a task just as a second tab loads and compacts the log:

    09:00:00.000   tab e52a9d10   SET todo:7 done
    09:00:00.003   tab 1b7e04c9   SET todo:7 open    (snapshot)
    09:00:00.003   tab 1b7e04c9   SET todo:8 open    (snapshot)

After the next reload, the task is open again.`,
		Repair: `The repair moves the edit's log row after the snapshot, so that a reload shows the edit.
Run it before the next compaction.

If the later rows were ordinary writes after all, this would undo the newer value. So look at the
key's history first. The repair runs only when you name it.`,
		RepairNeedsLog: true,
	},
	platforms: browserOnly,
	check:     checkSnapshotOverWrite,
	repair:    moveWritesAfterSnapshot,
}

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

// checkSnapshotOverWrite reports rows in pairs: the edit, and then the snapshot's last row for the same key.
func checkSnapshotOverWrite(c *checker) {
	snapshot := findSnapshot(c)
	var rows []Evidence
	var keys []string
	for i := range snapshot.start {
		if undoneBy, ok := snapshot.rowThatUndoes(c, i); ok {
			rows = append(rows, c.logRow(i), c.logRow(undoneBy))
			keys = append(keys, c.Log[i].Subject)
		}
	}
	severity := Info
	if snapshot.signOfCompaction {
		severity = Warning
	}
	c.report(Finding{
		Severity: severity,
		Rows:     rows,
		Message:  "Rows that look like a snapshot overwrite another tab's edit of " + words.Some(slices.Compact(keys)) + ".",
		Symptom:  "An edit that was made while another tab compacted the log is undone at the next reload.",
		Advice: "The repair moves the edit after the snapshot. " +
			"Look at the rows first, since ordinary writes can look like a snapshot.",
	})
}

// rowThatUndoes returns the row of the snapshot that overwrites the earlier log row at a position, if there is one.
func (s suspectedSnapshot) rowThatUndoes(c *checker, position int) (undoneBy int, ok bool) {
	edit := &c.Log[position]
	byAnotherTab := edit.Session != "" && !edit.ByTool() && edit.Session != c.Log[s.start].Session
	if !byAnotherTab || edit.Outcome != replay.Applied || edit.Rebuild {
		return 0, false
	}
	history := c.History(edit.Subject)
	rowsUpToEnd, _ := slices.BinarySearch(history, int32(s.end))
	if rowsUpToEnd == 0 || int(history[rowsUpToEnd-1]) < s.start {
		return 0, false // the snapshot does not have the key
	}
	if len(c.sinceLastReplaced(history)) <= len(history)-rowsUpToEnd {
		return 0, false // a later row replaces the key anyway
	}
	undoneBy = int(history[rowsUpToEnd-1])
	if c.Log[undoneBy].Value.Data == edit.Value.Data {
		return 0, false
	}
	// An edit is not undone if the snapshot has the same value. That cannot be tested for an INCRBY, because the
	// compaction has erased the value that it was added to.
	if edit.Name != "INCRBY" && c.valueAfter(edit.Subject, position).Same(c.valueAfter(edit.Subject, undoneBy)) {
		return 0, false
	}
	return undoneBy, true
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

func moveWritesAfterSnapshot(r *repairer, f Finding) {
	rows := slices.Clone(r.DB.Rows(replay.WAL))
	for i := 0; i < len(f.Rows); i += 2 {
		edit := r.position(f.Rows[i])
		snapshotRow := &r.Log[r.position(f.Rows[i+1])]
		// A rising fraction puts the edits right after the snapshot's row, in the order that they had.
		seq, _ := snapshotRow.Seq()
		fraction := float64(i+1) / float64(len(f.Rows)+1)
		rows[edit].Key = replay.LogKey(snapshotRow.Time, snapshotRow.Session, seq+fraction)
		r.MayChange = append(r.MayChange, snapshotRow.Subject)
		// If the edit is a DEL, moving it after the snapshot removes the key.
		r.MayDiscard = append(r.MayDiscard, snapshotRow.Subject)
	}
	r.setRows(replay.WAL, rows)
	keys := slices.Compact(slices.Sorted(slices.Values(r.MayChange)))
	r.step("Move %s that changed %s to just after the snapshot.", words.Count(len(f.Rows)/2, "log row"), words.Some(keys))
}
