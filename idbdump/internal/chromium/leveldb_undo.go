package chromium

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/leveldb"
)

// Chromium writes a transaction's changes to the LevelDB before it commits, together with steps that undo
// them. If the browser stops first, it runs those steps at its next start. A reader must do the same, or it
// would show rows that no page will ever see. These keys follow globalTransactions:
//
//	transactionState, id                     the transaction's locks. It has committed if there are none.
//	transactionSteps, id, undoStep, counter  one step. The counter runs backwards, so the last step sorts first.
const (
	transactionState = 1
	transactionSteps = 2
	undoStep         = 0 // the other steps clean up after a commit
)

// The values are Protocol Buffers messages. These are the numbers of their fields.
const (
	stateFieldLocks = 1

	stepFieldPut    = 1
	stepFieldDelete = 2

	writeFieldKey   = 1
	writeFieldValue = 2
)

// firstUndoSeq is higher than any real sequence number, which has 56 bits. So an undo step overrides every write.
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

// rollback collects the undo steps of all unfinished transactions.
// A committed transaction can leave its undo steps behind too, and those must be ignored.
func (v *levelView) rollback(dir string) *rollbackFile {
	rollback := &rollbackFile{path: dir}
	unfinished := v.unfinishedTransactions()
	if len(unfinished) == 0 {
		return rollback
	}
	steps := v.currentValues(blocksWith(globalPrefix), func(key []byte) bool {
		transaction, isUndo := parseUndoKey(key)
		return isUndo && unfinished[transaction]
	})
	for i, key := range slices.Sorted(maps.Keys(steps)) {
		entry, ok := parseUndoStep(steps[key])
		if !ok {
			const problem = "an open transaction has an undo step of an unknown kind, so uncommitted rows may show"
			v.report(idbdump.Damage{File: dir, Problem: problem})
			continue
		}
		entry.Seq = firstUndoSeq + uint64(i)
		rollback.entries = append(rollback.entries, entry)
	}
	return rollback
}

// unfinishedTransactions returns the ids of the transactions that still hold locks.
func (v *levelView) unfinishedTransactions() map[uint64]bool {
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

// isTransactionStep reports whether key is that of a step that undoes a transaction or cleans up after it.
func isTransactionStep(key []byte) bool {
	prefix, rest := splitKey(key)
	return prefix == globalPrefix && len(rest) > 1 && rest[0] == globalTransactions && rest[1] == transactionSteps
}

// parseUndoKey reports whether key is that of an undo step, and returns the id of its transaction.
func parseUndoKey(key []byte) (transaction uint64, isUndo bool) {
	if !isTransactionStep(key) {
		return 0, false
	}
	_, rest := splitKey(key)
	in := cursor.Cursor{Rest: rest[2:]}
	transaction = in.Varint()
	return transaction, in.Skip(undoStep)
}

// parseUndoStep returns the write that an undo step makes. It reports false unless that is a put or a delete.
func parseUndoStep(step []byte) (leveldb.Entry, bool) {
	write, isPut := protoField(step, stepFieldPut)
	if !isPut {
		write, _ = protoField(step, stepFieldDelete)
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
