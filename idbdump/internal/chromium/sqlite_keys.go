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

// Types of key in the SQLite format, whose encoding sorts bytewise.
const (
	sortedNumber = 0x10
	sortedDate   = 0x20
	sortedString = 0x30
	sortedBinary = 0x40
	sortedArray  = 0x50

	binaryGroup = 9
)

// sqliteKey decodes a key, and returns "" if it is malformed.
func (d *rowDecoder) sqliteKey(data []byte) idbdump.Key {
	in := cursor.Cursor{Rest: data}
	if d.key = appendSQLiteKey(d.key[:0], &in, 0); in.Failed || in.More() {
		return ""
	}
	return idbdump.Key(d.kept.Keep(d.key))
}

func appendSQLiteKey(dst []byte, in *cursor.Cursor, depth int) []byte {
	switch tag := in.Byte(); {
	case tag == sortedNumber:
		if n := keycode.SortedFloat(in.BigEndian(8)); !math.IsNaN(n) {
			return keycode.AppendFloat(dst, keycode.Number, n)
		}
	case tag == sortedDate:
		if n := keycode.SortedFloat(in.BigEndian(8)); !math.IsNaN(n) && !math.IsInf(n, 0) {
			return keycode.AppendFloat(dst, keycode.Date, n)
		}
	case tag == sortedString:
		return appendSQLiteString(dst, in)
	case tag == sortedBinary:
		var data []byte
		for in.Skip(binaryGroup) {
			data = append(data, in.Take(8)...)
		}
		if used := int(in.Byte()); used <= min(8, len(data)) {
			return keycode.AppendBinary(dst, data[:max(len(data)-8, 0)+used])
		}
	case tag == sortedArray && depth < keycode.MaxDepth:
		dst = append(dst, keycode.Array)
		for !in.Failed && !in.Skip(0) {
			dst = appendSQLiteKey(dst, in, depth+1)
		}
		return append(dst, keycode.End)
	}
	in.Fail()
	return dst
}

func appendSQLiteString(dst []byte, in *cursor.Cursor) []byte {
	dst = append(dst, keycode.String)
	for len(in.Rest) >= 8 { // eight at a time, while each is ASCII that needs no escape
		const ones, highBits = 0x0101_0101_0101_0101, 0x8080_8080_8080_8080
		eight := binary.LittleEndian.Uint64(in.Rest)
		if (eight|(eight-3*ones))&highBits != 0 { // a byte is above 0x7F, or below 3
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, eight-ones)
		in.Rest = in.Rest[8:]
	}
	for {
		switch lead := in.Byte(); {
		case lead == 0:
			return append(dst, keycode.End)
		case lead < 0x80:
			dst = keycode.AppendUnit(dst, uint16(lead-1))
		case lead == 0xFF:
			dst = keycode.AppendUnit(dst, uint16(in.BigEndian(2)))
		default:
			dst = keycode.AppendUnit(dst, uint16(lead&0x7F)<<8|uint16(in.Byte()))
		}
	}
}

func sqliteText(data []byte) string {
	return string(jstext.AppendUTF16(nil, data, binary.LittleEndian))
}

// sqliteKeyPath decodes a key path, whose parts are joined by spaces. NULL is none.
func sqliteKeyPath(data []byte) idbdump.KeyPath {
	if data == nil {
		return idbdump.KeyPath{}
	}
	paths := strings.Split(sqliteText(data), " ")
	return idbdump.KeyPath{Paths: paths, Array: len(paths) > 1}
}
