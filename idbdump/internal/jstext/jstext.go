// Package jstext converts JavaScript strings to and from Go strings without losing anything.
//
// A JavaScript string is a list of 16-bit code units. A character such as an emoji takes two of them,
// called a surrogate pair, and a string may contain one half without the other: a lone surrogate.
// Go's standard library replaces a lone surrogate with U+FFFD, which would make different keys equal.
// This package encodes it in three bytes like any other character, an encoding known as WTF-8.
package jstext

import (
	"encoding/binary"
	"iter"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"recached/internal/memory"
)

// surrogateSize is how many bytes a lone surrogate takes.
const surrogateSize = 3

// longText is the size from which room is made for a whole result at once. Growing it bit by bit would leave
// several times its size as garbage.
const longText = 1 << 20

// AppendUnit appends one UTF-16 code unit. If dst ends with the first half of a surrogate pair and unit
// is the second half, the two are joined into one character.
func AppendUnit(dst []byte, unit uint16) []byte {
	r := rune(unit)
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(dst, r)
	}
	if len(dst) >= surrogateSize {
		start := len(dst) - surrogateSize
		joined := utf16.DecodeRune(leadingSurrogate(string(dst[start:])), r)
		if joined != utf8.RuneError {
			return utf8.AppendRune(dst[:start], joined)
		}
	}
	return append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
}

// leadingSurrogate returns the lone surrogate that s starts with, or 0.
func leadingSurrogate(s string) rune {
	if len(s) < surrogateSize || s[0] != 0xED || s[1] < 0xA0 {
		return 0
	}
	return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
}

// AppendUTF16 appends the text that data holds as UTF-16 in the given byte order.
func AppendUTF16(dst, data []byte, order binary.ByteOrder) []byte {
	if len(data) > longText {
		dst = memory.Grow(dst, len(data)/2*3)
	}
	for ; len(data) >= 2; data = data[2:] {
		dst = AppendUnit(dst, order.Uint16(data))
	}
	return dst
}

// FromLatin1 converts Latin-1 text to UTF-8. If the text is all ASCII, it returns data itself and not a copy.
func FromLatin1(data []byte) []byte {
	if isASCII(data) {
		return data
	}
	size := len(data)
	for _, b := range data {
		size += int(b / utf8.RuneSelf)
	}
	text := memory.Grow([]byte(nil), size)
	for _, b := range data {
		text = utf8.AppendRune(text, rune(b))
	}
	return text
}

// isASCII looks at eight bytes at a time, since a text can have hundreds of megabytes.
func isASCII(data []byte) bool {
	const highBits = 0x8080808080808080
	for ; len(data) >= 8; data = data[8:] {
		if binary.LittleEndian.Uint64(data)&highBits != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
}

// Units yields the UTF-16 code units of s.
func Units(s string) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		for len(s) > 0 {
			r, size := utf8.DecodeRuneInString(s)
			lone := leadingSurrogate(s)
			if lone != 0 {
				r, size = lone, surrogateSize
			}
			s = s[size:]
			high, low := utf16.EncodeRune(r)
			if high != utf8.RuneError { // r takes a surrogate pair
				if !yield(uint16(high)) {
					return
				}
				r = low
			}
			if !yield(uint16(r)) {
				return
			}
		}
	}
}

// WellFormed replaces each lone surrogate with U+FFFD, as a browser does when it encodes text.
func WellFormed(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string(utf16.Decode(slices.Collect(Units(s))))
}
