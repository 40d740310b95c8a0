package resp

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// frame writes each | as CR LF.
func frame(text string) string { return strings.ReplaceAll(text, "|", "\r\n") }

func TestEncodeWritesAnArrayOfBulkStrings(t *testing.T) {
	got := Encode([]string{"SET", "é", "", "a\r\n\xff"})
	if want := frame("*4|$3|SET|$2|é|$0||$4|a|\xff|"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseAcceptsWhatRecachedAccepts(t *testing.T) {
	a := Arg{Raw: "a"}
	other := Arg{Kind: Other}
	long := strings.Repeat("x", 1_234_567)
	for _, c := range []struct {
		name, frame string
		want        []Arg
	}{
		{"bulk strings", "*2|$1|a|$0||", []Arg{a, {}}},
		{"a line break in a bulk string", "*1|$4|a|b|", []Arg{{Raw: "a\r\nb"}}},
		{"a length of seven digits", "*1|$1234567|" + long + "|", []Arg{{Raw: long}}},
		{"signs and leading zeros", "*+1|$00000001|a|", []Arg{a}},
		{"a second frame", "*1|$1|a|*1|$1|b|", []Arg{a}},
		{"a simple string", "*2|+a|+b\xffc|", []Arg{a, {Raw: "b\uFFFDc"}}},
		{"an integer", "*1|:-12|", []Arg{{Raw: "-12", Kind: Integer}}},
		{"nulls and an error", "*3|$-1|*-1|-ERR|", []Arg{other, other, other}},
		{"an array, a push and a map", "*4|*1|:1|>1|:1|%1|:1|:2|+a|", []Arg{other, other, other, a}},
		{"16 nested arrays", strings.Repeat("*1|", 16) + ":1|", []Arg{other}},
	} {
		for _, mode := range []Mode{Lenient, Strict} {
			got, err := Parse(nil, frame(c.frame), mode)
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s: got %.40v and the error %v", c.name, got, err)
			}
		}
	}
}

func TestParseSaysWhyARowHoldsNoCommand(t *testing.T) {
	for want, frames := range map[error][]string{
		errEmpty:     {""},
		errNoCommand: {"PING|", "+OK|", " *1|+a|", "*0|", "*-1|"},
		errMalformed: {
			"*x|", "*-2|", "*1|$ 1|a|", "*1|$-2|", "*1|#t|", "*1|:1.5|", "*1|:9223372036854775808|",
			"*1|%-1|", "*1|>-1|",
		},
		errTruncated: {"*2|+a|", "*1|%1|:1|", "*1|+a", "*1|:1", "*1000000|", "*1|$67108864|"},
		errTooLarge:  {"*1000001|", "*1|$67108865|", "*1|%500001|", strings.Repeat("*1|", 17) + ":1|"},
	} {
		for _, text := range frames {
			if _, err := Parse(nil, frame(text), Lenient); !errors.Is(err, want) {
				t.Errorf("%q: got the error %v, want %v", text, err, want)
			}
		}
	}
}

func TestAFrameThatIsCutAnywhereIsTruncated(t *testing.T) {
	whole := frame("*3|$3|SET|$1|k|$10|0123456789|")
	for length := 1; length < len(whole); length++ {
		if _, err := Parse(nil, whole[:length], Lenient); !errors.Is(err, errTruncated) {
			t.Errorf("%q: got the error %v", whole[:length], err)
		}
	}
}

func TestTheElementsBeforeTheDamageAreReturned(t *testing.T) {
	got, err := Parse(nil, frame("*3|$3|SET|$1|k|$10|012"), Lenient)
	if err == nil || len(got) < 2 || got[1].Raw != "k" {
		t.Errorf("got %v and the error %v", got, err)
	}
}

func TestOnlyStrictModeNoticesALengthThatIsTooShort(t *testing.T) {
	text := frame("*1|$3|hello|")
	got, err := Parse(nil, text, Lenient)
	if err != nil || got[0].Raw != "hel" {
		t.Errorf("lenient: got %v and the error %v", got, err)
	}
	if _, err := Parse(nil, text, Strict); !errors.Is(err, errMalformed) {
		t.Errorf("strict: got the error %v", err)
	}
}

func TestAnIntegerReadsAsEmptyText(t *testing.T) {
	if got := (Arg{Raw: "1", Kind: Integer}).Text(); got != "" {
		t.Errorf("got %q", got)
	}
}
