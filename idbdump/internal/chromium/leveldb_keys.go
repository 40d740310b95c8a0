package chromium

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
	"recached/idbdump/internal/leveldb"
)

// Every LevelDB key starts with a database, a store and an index. Database 0 is the store's own
// metadata and store 0 a database's; there the next byte says what the entry is.
// Chromium's leveldb_coding_scheme.md has the whole scheme.
const (
	rowsIndex  = 1
	blobsIndex = 3

	globalDataVersion  = 2
	globalScopes       = 50
	globalDatabaseName = 201

	databaseVersion = 4
	databaseStores  = 50
	databaseIndexes = 100

	scopeMetadata = 1
	scopeTasks    = 2
)

// A prefix is the start of a key. Prefixes sort as their keys do.
type prefix struct{ database, store, index uint64 }

func splitKey(key []byte) (prefix, []byte) {
	if len(key) >= 4 && key[0] == 0 {
		return prefix{uint64(key[1]), uint64(key[2]), uint64(key[3])}, key[4:]
	}
	in := cursor.Cursor{Rest: key}
	sizes := int(in.Byte())
	p := prefix{in.LittleEndian(sizes>>5 + 1), in.LittleEndian(sizes>>2&7 + 1), in.LittleEndian(sizes&3 + 1)}
	return p, in.Rest
}

func (p prefix) compare(q prefix) int {
	return cmp.Or(cmp.Compare(p.database, q.database), cmp.Compare(p.store, q.store), cmp.Compare(p.index, q.index))
}

// within wants the blocks that can hold keys with one of the prefixes.
func within(prefixes ...prefix) leveldb.Filter {
	return func(low, high []byte) bool {
		from, _ := splitKey(low)
		to, _ := splitKey(high)
		for _, p := range prefixes {
			if from.compare(p) <= 0 && p.compare(to) <= 0 {
				return true
			}
		}
		return false
	}
}

func everything(_, _ []byte) bool { return true }

// isTask reports whether key is in a transaction's undo or cleanup log.
func isTask(key []byte) bool {
	p, rest := splitKey(key)
	return p == prefix{} && len(rest) > 1 && rest[0] == globalScopes && rest[1] == scopeTasks
}

// Types of user key.
const (
	keyString = 1
	keyDate   = 2
	keyNumber = 3
	keyArray  = 4
	keyBinary = 6
)

// levelKey decodes a user key, and returns "" if it is malformed.
func (d *rowDecoder) levelKey(data []byte) idbdump.Key {
	in := cursor.Cursor{Rest: data}
	if d.key = appendLevelKey(d.key[:0], &in, 0); in.Failed || in.More() {
		return ""
	}
	return idbdump.Key(d.kept.Keep(d.key))
}

func appendLevelKey(dst []byte, in *cursor.Cursor, depth int) []byte {
	switch tag := in.Byte(); {
	case tag == keyNumber || tag == keyDate:
		n, code := in.Float(), keycode.Number
		if tag == keyDate {
			code = keycode.Date
		}
		if !math.IsNaN(n) && (tag == keyNumber || !math.IsInf(n, 0)) {
			return keycode.AppendFloat(dst, code, n)
		}
	case tag == keyString:
		return keycode.AppendUTF16(dst, utf16Field(in))
	case tag == keyBinary:
		return keycode.AppendBinary(dst, in.LengthPrefixed())
	case tag == keyArray && depth < keycode.MaxDepth:
		dst = append(dst, keycode.Array)
		for count := in.Varint(); count > 0 && !in.Failed; count-- {
			dst = appendLevelKey(dst, in, depth+1)
		}
		return append(dst, keycode.End)
	}
	in.Fail()
	return dst
}

func utf16Field(in *cursor.Cursor) []byte { return in.Take(2 * min(in.Varint(), math.MaxUint32)) }

func levelText(data []byte) string { return string(jstext.AppendUTF16(nil, data, binary.BigEndian)) }

func levelInt(data []byte) uint64 {
	in := cursor.Cursor{Rest: data}
	return in.LittleEndian(len(data))
}

func levelKeyPath(data []byte) idbdump.KeyPath {
	rest, typed := bytes.CutPrefix(data, []byte{0, 0})
	in := cursor.Cursor{Rest: rest}
	if !typed { // the oldest stores hold a bare string
		return idbdump.KeyPath{Paths: []string{levelText(data)}}
	}
	var path idbdump.KeyPath
	count := uint64(in.Byte()) // 0 for none, 1 for a string, 2 for an array
	if path.Array = count == 2; path.Array {
		count = in.Varint()
	}
	for ; count > 0 && !in.Failed; count-- {
		path.Paths = append(path.Paths, levelText(utf16Field(&in)))
	}
	return path
}
