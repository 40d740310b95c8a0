package chromium

import (
	"maps"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/leveldb"
	"recached/internal/files"
)

// undoSeq puts the undoing of open transactions after every real write, whose numbers have 56 bits.
const undoSeq = 1 << 56

// A levelView is a LevelDB as a browser would see it after rolling back open transactions.
type levelView struct {
	*leveldb.DB
	// metadata holds the live entries that are not rows, by key.
	metadata map[string][]byte
}

func openLevel(dir string) (*levelView, error) {
	before := manifestStamp(dir)
	db, err := leveldb.Open(dir)
	if err != nil {
		return nil, err
	}
	if manifestStamp(dir) != before {
		db.Close()
		return nil, driver.ErrConcurrentWrite
	}
	v := &levelView{DB: db}
	v.loadMetadata()
	if undo := v.undoLog(dir); len(undo.entries) > 0 {
		v.Files = append(v.Files, undo)
		v.loadMetadata()
	}
	// Chromium stamps a store as it creates it, so one with no entry at all has lost them.
	if len(v.metadata) == 0 && len(v.Damage) == 0 && len(v.Files) > 0 {
		v.report(idbdump.Damage{File: v.Files[0].Path(), Problem: "the file is empty, though a browser writes to it as it creates the store"})
	}
	return v, nil
}

// manifestStamp changes when the set of live files does. Appends to a log need no new read.
func manifestStamp(dir string) files.Stamp {
	current := filepath.Join(dir, "CURRENT")
	name, _ := files.ReadLimited(current, 1<<10, nil) // leveldb.Open reports a failure
	if len(name) < 2 {
		return files.Stamp{}
	}
	return files.StampOf(current, filepath.Join(dir, filepath.Base(string(name[:len(name)-1]))))
}

func (v *levelView) loadMetadata() {
	v.metadata = v.latest(func(low, high []byte) bool {
		from, _ := splitKey(low)
		to, _ := splitKey(high)
		return from.database != to.database || from.store == 0 && (!isTask(low) || !isTask(high))
	}, func(key []byte) bool {
		p, _ := splitKey(key)
		return p.store == 0 && !isTask(key)
	})
}

// latest returns the live value of each key that keep accepts.
func (v *levelView) latest(want leveldb.Filter, keep func(key []byte) bool) map[string][]byte {
	newest := map[string]*leveldb.Entry{}
	var buffers leveldb.Buffers
	for _, file := range v.Files {
		v.report(file.Scan(want, &buffers, func(entry leveldb.Entry) {
			if !keep(entry.Key) {
				return
			}
			kept := newest[string(entry.Key)]
			if kept == nil {
				kept = &leveldb.Entry{}
				newest[string(entry.Key)] = kept
			}
			if entry.Seq >= kept.Seq {
				kept.Seq, kept.Deleted, kept.Value = entry.Seq, entry.Deleted, append(kept.Value[:0], entry.Value...)
			}
		})...)
	}
	live := map[string][]byte{}
	for key, entry := range newest {
		if !entry.Deleted {
			live[key] = entry.Value
		}
	}
	return live
}

// report records damage once, though several scans may meet it.
func (v *levelView) report(damage ...idbdump.Damage) {
	known := len(v.Damage)
	for _, d := range damage {
		if !slices.Contains(v.Damage[:min(known, 1000)], d) {
			v.Damage = append(v.Damage, d)
		}
	}
}

// An undoFile holds the writes that roll back open transactions, as if they were one more log.
type undoFile struct {
	path    string
	entries []leveldb.Entry
}

func (u *undoFile) Path() string { return u.path }

func (u *undoFile) Scan(_ leveldb.Filter, _ *leveldb.Buffers, visit func(leveldb.Entry)) []idbdump.Damage {
	for _, entry := range u.entries {
		visit(entry)
	}
	return nil
}

// undoLog gathers the undo tasks of every transaction that still holds locks. Chromium writes a
// transaction's rows before it commits, and may leave a committed one's undo log behind.
func (v *levelView) undoLog(dir string) *undoFile {
	open := map[uint64]bool{}
	for key, value := range v.metadata {
		p, rest := splitKey([]byte(key))
		in := cursor.Cursor{Rest: rest}
		if _, locked := protoField(value, 1); locked && p == (prefix{}) && in.Skip(globalScopes) && in.Skip(scopeMetadata) {
			open[in.Varint()] = true
		}
	}
	undo := &undoFile{path: dir}
	if len(open) == 0 {
		return undo
	}
	tasks := v.latest(within(prefix{}), func(key []byte) bool {
		scope, isUndo := undoScope(key)
		return isUndo && open[scope]
	})
	for i, key := range slices.Sorted(maps.Keys(tasks)) { // the counter in the key runs backwards
		entry, ok := undoEntry(tasks[key])
		if !ok {
			v.report(idbdump.Damage{File: dir, Problem: "an open transaction has an undo step of an unknown kind, so uncommitted rows may show"})
			continue
		}
		entry.Seq = undoSeq + uint64(i)
		undo.entries = append(undo.entries, entry)
	}
	return undo
}

func undoScope(key []byte) (scope uint64, isUndo bool) {
	if !isTask(key) {
		return 0, false
	}
	_, rest := splitKey(key)
	in := cursor.Cursor{Rest: rest[2:]}
	return in.Varint(), in.Skip(0)
}

// undoEntry decodes an undo task: a put in field 1 or a delete in field 2.
func undoEntry(task []byte) (leveldb.Entry, bool) {
	step, isPut := protoField(task, 1)
	if !isPut {
		step, _ = protoField(task, 2)
	}
	key, ok := protoField(step, 1)
	value, _ := protoField(step, 2)
	return leveldb.Entry{Key: key, Value: value, Deleted: !isPut}, ok
}

// protoField returns the first length-delimited field with that number.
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
