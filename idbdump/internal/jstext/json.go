package jstext

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/memory"
)

// AppendQuoted appends s as a JSON string, escaping "<" and everything that is not printable ASCII.
// The result reads the same in any character encoding, and cannot end a script element in an HTML page.
func AppendQuoted(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	if len(s) > longText {
		dst = memory.Grow(dst, QuotedSize(s)+spareAfterText)
	}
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

// spareAfterText is room for the brackets that a caller adds after a long string.
const spareAfterText = 64

// QuotedSize returns how many bytes [AppendQuoted] appends for well-formed text.
func QuotedSize[Text string | []byte](text Text) int {
	const escape = len(`\u0000`)
	size := len(`""`)
	for i := range len(text) {
		switch b := text[i]; {
		case b == '"' || b == '\\' || b == '\r' || b == '\n':
			size += 2
		case b >= ' ' && b <= '~' && b != '<':
			size++
		case b >= 0xF0: // the character takes a surrogate pair
			size += 2 * escape
		case utf8.RuneStart(b):
			size += escape
		}
	}
	return size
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
	if len(rest) > longText {
		dst = memory.Grow(dst, len(rest))
	}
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
	if len(raw) > longText {
		dst = memory.Grow(dst, len(raw)+spareAfterText)
		memory.Need(3 * len(raw)) // for the copy, the library's own copy, and the longest string
	}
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
