package view

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape replaces with a backslash escape each byte that is not UTF-8, and each character
// that could control a terminal, reorder the text around it or be invisible.
func Escape(text string) string {
	start := 0
	for start < len(text) && isPrintableASCII(rune(text[start])) {
		start++
	}
	if start == len(text) {
		return text
	}
	escaped := []byte(text[:start])
	for rest := text[start:]; rest != ""; {
		char, size := utf8.DecodeRuneInString(rest)
		escaped = appendEscaped(escaped, char, rest[:size])
		rest = rest[size:]
	}
	return string(escaped)
}

// appendEscaped appends one character, whose bytes in the text are raw.
func appendEscaped(out []byte, char rune, raw string) []byte {
	if isPrintableASCII(char) {
		return append(out, raw...)
	}
	if i := strings.IndexRune("\n\r\t", char); i >= 0 {
		return append(out, '\\', "nrt"[i])
	}
	switch {
	case len(raw) == 1: // a control character, or a byte that is not UTF-8
		return fmt.Appendf(out, `\x%02x`, raw[0])
	case !isUnsafe(char):
		return append(out, raw...)
	case char <= 0xFFFF:
		return fmt.Appendf(out, `\u%04x`, char)
	}
	return fmt.Appendf(out, `\U%08x`, char)
}

func isPrintableASCII(char rune) bool { return char >= ' ' && char <= '~' }

// isUnsafe reports whether a character is a control character, a format character or a line break.
// The two zero-width joiners are allowed, because emoji and languages such as Persian need them.
func isUnsafe(char rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d'
	return unicode.In(char, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && char != joiner && char != nonJoiner
}
