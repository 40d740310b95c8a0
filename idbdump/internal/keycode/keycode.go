// Package keycode encodes IndexedDB keys as bytes that sort in the same order as the keys do in a
// browser. This encoding, called a key's code, exists only in memory and is never written to a file.
//
// A code starts with a tag byte that gives the key's type:
//
//	number, date  tag, then the double in 8 bytes that sort numerically
//	string        tag, each UTF-16 unit, End
//	binary        tag, each byte as a unit, End
//	array         tag, the elements, End
//
// A unit is a 16-bit number. One from 2 to 0x7F is stored as that single byte, so ASCII text can be
// read back without copying. The units 0 and 1 are stored as the byte 1 and then the unit. Higher
// units are stored as the byte 0x80 and then the unit in two big-endian bytes.
package keycode

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

// The tags, in the order in which IndexedDB sorts the types. End closes a string, binary or array key.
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

	// lowEscape and highEscape start a unit that cannot be stored as a single byte.
	lowEscape  = 0x01
	highEscape = 0x80

	signBit   = 1 << 63
	floatSize = 8
)

// ErrMalformed is the error for input that does not describe a valid key.
var ErrMalformed = errors.New("the key is malformed")

// AppendFloat appends the code of a number or a date. The tag is [Number] or [Date].
func AppendFloat(dst []byte, tag byte, f float64) []byte {
	bits := math.Float64bits(f)
	if f < 0 {
		bits = ^bits
	} else {
		bits |= signBit // this also gives -0 and 0 the same code, as IndexedDB requires
	}
	return binary.BigEndian.AppendUint64(append(dst, tag), bits)
}

// Float returns the number or date that code starts with.
func Float(code string) float64 {
	return SortedFloat(binary.BigEndian.Uint64([]byte(code[1 : 1+floatSize])))
}

// SortedFloat decodes a double that was stored so that it sorts like an unsigned integer: a negative
// number has all its bits inverted, and any other has its sign bit set.
func SortedFloat(bits uint64) float64 {
	if bits&signBit == 0 {
		return math.Float64frombits(^bits)
	}
	return math.Float64frombits(bits &^ signBit)
}

// AppendUnit appends one unit of a string or binary key.
func AppendUnit(dst []byte, unit uint16) []byte {
	switch {
	case unit <= lowEscape:
		return append(dst, lowEscape, byte(unit))
	case unit < highEscape:
		return append(dst, byte(unit))
	}
	return append(dst, highEscape, byte(unit>>8), byte(unit))
}

// Unit returns the unit that code starts with, and how many bytes it takes.
func Unit(code string) (unit uint16, size int) {
	switch code[0] {
	case lowEscape:
		return uint16(code[1]), 2
	case highEscape:
		return uint16(code[1])<<8 | uint16(code[2]), 3
	}
	return uint16(code[0]), 1
}

// ASCII returns the text of the string that code starts with, without copying it.
// It reports false if the string has an escaped unit, and must be decoded with [Unit].
func ASCII(code string) (string, bool) {
	text := code[1:max(strings.IndexByte(code, End), 1)]
	return text, strings.IndexByte(text, lowEscape) < 0 && strings.IndexByte(text, highEscape) < 0
}

// Size returns how many bytes the first key in code takes.
func Size(code string) int {
	size := 1
	switch code[0] {
	case Number, Date:
		return size + floatSize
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

// AppendBinary appends the code of a binary key.
func AppendBinary(dst, data []byte) []byte {
	dst = append(dst, Binary)
	for _, b := range data {
		dst = AppendUnit(dst, uint16(b))
	}
	return append(dst, End)
}

// AppendUTF16 appends the code of a string key, given as big-endian UTF-16.
func AppendUTF16(dst, units []byte) []byte {
	dst = append(dst, String)
	// For speed, convert eight units at a time for as long as none of them needs an escape.
	for ; len(units) >= 16; units = units[16:] {
		first := binary.LittleEndian.Uint64(units)
		second := binary.LittleEndian.Uint64(units[8:])
		if !needNoEscape(first) || !needNoEscape(second) {
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, lowBytes(first)|lowBytes(second)<<32)
	}
	for ; len(units) >= 2; units = units[2:] {
		dst = AppendUnit(dst, binary.BigEndian.Uint16(units))
	}
	return append(dst, End)
}

// AppendRaisedASCII appends units that are each stored as one byte, which is the unit plus 1. It is only a shortcut for
// speed: it converts eight at a time for as long as none of them is anything else, and returns what is left.
func AppendRaisedASCII(dst, stored []byte) (code, rest []byte) {
	const (
		ones     = 0x0101_0101_0101_0101
		highBits = 0x8080_8080_8080_8080
	)
	for ; len(stored) >= 8; stored = stored[8:] {
		eight := binary.LittleEndian.Uint64(stored)
		if (eight|(eight-3*ones))&highBits != 0 { // a byte is above 0x7F, or below 3
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, eight-ones)
	}
	return dst, stored
}

// needNoEscape reports whether four big-endian units, loaded as one little-endian word, are all from 2 to 0x7F.
func needNoEscape(four uint64) bool {
	const (
		notASCII = 0x80FF_80FF_80FF_80FF // the bits that are clear in a unit of at most 0x7F
		twos     = 0x0200_0200_0200_0200 // subtracting 2 from a unit of 0 or 1 sets one of those bits
	)
	return (four|(four-twos))&notASCII == 0
}

// lowBytes packs four units that passed [needNoEscape] into the low half of a word, one byte for each.
func lowBytes(four uint64) uint64 {
	pairs := (four>>8 | four>>16) & 0x0000_FFFF_0000_FFFF
	return uint64(uint32(pairs | pairs>>16))
}
