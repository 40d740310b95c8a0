package firefox

import (
	"math"

	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/keycode"
)

// Types of key. An array adds its type to the next type byte, up to three times in one byte.
// Trailing zero bytes are not stored, which suits a cursor: it reads zeros past the end.
const (
	keyNumber = 0x10
	keyDate   = 0x20
	keyString = 0x30
	keyBinary = 0x40
	keyArray  = 0x50
)

// decodeKey returns a key's code, or nil if it is malformed.
func decodeKey(data []byte) []byte {
	in := cursor.Cursor{Rest: data}
	if code := appendKey(nil, &in, in.Byte(), 0, 0); !in.More() {
		return code
	}
	return nil
}

// appendKey decodes the key whose type is tag, where opened arrays share that byte.
func appendKey(dst []byte, in *cursor.Cursor, tag byte, opened, depth int) []byte {
	switch {
	case tag >= keyArray && depth < keycode.MaxDepth:
		if tag, opened = tag-keyArray, opened+1; opened == 3 {
			tag, opened = in.Byte(), 0
		}
		for dst = append(dst, keycode.Array); tag != 0; tag, opened = in.Byte(), 0 {
			if dst = appendKey(dst, in, tag, opened, depth+1); dst == nil {
				return nil
			}
		}
		return append(dst, keycode.End)
	case tag == keyNumber:
		if n := readNumber(in); !math.IsNaN(n) {
			return keycode.AppendFloat(dst, keycode.Number, n)
		}
	case tag == keyDate:
		if n := readNumber(in); !math.IsNaN(n) && !math.IsInf(n, 0) {
			return keycode.AppendFloat(dst, keycode.Date, n)
		}
	case tag == keyString:
		return appendUnits(append(dst, keycode.String), in, math.MaxUint16)
	case tag == keyBinary:
		return appendUnits(append(dst, keycode.Binary), in, math.MaxUint8)
	}
	return nil
}

func readNumber(in *cursor.Cursor) float64 {
	const sign = 1 << 63
	var bits uint64
	for range 8 {
		bits = bits<<8 | uint64(in.Byte())
	}
	if bits&sign == 0 {
		return math.Float64frombits(-bits)
	}
	return math.Float64frombits(bits &^ sign)
}

func appendUnits(dst []byte, in *cursor.Cursor, highest uint16) []byte {
	for {
		unit := uint16(in.Byte())
		switch {
		case unit == 0:
			return append(dst, keycode.End)
		case unit < 0x80:
			unit--
		case unit < 0xC0:
			unit = unit<<8 + uint16(in.Byte()) - 0x8000 + 0x7F
		default:
			unit = unit<<10 | uint16(in.Byte())<<2 | uint16(in.Byte())>>6
		}
		if unit > highest {
			return nil
		}
		dst = keycode.AppendUnit(dst, unit)
	}
}
