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

// checkSnapshotOverWrite reports rows in pairs: the edit, and then the snapshot's last row for the same key.
func checkSnapshotOverWrite(c *checker) {
	snapshot := findSnapshot(c)
	var rows []Evidence
	var keys []string
	overwrites := map[string]*overwrite{}
	for i := range snapshot.start {
		edit := &c.Log[i]
		byAnotherTab := edit.Session != "" && !edit.ByTool() && edit.Session != c.Log[snapshot.start].Session
		if !byAnotherTab || edit.Outcome != replay.Applied || edit.Rebuild {
			continue
		}
		o, isKnown := overwrites[edit.Subject]
		if !isKnown {
			o = snapshot.overwriteOf(c, edit.Subject)
			overwrites[edit.Subject] = o
		}
		if o != nil && o.undoes(c, i) {
			rows = append(rows, c.logRow(i), c.logRow(o.row))
			keys = append(keys, edit.Subject)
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

// An overwrite is the last row that a snapshot has for a key.
type overwrite struct {
	row   int
	value *replay.Value
	// agreeing holds the earlier log rows after which the key's value agrees with that one.
	agreeing map[int]bool
}

// overwriteOf returns nil if the snapshot does not decide a key's value.
func (s suspectedSnapshot) overwriteOf(c *checker, key string) *overwrite {
	history := c.History(key)
	rowsUpToEnd, _ := slices.BinarySearch(history, int32(s.end))
	if rowsUpToEnd == 0 || int(history[rowsUpToEnd-1]) < s.start {
		return nil // the snapshot does not have the key
	}
	if len(c.sinceLastReplaced(history)) <= len(history)-rowsUpToEnd {
		return nil // a later row replaces the key anyway
	}
	o := &overwrite{row: int(history[rowsUpToEnd-1]), agreeing: map[int]bool{}}
	o.value = c.valueAfter(key, o.row)
	for row := range c.RowsThatGive(key, o.value) {
		if row >= s.start {
			break
		}
		o.agreeing[row] = true
	}
	return o
}

// undoes reports whether the snapshot's row undoes the edit in the earlier log row at a position.
func (o *overwrite) undoes(c *checker, position int) bool {
	edit := &c.Log[position]
	if c.Log[o.row].Value.Data == edit.Value.Data {
		return false
	}
	// An edit is not undone if the snapshot has the same value. That cannot be tested for an INCRBY, because the
	// compaction has erased the value that it was added to.
	return edit.Name == "INCRBY" || !o.agreeing[position] || !c.valueAfter(edit.Subject, position).Same(o.value)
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
