package replay

import (
	"slices"
	"unicode/utf8"

	"recached/idbdump"
)

// When this tool writes a row, it puts one of these tags, or [SnapshotTag], into the row's key in place of a tab id.
// They all sort before any real tab id, and MigratedTag sorts first.
const (
	MigratedTag  = ToolTag + "migrated"
	OrderedTag   = ToolTag + "ordered"
	RecoveredTag = ToolTag + "recovered"
	RepairTag    = ToolTag + "repair"
)

// LogKey returns the key that SDK 0.5 gives a log row: [time in Unix ms, tab id, sequence number].
func LogKey(millis float64, tabID string, seq float64) idbdump.Key {
	return idbdump.ArrayKey(idbdump.NumberKey(millis), idbdump.StringKey(tabID), idbdump.NumberKey(seq))
}

// OutboxKey returns the key that SDK 0.5 gives a pending write: [tab id, number].
func OutboxKey(tabID string, number int) idbdump.Key {
	return idbdump.ArrayKey(idbdump.StringKey(tabID), idbdump.NumberKey(float64(number)))
}

// IsArrayKey reports whether a key is an array, as those of SDK 0.5 are. Older SDKs use plain numbers.
func IsArrayKey(key idbdump.Key) bool {
	return key >= idbdump.ArrayKey() // in IndexedDB, arrays sort after every other type
}

// FrameValue stores a frame in the form that the SDK can read: as text for the oldest, and otherwise as bytes.
func (s SDK) FrameValue(frame string) idbdump.Value {
	if s.ReadsOnlyText() && utf8.ValidString(frame) {
		return idbdump.Value{Kind: idbdump.Text, Data: frame}
	}
	return idbdump.Value{Data: frame}
}

// WithMeta returns a copy of db in which one row of the meta store is set.
func WithMeta(db *idbdump.Database, name string, value idbdump.Value) *idbdump.Database {
	key := idbdump.StringKey(name)
	others := slices.DeleteFunc(slices.Clone(db.Rows(Meta)), func(row idbdump.Row) bool { return row.Key == key })
	return db.With(Meta, append(others, idbdump.Row{Key: key, Value: value}))
}

// ReplacesKey reports whether the row makes all earlier rows for its key irrelevant.
func (r *Record) ReplacesKey() bool {
	return r.Outcome == Applied && (r.Name == "SET" || r.Name == "DEL")
}
