package chromium

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/leveldb"
)

// Chromium writes a transaction's changes to the LevelDB before it commits, together with an undo log. Each undo
// entry in that log is a write that reverses one change. If the browser stops before the commit, it applies the
// undo log at its next start. A reader must do the same, or it would show rows that the app will never see. These
// keys follow globalTransactions:
//
//	transactionState, id                   the transaction's locks. It has committed if there are none.
//	transactionLogs, id, undoLog, counter  one undo entry. The counter runs backwards, so the newest sorts first.
const (
	transactionState = 1
	transactionLogs  = 2
	undoLog          = 0 // a transaction's other log lists what to clean up after its commit
)

// The values are Protocol Buffers messages. These are the numbers of their fields.
const (
	stateFieldLocks = 1

	undoFieldPut    = 1
	undoFieldDelete = 2

	writeFieldKey   = 1
	writeFieldValue = 2
)

// firstUndoSeq is the sequence number that the first undo entry is given. It is higher than any real one, which has
// 56 bits, so that the undo entries override all other writes.
const firstUndoSeq = 1 << 56

// A rollbackFile holds the writes that undo unfinished transactions.
// It is a [leveldb.File], so that it can be read like one more log file.
type rollbackFile struct {
	path    string
	entries []leveldb.Entry
}

func (r *rollbackFile) Path() string { return r.path }

func (r *rollbackFile) Scan(_ leveldb.Filter, _ *leveldb.Buffers, visit func(leveldb.Entry)) []idbdump.Damage {
	for _, entry := range r.entries {
		visit(entry)
	}
	return nil
}

// rollback collects the undo entries of all unfinished transactions.
// A committed transaction can leave its undo entries behind too, and those must be ignored.
func (v *levelDBView) rollback(dir string) *rollbackFile {
	rollback := &rollbackFile{path: dir}
	unfinished := v.unfinishedTransactions()
	if len(unfinished) == 0 {
		return rollback
	}
	undoEntries := v.currentValues(blocksWith(globalPrefix), func(key []byte) bool {
		transaction, isUndo := parseUndoKey(key)
		return isUndo && unfinished[transaction]
	})
	for i, key := range slices.Sorted(maps.Keys(undoEntries)) {
		entry, ok := parseUndoEntry(undoEntries[key])
		if !ok {
			const problem = "an unfinished transaction has an undo entry of an unknown kind, " +
				"so rows that it never committed may show"
			v.report(idbdump.Damage{File: dir, Problem: problem})
			continue
		}
		entry.Seq = firstUndoSeq + uint64(i)
		rollback.entries = append(rollback.entries, entry)
	}
	return rollback
}

// unfinishedTransactions returns the ids of the transactions that still hold locks.
func (v *levelDBView) unfinishedTransactions() map[uint64]bool {
	unfinished := map[uint64]bool{}
	for key, value := range v.metadata {
		prefix, rest := splitKey([]byte(key))
		in := cursor.Cursor{Rest: rest}
		if prefix != globalPrefix || !in.Skip(globalTransactions) || !in.Skip(transactionState) {
			continue
		}
		if _, hasLocks := protoField(value, stateFieldLocks); hasLocks {
			unfinished[in.Varint()] = true
		}
	}
	return unfinished
}

// isUndoOrCleanupKey reports whether key is that of an entry in a transaction's undo log or cleanup log.
func isUndoOrCleanupKey(key []byte) bool {
	prefix, rest := splitKey(key)
	return prefix == globalPrefix && len(rest) > 1 && rest[0] == globalTransactions && rest[1] == transactionLogs
}

// parseUndoKey reports whether key is that of an undo entry, and returns the id of its transaction.
func parseUndoKey(key []byte) (transaction uint64, isUndo bool) {
	if !isUndoOrCleanupKey(key) {
		return 0, false
	}
	_, rest := splitKey(key)
	in := cursor.Cursor{Rest: rest[2:]}
	transaction = in.Varint()
	return transaction, in.Skip(undoLog)
}

// parseUndoEntry returns the write that an undo entry stands for. It reports false if that is neither a put nor a
// delete.
func parseUndoEntry(data []byte) (leveldb.Entry, bool) {
	write, isPut := protoField(data, undoFieldPut)
	if !isPut {
		write, _ = protoField(data, undoFieldDelete)
	}
	key, ok := protoField(write, writeFieldKey)
	value, _ := protoField(write, writeFieldValue)
	return leveldb.Entry{Key: key, Value: value, Deleted: !isPut}, ok
}

// protoField returns the first field with that number in a Protocol Buffers message, if it holds bytes or a message.
func protoField(message []byte, number protowire.Number) ([]byte, bool) {
	for {
		found, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, false
		}
		if found == number && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			return value, true
		}
		message = message[size:]
	}
}
