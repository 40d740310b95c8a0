package view

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unsafe reports whether a character can steer a terminal, reorder text or hide in it.
// The joiners are let through, since scripts and emoji need them.
func unsafe(r rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d'
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && r != joiner && r != nonJoiner
}

// Escape spells out unsafe characters, and bytes that are not UTF-8.
func Escape(text string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' < 0x7F-' ' {
		plain++
	}
	if plain == len(text) {
		return text
	}
	escaped := []byte(text[:plain])
	for rest := text[plain:]; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch short := strings.IndexRune("\n\r\t", r); {
		case r >= ' ' && r < 0x7F:
			escaped = append(escaped, byte(r))
		case short >= 0:
			escaped = append(escaped, '\\', "nrt"[short])
		case size == 1:
			escaped = fmt.Appendf(escaped, `\x%02x`, rest[0])
		case !unsafe(r):
			escaped = append(escaped, rest[:size]...)
		case r <= 0xFFFF:
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = fmt.Appendf(escaped, `\U%08x`, r)
		}
		rest = rest[size:]
	}
	return string(escaped)
}

// ShellLine joins a command's words so that the user's shell takes each as data.
func ShellLine(words ...string) string {
	quote, quoted := quotePOSIX, make([]string, len(words))
	if runtime.GOOS == "windows" {
		quote = quotePowerShell
	}
	for i, word := range words {
		if quoted[i] = word; word == "" || word[0] == '=' || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=+", r)
}

func quotePOSIX(word string) string {
	if Escape(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted := []byte("$'")
	for _, b := range []byte(word) {
		if needsQuotes(rune(b)) {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + "'"
}

// quotePowerShell doubles every character that PowerShell takes for a single quote.
func quotePowerShell(word string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
}
