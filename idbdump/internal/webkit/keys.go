package webkit

import (
	"cmp"
	"encoding/binary"
	"math"

	"recached/idbdump"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/keycode"
)

// A stored key is keyVersion, a type byte, and the key's data. All numbers are little-endian.
const (
	keyVersion = 0x00

	keyNumber = 0x20 // a double
	keyDate   = 0x40 // a double
	keyString = 0x60 // a length of 4 bytes, and that many UTF-16 units
	keyBinary = 0x80 // a length of 8 bytes, and that many bytes
	keyArray  = 0xA0 // a length of 8 bytes, and that many keys without a version
)

// decodeKey converts a stored key to the encoding of package keycode, in buffer. It returns nil if it is malformed.
func decodeKey(buffer, data []byte) []byte {
	in := cursor.Cursor{Rest: data}
	if !in.Skip(keyVersion) {
		return appendOldKey(buffer[:0], decodeDictionary(data))
	}
	code := appendKey(buffer[:0], &in, 0)
	if in.Failed || in.More() {
		return nil
	}
	return code
}

// appendKey decodes a key that is nested in depth arrays, and returns nil if it is malformed.
func appendKey(dst []byte, in *cursor.Cursor, depth int) []byte {
	switch in.Byte() {
	case keyNumber:
		return appendFloatKey(dst, keycode.Number, in.Float())
	case keyDate:
		return appendFloatKey(dst, keycode.Date, in.Float())
	case keyString:
		dst = append(dst, keycode.String)
		for units := in.Take(2 * in.LittleEndian(4)); len(units) >= 2; units = units[2:] {
			dst = keycode.AppendUnit(dst, binary.LittleEndian.Uint16(units))
		}
		return append(dst, keycode.End)
	case keyBinary:
		return keycode.AppendBinary(dst, in.Take(in.LittleEndian(8)))
	case keyArray:
		if depth == keycode.MaxDepth {
			return nil
		}
		dst = append(dst, keycode.Array)
		for range in.LittleEndian(8) {
			dst = appendKey(dst, in, depth+1)
			if dst == nil {
				return nil
			}
		}
		return append(dst, keycode.End)
	}
	return nil
}

// appendFloatKey appends a number or a date, and returns nil for one that cannot be a key.
func appendFloatKey(dst []byte, tag byte, number float64) []byte {
	if math.IsNaN(number) || tag == keycode.Date && math.IsInf(number, 0) {
		return nil
	}
	return keycode.AppendFloat(dst, tag, number)
}

// The types of a key from 2016 or before, which is stored as a dictionary. WebKit has since put binary keys in the
// middle of this list, so its present source gives other numbers than those files have.
const (
	oldKeyArray = iota + 1
	oldKeyString
	oldKeyDate
	oldKeyNumber
)

// appendOldKey decodes a key that is stored as a dictionary, and returns nil if it is malformed.
func appendOldKey(dst []byte, key *clone.Node) []byte {
	keyType := cmp.Or(field(key, "type", clone.Number), field(key, "m_type", clone.Number)) // both names were used
	text := field(key, "string", clone.String)
	number := field(key, "number", clone.Number)
	array := field(key, "array", clone.Array)
	switch {
	case keyType == nil:
	case keyType.Number == oldKeyString && text != nil:
		return append(dst, idbdump.StringKey(string(text.Data))...)
	case keyType.Number == oldKeyDate && number != nil:
		return appendFloatKey(dst, keycode.Date, number.Number)
	case keyType.Number == oldKeyNumber && number != nil:
		return appendFloatKey(dst, keycode.Number, number.Number)
	case keyType.Number == oldKeyArray && array != nil:
		dst = append(dst, keycode.Array)
		for _, element := range array.Items {
			dst = appendOldKey(dst, element)
			if dst == nil {
				return nil
			}
		}
		return append(dst, keycode.End)
	}
	return nil
}
