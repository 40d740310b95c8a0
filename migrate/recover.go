package migrate

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// Recover puts deleted rows back into a copy of a cache. found holds the rows that lie in the cache's files,
// oldest first, and may include rows that the cache still has. The writes in db.Leftovers are put back too.
func Recover(db *idbdump.Database, found []idbdump.Remnant, at time.Time) *Recovery {
	r := &Recovery{Dump: db}
	r.recoverOutbox(found, at)
	r.recoverLog(logRowsAmong(found))
	return r
}

// AlreadyInLog returns a test for whether db's log still has a row. Such rows are most of what the files hold,
// and [Recover] does not need them.
func AlreadyInLog(db *idbdump.Database) func(store string, row idbdump.Row) bool {
	return func(store string, row idbdump.Row) bool {
		if store != replay.WAL {
			return false
		}
		value, present := db.Get(store, row.Key)
		return present && value.Equal(row.Value)
	}
}

// logRowsAmong returns the log rows whose value is text or bytes, and not empty.
func logRowsAmong(found []idbdump.Remnant) []idbdump.Remnant {
	return slices.DeleteFunc(slices.Clone(found), func(row idbdump.Remnant) bool {
		return row.Store != replay.WAL || row.InBuffer || frameOf(row.Row) == ""
	})
}

// shownClientIDLength is how much of a client id is enough to tell clients apart.
const shownClientIDLength = 8

// addCommandRow lists a deleted log row or pending write.
func (r *Recovery) addCommandRow(deleted idbdump.Remnant, putBack bool) {
	command := replay.Decode(deleted.Value)
	if len(command) > 3 && command[0] == "DEDUP" { // DEDUP CLIENT WIRE_ID COMMAND...
		command = append([]string{words.Clip(command[1], shownClientIDLength)}, command[2:]...)
	}
	r.AddRow(deleted, words.Joined(command), putBack)
	r.Rows[len(r.Rows)-1].Shown = words.Command(command)
}

// recoverLog puts deleted rows back only into an empty log. Beside a snapshot that already holds their effect,
// they would count twice, or bring deleted keys back.
func (r *Recovery) recoverLog(found []idbdump.Remnant) {
	deleted, lastLogStart := deletedLogRows(r.Dump, found)
	if len(r.Dump.Rows(replay.WAL)) > 0 {
		lastLogStart = len(deleted)
	}
	var putBack, leftOut []idbdump.Row
	for i, row := range deleted {
		r.addCommandRow(row, i >= lastLogStart)
		if i >= lastLogStart {
			putBack = append(putBack, row.Row)
		} else {
			leftOut = append(leftOut, row.Row)
		}
	}
	if len(putBack) > 0 {
		r.Dump = r.Dump.With(replay.WAL, putBack)
		r.advise(inspect.Note{
			Text: "The log was empty, so the rows that it last had are put back. Some of them may already " +
				"have been erased from the files, so compare the keys in the dump with what you expect.",
			Next: inspect.ActionShowKeys,
		})
	}
	if len(leftOut) > 0 {
		r.Dump = new(*r.Dump)
		r.Dump.LeftOut = []idbdump.Store{{Name: replay.WAL, Rows: leftOut}}
		r.Cautions = append(r.Cautions, "Later rows have replaced "+words.Count(len(leftOut), "old log row")+
			". The dump keeps such rows under left_out, where you can read them. They are never restored.")
	}
}

// deletedLogRows returns the found rows that db's log lacks, without copies. The files can hold several versions of the
// log, since a compaction or a migration writes it anew. lastLogStart is the position where the last version starts.
func deletedLogRows(db *idbdump.Database, found []idbdump.Remnant) (deleted []idbdump.Remnant, lastLogStart int) {
	type rowContent struct {
		key  idbdump.Key
		data string
	}
	seen := map[rowContent]bool{}
	keysInLastLog := map[idbdump.Key]bool{}
	isInLog := AlreadyInLog(db)
	firstOfSnapshot := replay.LogKey(0, replay.SnapshotTag, 0)
	firstOfMigration := replay.LogKey(0, replay.MigratedTag, 0)
	replacesRow := func(row idbdump.Remnant) bool {
		return keysInLastLog[row.Key] && !seen[rowContent{row.Key, row.Value.Data}]
	}
	logIsEmpty := len(db.Rows(replay.WAL)) == 0
	for _, run := range numberedRuns(found) {
		// An old SDK's compaction writes many rows again just as they were. They belong to the new version too.
		isWrittenAnew := logIsEmpty && slices.ContainsFunc(run, replacesRow)
		for _, row := range run {
			content := rowContent{row.Key, row.Value.Data}
			if seen[content] && !isWrittenAnew || isInLog(row.Store, row.Row) {
				continue
			}
			if keysInLastLog[row.Key] || row.Key == firstOfSnapshot || row.Key == firstOfMigration {
				lastLogStart = len(deleted)
				keysInLastLog = map[idbdump.Key]bool{}
			}
			seen[content] = true
			keysInLastLog[row.Key] = true
			deleted = append(deleted, row)
		}
	}
	return deleted, lastLogStart
}

// numberedRuns splits rows wherever a key is not the number that follows the one before.
func numberedRuns(rows []idbdump.Remnant) (runs [][]idbdump.Remnant) {
	start := 0
	for i, row := range rows {
		number, isNumber := row.Key.Number()
		if !isNumber || i+1 == len(rows) || rows[i+1].Key != idbdump.NumberKey(number+1) {
			runs = append(runs, rows[start:i+1])
			start = i + 1
		}
	}
	return runs
}
