// Package jstext converts JavaScript strings to and from Go strings without losing anything.
//
// A JavaScript string is a list of 16-bit code units. A character such as an emoji takes two of them,
// called a surrogate pair, and a string may contain one half without the other: a lone surrogate.
// Go's standard library replaces a lone surrogate with U+FFFD, which would make different keys equal.
// This package encodes it in three bytes like any other character, an encoding known as WTF-8.
package jstext

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// surrogateSize is how many bytes a lone surrogate takes.
const surrogateSize = 3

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
	for ; len(data) >= 2; data = data[2:] {
		dst = AppendUnit(dst, order.Uint16(data))
	}
	return dst
}

// FromLatin1 converts Latin-1 text to UTF-8. If the text is all ASCII, it returns data itself and not a copy.
func FromLatin1(data []byte) []byte {
	if !slices.ContainsFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return data
	}
	text := make([]byte, 0, len(data)+len(data)/4)
	for _, b := range data {
		text = utf8.AppendRune(text, rune(b))
	}
	return text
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

// AppendQuoted appends s as a JSON string, escaping "<" and everything that is not printable ASCII.
// The result reads the same in any character encoding, and cannot end a script element in an HTML page.
func AppendQuoted(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for unit := range Units(s) {
		switch {
		case unit == '"' || unit == '\\':
			dst = append(dst, '\\', byte(unit))
		case unit == '\r':
			dst = append(dst, `\r`...)
		case unit == '\n':
			dst = append(dst, `\n`...)
		case unit >= ' ' && unit <= '~' && unit != '<':
			dst = append(dst, byte(unit))
		default:
			dst = append(dst, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
		}
	}
	return append(dst, '"')
}

// AppendUnquoted appends the text that a JSON string stands for, keeping lone surrogates.
// The caller must have checked the string's JSON syntax.
func AppendUnquoted(dst, quoted []byte) ([]byte, error) {
	if len(quoted) < 2 || quoted[0] != '"' {
		return nil, errors.New("it is not a JSON string")
	}
	if !utf8.Valid(quoted) {
		return nil, errors.New("its text is not UTF-8")
	}
	rest := quoted[1 : len(quoted)-1]
	for {
		plain, escape, found := bytes.Cut(rest, []byte{'\\'})
		dst = append(dst, plain...)
		switch {
		case !found:
			return dst, nil
		case len(escape) >= 5 && escape[0] == 'u':
			unit, err := strconv.ParseUint(string(escape[1:5]), 16, 16)
			if err != nil {
				return nil, err
			}
			dst = AppendUnit(dst, uint16(unit))
			rest = escape[5:]
		case len(escape) >= 1:
			var err error
			dst, err = jsontext.AppendUnquote(dst, []byte{'"', '\\', escape[0], '"'})
			if err != nil {
				return nil, err
			}
			rest = escape[1:]
		default:
			return nil, errors.New("it ends in a backslash")
		}
	}
}

// AppendCompactJSON appends the JSON text raw with its white space removed,
// and its strings escaped as by [AppendQuoted].
func AppendCompactJSON(dst, raw []byte) ([]byte, error) {
	compact := jsontext.Value(slices.Clone(raw))
	if err := compact.Compact(); err != nil {
		return nil, err
	}
	for {
		start := bytes.IndexByte(compact, '"')
		if start < 0 {
			return append(dst, compact...), nil
		}
		end := start + 1
		for ; compact[end] != '"'; end++ {
			if compact[end] == '\\' {
				end++
			}
		}
		text, err := AppendUnquoted(nil, compact[start:end+1])
		if err != nil {
			return nil, err
		}
		dst = AppendQuoted(append(dst, compact[:start]...), string(text))
		compact = compact[end+1:]
	}
}

// AppendNumber appends a finite number as JavaScript prints it.
func AppendNumber(dst []byte, n float64) []byte {
	const maxSafeInteger = 1<<53 - 1 // JavaScript's Number.MAX_SAFE_INTEGER
	whole := int64(n)
	if float64(whole) == n && whole >= -maxSafeInteger && whole <= maxSafeInteger {
		return strconv.AppendInt(dst, whole, 10)
	}
	return append(dst, jsontext.Float(n).String()...)
}
