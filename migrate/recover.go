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
// oldest first, and may include rows that the cache still has.
func Recover(db *idbdump.Database, found []idbdump.Remnant, at time.Time) *Recovery {
	r := &Recovery{Dump: db}
	r.recoverOutbox(framesOf(replay.Outbox, found), at)
	r.recoverLog(framesOf(replay.WAL, found))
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

// framesOf returns the rows of one object store whose value is text or bytes, and not empty.
func framesOf(store string, found []idbdump.Remnant) []idbdump.Remnant {
	return slices.DeleteFunc(slices.Clone(found), func(row idbdump.Remnant) bool {
		frame, _ := row.Value.Payload()
		return row.Store != store || frame == ""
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
	r.AddRow(deleted, words.Command(command), putBack)
}

// recoverOutbox queues the deleted writes again, among those that are still pending, in the order of the files.
// It tells writes apart by their frame, since every reload gives a write another key.
func (r *Recovery) recoverOutbox(found []idbdump.Remnant, at time.Time) {
	pending := r.Dump.Rows(replay.Outbox)
	pendingByFrame := make(map[string][]idbdump.Row, len(pending))
	for _, row := range pending {
		frame, _ := row.Value.Payload()
		pendingByFrame[frame] = append(pendingByFrame[frame], row)
	}
	var outbox []idbdump.Row
	isQueued := make(map[string]bool, len(pending))
	withoutWireID := 0
	for _, row := range found {
		frame, _ := row.Value.Payload()
		switch {
		case isQueued[frame]:
		case pendingByFrame[frame] != nil:
			outbox = append(outbox, pendingByFrame[frame]...)
		default:
			outbox = append(outbox, row.Row)
			r.addCommandRow(row, true)
			command := replay.Decode(row.Value)
			if len(command) > 0 && command[0] != "DEDUP" {
				withoutWireID++
			}
		}
		isQueued[frame] = true
	}
	if len(r.Rows) == 0 {
		return
	}
	for _, row := range pending {
		frame, _ := row.Value.Payload()
		if !isQueued[frame] {
			outbox = append(outbox, row)
		}
	}
	r.Dump = r.Dump.With(replay.Outbox, inSendOrder(outbox, at))
	r.Cautions = append(r.Cautions, "The files do not say why a write was deleted. The server may have run it, or "+
		"it may have been cleared on purpose. Wire ids are kept, so the server skips a write that it has run, as long "+
		"as it remembers the client. After that the write runs twice: an INCRBY counts again, and an old SET "+
		"overwrites newer data.")
	if withoutWireID > 0 {
		r.Cautions = append(r.Cautions, words.Counted(withoutWireID, "recovered write", "has", "have")+
			" no wire id, so the server cannot spot a repeat. If several such writes were equal, only one comes back.")
	}
}

// inSendOrder gives pending writes new keys that keep their order, except that each client's are sorted by wire id.
// The keys are numbers, which every SDK reads, unless some write already has an array key.
func inSendOrder(writes []idbdump.Row, at time.Time) []idbdump.Row {
	keyAt := func(i int) idbdump.Key { return idbdump.NumberKey(float64(i)) }
	if slices.ContainsFunc(writes, func(row idbdump.Row) bool { return replay.IsArrayKey(row.Key) }) {
		keyAt = func(i int) idbdump.Key { return replay.OutboxKey(replay.RecoveredTag, i) }
	}
	for i := range writes {
		writes[i].Key = keyAt(i)
	}
	onlyOutbox := new(idbdump.Database).With(replay.Outbox, writes)
	sorted := make([]idbdump.Row, len(writes))
	for to, from := range replay.Load(onlyOutbox, at).WireOrder() {
		sorted[to] = idbdump.Row{Key: keyAt(to), Value: writes[from].Value}
	}
	return sorted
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
		note := inspect.Note{
			Text: "The log was empty, so the rows that it last had are put back. Some of them may already " +
				"have been erased from the files, so compare the keys in the dump with what you expect.",
			Next: inspect.ActionShowKeys,
		}
		r.Cautions = append(r.Cautions, note.Text)
		r.Advice = append(r.Advice, note)
	}
	if len(leftOut) > 0 {
		r.Dump = new(*r.Dump)
		r.Dump.LeftOut = []idbdump.Store{{Name: replay.WAL, Rows: leftOut}}
		r.Cautions = append(r.Cautions, "Later rows have replaced "+words.Count(len(leftOut), "old log row")+
			". The dump keeps such rows under left_out, where you can read them. They are never restored.")
	}
}

// deletedLogRows returns each found row that db's log lacks, once. The files can hold several versions of the log,
// since a compaction or a migration writes it anew. lastLogStart is the position where the last version starts.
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
	for _, row := range found {
		content := rowContent{row.Key, row.Value.Data}
		if seen[content] || isInLog(row.Store, row.Row) {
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
	return deleted, lastLogStart
}
