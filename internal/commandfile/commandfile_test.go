package commandfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestALineIsSplitAsRedisCLISplitsIt(t *testing.T) {
	for line, want := range map[string][]string{
		"  SET \t k   v  ":          {"SET", "k", "v"},
		`SET k "two words"`:         {"SET", "k", "two words"},
		`SET k ""`:                  {"SET", "k", ""},
		`SET k "a\n\t\"\\\q"`:       {"SET", "k", "a\n\t\"\\q"},
		`SET k "\x00\xFf\xzz\x4"`:   {"SET", "k", "\x00\xffxzzx4"},
		`SET k 'it\'s \n "raw"'`:    {"SET", "k", `it's \n "raw"`},
		`JSET d $ '{"a": [1, 2]}'`:  {"JSET", "d", "$", `{"a": [1, 2]}`},
		`SET user:"Ada L" C:\new`:   {"SET", "user:Ada L", `C:\new`},
		`RPUSH colours #fff "#" é😀`: {"RPUSH", "colours", "#fff", "#", "é😀"},
	} {
		commands, err := Read(strings.NewReader(line))
		if err != nil || len(commands) != 1 || !slices.Equal(commands[0].Args, want) {
			t.Errorf("%s: got %v, %v", line, commands, err)
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]error{
		`SET k "open`:       errUnclosedQuote,
		`SET k "ends in \"`: errUnclosedQuote,
		`SET k "\`:          errUnclosedQuote,
		`SET k it's`:        errUnclosedQuote,
		`JSET d $ {"a":1}`:  errAfterQuote,
		`DEL k # not used`:  errLateComment,
		"SET k caf\xe9":     errNotText,
		"S\x00E\x00T\x00":   errNotText,
	} {
		_, err := Read(strings.NewReader("# first\r\n\r\n" + line + "\r\nSET a 1"))
		syntax, isSyntax := errors.AsType[*SyntaxError](err)
		if !isSyntax || syntax.Line != 3 || !errors.Is(syntax.Cause, want) {
			t.Errorf("%q: got %v, want %v", line, err, want)
		}
	}
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	const text = "# it's a comment\nSET name Zoë\n \t\n  # another\nDEL old\n"
	want := []Command{{Line: 2, Args: []string{"SET", "name", "Zoë"}}, {Line: 5, Args: []string{"DEL", "old"}}}
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{
		text, windows, littleEndian, bigEndian,
		"\uFEFF" + windows,
		strings.ReplaceAll(text, "\n", "\r"),
		strings.TrimSuffix(text, "\n"),
		strings.Replace(text, "DEL", "\uFEFFDEL", 1),
	} {
		if got, err := Read(strings.NewReader(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", saved, got, err)
		}
	}
}

func FuzzAnyBytesCanBeQuoted(f *testing.F) {
	f.Add("a \"b\" 'c' \\ # \r\n\xff")
	f.Fuzz(func(t *testing.T, value string) {
		_, _ = Read(strings.NewReader(value)) // it must not panic
		var line strings.Builder
		for _, char := range []byte(value) {
			fmt.Fprintf(&line, `\x%02x`, char)
		}
		commands, err := Read(strings.NewReader(`SET k "` + line.String() + `"`))
		if err != nil || commands[0].Args[2] != value {
			t.Errorf("got %v, %v", commands, err)
		}
	})
}
