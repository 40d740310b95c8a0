// Package keycode is the in-memory form of IndexedDB keys: bytes that sort as the keys do.
// It is never stored.
//
//	number, date  tag, then the double in 8 bytes that sort numerically
//	string        tag, each UTF-16 unit, End
//	binary        tag, each byte as a unit, End
//	array         tag, the elements, End
//
// A unit from 2 to 0x7F is itself, so ASCII text is read back without a copy. Units 0 and 1
// follow a byte 1, and higher units follow a byte 0x80.
package keycode

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

// Tags, in the order in which IndexedDB sorts the types.
const (
	End byte = iota
	Number
	Date
	String
	Binary
	Array
)

const (
	// MaxDepth is the deepest nesting of arrays that Chromium accepts in a key.
	MaxDepth = 2000

	lowUnit  = 0x01
	highUnit = 0x80
	signBit  = 1 << 63
)

// ErrMalformed is for stored bytes that are no key.
var ErrMalformed = errors.New("the key is malformed")

// AppendFloat appends a number or a date.
func AppendFloat(dst []byte, tag byte, f float64) []byte {
	bits := math.Float64bits(f)
	if f < 0 {
		bits = ^bits
	} else {
		bits |= signBit // which also makes -0 and 0 one key
	}
	return binary.BigEndian.AppendUint64(append(dst, tag), bits)
}

// Float returns the number or date that code starts with.
func Float(code string) float64 {
	return SortedFloat(binary.BigEndian.Uint64([]byte(code[1:9])))
}

// SortedFloat undoes the bit flips that make doubles sort as integers.
func SortedFloat(bits uint64) float64 {
	if bits&signBit == 0 {
		return math.Float64frombits(^bits)
	}
	return math.Float64frombits(bits &^ signBit)
}

// AppendUnit appends one unit of a string or binary key.
func AppendUnit(dst []byte, unit uint16) []byte {
	switch {
	case unit <= lowUnit:
		return append(dst, lowUnit, byte(unit))
	case unit < highUnit:
		return append(dst, byte(unit))
	}
	return append(dst, highUnit, byte(unit>>8), byte(unit))
}

// Unit returns the unit that code starts with, and its size.
func Unit(code string) (unit uint16, size int) {
	switch code[0] {
	case lowUnit:
		return uint16(code[1]), 2
	case highUnit:
		return uint16(code[1])<<8 | uint16(code[2]), 3
	}
	return uint16(code[0]), 1
}

// ASCII returns the text of the string that code starts with, if no unit in it is escaped.
func ASCII(code string) (string, bool) {
	text := code[1:max(strings.IndexByte(code, End), 1)]
	return text, strings.IndexByte(text, lowUnit) < 0 && strings.IndexByte(text, highUnit) < 0
}

// Size returns the length of the key that code starts with.
func Size(code string) int {
	size := 1
	switch code[0] {
	case Number, Date:
		return size + 8
	case Array:
		for code[size] != End {
			size += Size(code[size:])
		}
	default:
		if text, ok := ASCII(code); ok {
			return len(text) + 2
		}
		for code[size] != End {
			_, step := Unit(code[size:])
			size += step
		}
	}
	return size + 1
}

// AppendBinary appends a whole binary key.
func AppendBinary(dst, data []byte) []byte {
	dst = append(dst, Binary)
	for _, b := range data {
		dst = AppendUnit(dst, uint16(b))
	}
	return append(dst, End)
}

// AppendUTF16 appends a whole string key from big-endian units.
func AppendUTF16(dst, units []byte) []byte {
	dst = append(dst, String)
	for ; len(units) >= 16; units = units[16:] { // eight at a time, while none needs an escape
		first, second := binary.LittleEndian.Uint64(units), binary.LittleEndian.Uint64(units[8:])
		if !plainUnits(first) || !plainUnits(second) {
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, lowBytes(first)|lowBytes(second)<<32)
	}
	for ; len(units) >= 2; units = units[2:] {
		dst = AppendUnit(dst, binary.BigEndian.Uint16(units))
	}
	return append(dst, End)
}

// plainUnits reports whether four big-endian units, loaded as one little-endian word, are all from 2 to 0x7F.
func plainUnits(four uint64) bool {
	const notASCII, twos = 0x80FF_80FF_80FF_80FF, 0x0200_0200_0200_0200
	return (four|(four-twos))&notASCII == 0
}

// lowBytes packs the low bytes of four such units into the low half of a word.
func lowBytes(four uint64) uint64 {
	pairs := (four>>8 | four>>16) & 0x0000_FFFF_0000_FFFF
	return uint64(uint32(pairs | pairs>>16))
}
