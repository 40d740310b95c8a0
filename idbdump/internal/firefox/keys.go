package firefox

import (
	"math"

	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/keycode"
)

// A stored key is a type byte followed by its data. An array has no type byte of its own: keyArray is
// added to the type byte of its first element, and a zero byte follows its last.
//
// Firefox does not store the zero bytes at the end of a key. So here it is no error when the cursor
// reads past the end, and the zeros that it returns are the missing bytes.
const (
	keyEnd    = 0x00
	keyNumber = 0x10
	keyDate   = 0x20
	keyString = 0x30
	keyBinary = 0x40
	keyArray  = 0x50

	// maxArraysPerByte is how many nested arrays can start in one byte. After that, a new type byte follows.
	maxArraysPerByte = 3
)

// decodeKey converts a stored key to the encoding of package keycode, in buffer. It returns nil if it is malformed.
func decodeKey(buffer, data []byte) []byte {
	in := cursor.Cursor{Rest: data}
	code := appendKey(buffer[:0], &in, in.Byte(), 0, 0)
	if in.More() {
		return nil
	}
	return code
}

// appendKey decodes the key whose type byte has been read, and returns nil if it is malformed.
// One type byte can open several nested arrays, each of which adds keyArray to it. arraysInByte is how many of
// those have already been opened and subtracted from keyType.
func appendKey(dst []byte, in *cursor.Cursor, keyType byte, arraysInByte, depth int) []byte {
	switch {
	case keyType >= keyArray && depth < keycode.MaxDepth:
		return appendArray(dst, in, keyType-keyArray, arraysInByte+1, depth)
	case keyType == keyNumber:
		number := readNumber(in)
		if !math.IsNaN(number) {
			return keycode.AppendFloat(dst, keycode.Number, number)
		}
	case keyType == keyDate:
		millis := readNumber(in)
		if !math.IsNaN(millis) && !math.IsInf(millis, 0) {
			return keycode.AppendFloat(dst, keycode.Date, millis)
		}
	case keyType == keyString:
		return appendUnits(append(dst, keycode.String), in, math.MaxUint16)
	case keyType == keyBinary:
		return appendUnits(append(dst, keycode.Binary), in, math.MaxUint8)
	}
	return nil
}

// appendArray decodes an array key. elementType is the array's type byte minus keyArray, which leaves the type of
// its first element.
func appendArray(dst []byte, in *cursor.Cursor, elementType byte, arraysInByte, depth int) []byte {
	if arraysInByte == maxArraysPerByte {
		elementType = in.Byte()
		arraysInByte = 0
	}
	dst = append(dst, keycode.Array)
	for elementType != keyEnd {
		dst = appendKey(dst, in, elementType, arraysInByte, depth+1)
		if dst == nil {
			return nil
		}
		elementType = in.Byte()
		arraysInByte = 0
	}
	return append(dst, keycode.End)
}

// readNumber reads a big-endian double that was changed so that its bytes sort in numeric order.
// A negative number has its bits negated as an integer, and any other has its sign bit set.
func readNumber(in *cursor.Cursor) float64 {
	const signBit = 1 << 63
	var bits uint64
	for range 8 {
		bits = bits<<8 | uint64(in.Byte())
	}
	if bits&signBit == 0 {
		return math.Float64frombits(-bits)
	}
	return math.Float64frombits(bits &^ signBit)
}

// appendUnits decodes the 16-bit units of a string key, or the bytes of a binary key, up to a zero byte.
// It returns nil if one is greater than highest. Each is stored in one of three forms:
//
//	0xxxxxxx                    the unit plus 1, for units up to 0x7E
//	10xxxxxx xxxxxxxx           the unit minus 0x7F, for units up to 0x407E
//	11xxxxxx xxxxxxxx xx000000  the unit itself
func appendUnits(dst []byte, in *cursor.Cursor, highest uint16) []byte {
	dst, in.Rest = keycode.AppendRaisedASCII(dst, in.Rest)
	for {
		unit := uint16(in.Byte())
		switch {
		case unit == keyEnd:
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
