package chromium

import (
	"encoding/binary"
	"math"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
)

// The type bytes of a key in the SQLite format, each with the data that follows it.
// The format is designed so that comparing the bytes of two keys gives their order.
const (
	sqliteKeyEnd    = 0x00
	sqliteKeyNumber = 0x10 // a big-endian double, as [keycode.SortedFloat] describes
	sqliteKeyDate   = 0x20 // the same
	sqliteKeyString = 0x30 // the units, then sqliteKeyEnd
	sqliteKeyBinary = 0x40 // groups of bytes, then how many bytes of the last group are used
	sqliteKeyArray  = 0x50 // the elements, then sqliteKeyEnd

	// Each group of a binary key is this marker and then binaryGroupSize bytes.
	binaryGroupMarker = 9
	binaryGroupSize   = 8
)

// sqliteKey decodes a row's key. It returns "" if the key is malformed.
func (d *rowDecoder) sqliteKey(data []byte) idbdump.Key {
	in := cursor.Cursor{Rest: data}
	d.keyBuffer = appendSQLiteKey(d.keyBuffer[:0], &in, 0)
	if in.Failed || in.More() {
		return ""
	}
	return idbdump.Key(d.kept.Keep(d.keyBuffer))
}

// appendSQLiteKey converts a key to the encoding of package keycode. If the key is malformed, the cursor fails.
func appendSQLiteKey(dst []byte, in *cursor.Cursor, depth int) []byte {
	keyType := in.Byte()
	switch {
	case keyType == sqliteKeyNumber:
		number := keycode.SortedFloat(in.BigEndian(8))
		if !math.IsNaN(number) {
			return keycode.AppendFloat(dst, keycode.Number, number)
		}
	case keyType == sqliteKeyDate:
		millis := keycode.SortedFloat(in.BigEndian(8))
		if !math.IsNaN(millis) && !math.IsInf(millis, 0) {
			return keycode.AppendFloat(dst, keycode.Date, millis)
		}
	case keyType == sqliteKeyString:
		return appendSQLiteString(dst, in)
	case keyType == sqliteKeyBinary:
		var data []byte
		for in.Skip(binaryGroupMarker) {
			data = append(data, in.Take(binaryGroupSize)...)
		}
		lastGroupStart := max(len(data)-binaryGroupSize, 0)
		size := lastGroupStart + int(in.Byte())
		if size <= len(data) {
			return keycode.AppendBinary(dst, data[:size])
		}
	case keyType == sqliteKeyArray && depth < keycode.MaxDepth:
		dst = append(dst, keycode.Array)
		for !in.Failed && !in.Skip(sqliteKeyEnd) {
			dst = appendSQLiteKey(dst, in, depth+1)
		}
		return append(dst, keycode.End)
	}
	in.Fail()
	return dst
}

// appendSQLiteString converts a string key. Each of its 16-bit units is stored in one of three forms:
//
//	0xxxxxxx                    the unit plus 1
//	1xxxxxxx xxxxxxxx           the unit in 15 bits
//	11111111 xxxxxxxx xxxxxxxx  the unit in 16 bits
func appendSQLiteString(dst []byte, in *cursor.Cursor) []byte {
	dst, in.Rest = keycode.AppendRaisedASCII(append(dst, keycode.String), in.Rest)
	for {
		first := in.Byte()
		switch {
		case first == sqliteKeyEnd:
			return append(dst, keycode.End)
		case first < 0x80:
			dst = keycode.AppendUnit(dst, uint16(first-1))
		case first == 0xFF:
			dst = keycode.AppendUnit(dst, uint16(in.BigEndian(2)))
		default:
			dst = keycode.AppendUnit(dst, uint16(first&0x7F)<<8|uint16(in.Byte()))
		}
	}
}

// sqliteText decodes text as the SQLite format stores it, in little-endian UTF-16.
func sqliteText(data []byte) string {
	return string(jstext.AppendUTF16(nil, data, binary.LittleEndian))
}

// sqliteKeyPath decodes a key path. The format stores ["a", "b"] as "a b", and no key path as NULL.
func sqliteKeyPath(data []byte) idbdump.KeyPath {
	if data == nil {
		return idbdump.KeyPath{}
	}
	paths := strings.Split(sqliteText(data), " ")
	return idbdump.KeyPath{Paths: paths, Array: len(paths) > 1}
}
