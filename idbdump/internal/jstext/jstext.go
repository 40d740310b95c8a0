// Package jstext holds JavaScript strings in Go without loss.
//
// A JavaScript string may contain half a surrogate pair, which the standard library replaces
// with U+FFFD. Here it keeps its own three bytes, an encoding known as WTF-8.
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

// AppendUnit appends one UTF-16 code unit, joining it to a high surrogate that ends dst.
func AppendUnit(dst []byte, unit uint16) []byte {
	r := rune(unit)
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(dst, r)
	}
	if start := len(dst) - 3; start >= 0 {
		if pair := utf16.DecodeRune(surrogate(string(dst[start:])), r); pair != utf8.RuneError {
			return utf8.AppendRune(dst[:start], pair)
		}
	}
	return append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
}

// surrogate returns the lone surrogate that s starts with, or 0.
func surrogate(s string) rune {
	if len(s) < 3 || s[0] != 0xED || s[1] < 0xA0 {
		return 0
	}
	return 0xD000 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
}

// AppendUTF16 appends the text that data holds as 16-bit units.
func AppendUTF16(dst, data []byte, order binary.ByteOrder) []byte {
	for ; len(data) >= 2; data = data[2:] {
		dst = AppendUnit(dst, order.Uint16(data))
	}
	return dst
}

// FromLatin1 returns the text that data holds as one unit a byte. ASCII is not copied.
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
			if lone := surrogate(s); lone != 0 {
				r, size = lone, 3
			}
			s = s[size:]
			if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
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

// AppendQuoted appends s as a JSON string of printable ASCII without "<". Such text survives
// any code page, and stays data inside a script or an HTML page.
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

// AppendUnquoted appends the text of a JSON string whose syntax has been checked.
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
			dst, rest = AppendUnit(dst, uint16(unit)), escape[5:]
		case len(escape) >= 1:
			var err error
			if dst, err = jsontext.AppendUnquote(dst, []byte{'"', '\\', escape[0], '"'}); err != nil {
				return nil, err
			}
			rest = escape[1:]
		default:
			return nil, errors.New("it ends in a backslash")
		}
	}
}

// AppendJSON appends the JSON text raw without white space, its strings as [AppendQuoted] writes them.
func AppendJSON(dst, raw []byte) ([]byte, error) {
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
	if whole := int64(n); float64(whole) == n && whole > -1<<53 && whole < 1<<53 {
		return strconv.AppendInt(dst, whole, 10)
	}
	return append(dst, jsontext.Float(n).String()...)
}
