package jstext

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf16"
)

// The two halves of 😀, each as a lone surrogate in WTF-8.
const (
	loneHigh = "\xed\xa0\xbd"
	loneLow  = "\xed\xb8\x80"
)

func TestUTF16IsDecodedInEitherByteOrder(t *testing.T) {
	for _, c := range []struct {
		units []uint16
		want  string
	}{
		{[]uint16{'a', 0, 0xE9, 0x20AC, 0xFFFD}, "a\x00é€\uFFFD"},
		{[]uint16{0xD83D, 0xDE00}, "😀"},
		{[]uint16{0xD83D, 'a'}, loneHigh + "a"},
		{[]uint16{0xDE00, 0xD83D}, loneLow + loneHigh},
		{[]uint16{0xD83D, 0xD83D, 0xDE00}, loneHigh + "😀"},
		{[]uint16{0xD7FF, 0xDE00}, "\uD7FF" + loneLow}, // the last character below the surrogates
	} {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			data, err := binary.Append(nil, order, c.units)
			got := string(AppendUTF16(nil, data, order))
			if err != nil || got != c.want {
				t.Errorf("%X, %v: got %q, %v, want %q", c.units, order, got, err, c.want)
			}
		}
	}
}

func TestAnyStringSurvivesDecodingAndQuoting(t *testing.T) {
	alphabet := []uint16{0, '\n', '"', '\\', '<', 'u', 0x7F, 0xE9, 0xD7FF, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xFFFD}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var units []uint16
		var text []byte
		for range random.IntN(8) {
			unit := alphabet[random.IntN(len(alphabet))]
			units = append(units, unit)
			text = AppendUnit(text, unit)
		}
		unitsAgain := slices.Collect(Units(string(text)))
		if !slices.Equal(unitsAgain, units) {
			t.Fatalf("%X came back as %X", units, unitsAgain)
		}
		unquoted, err := AppendUnquoted(nil, AppendQuoted(nil, string(text)))
		if err != nil || string(unquoted) != string(text) {
			t.Fatalf("%q came back from JSON as %q, %v", text, unquoted, err)
		}
		wellFormed := WellFormed(string(text))
		if wellFormed != string(utf16.Decode(units)) {
			t.Fatalf("the well-formed text of %X is %q", units, wellFormed)
		}
	}
}

func TestLatin1IsConvertedToUTF8(t *testing.T) {
	for data, want := range map[string]string{"": "", "abc": "abc", "caf\xe9": "café", "\x80\xff": "\u0080ÿ"} {
		got := string(FromLatin1([]byte(data)))
		if got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

func TestQuotedTextIsPrintableASCIIWithoutHTMLTags(t *testing.T) {
	got := string(AppendQuoted(nil, "</script>\"\\\r\n\t\x7fé😀"+loneHigh))
	const want = `"\u003c/script>\"\\\r\n\u0009\u007f\u00e9\ud83d\ude00\ud83d"`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUnquotingKnowsEveryEscape(t *testing.T) {
	got, err := AppendUnquoted([]byte("before "), []byte(`"\b\f\n\r\t\/\"\\\u00E9é"`))
	if err != nil || string(got) != "before \b\f\n\r\t/\"\\éé" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnquotingRejectsWhatIsNotAString(t *testing.T) {
	for _, quoted := range []string{``, `"`, `12`, `"\"`, `"\x"`, `"\u12"`, `"\uzzzz"`, "\"\xff\""} {
		if got, err := AppendUnquoted(nil, []byte(quoted)); err == nil {
			t.Errorf("%q: got %q", quoted, got)
		}
	}
}

func TestJSONIsCompactedAndEscaped(t *testing.T) {
	got, err := AppendCompactJSON(nil, []byte(`{ "é" : [1.50, "a \" <", "\\", "\ud83d"] }`))
	const want = `{"\u00e9":[1.50,"a \" \u003c","\\","\ud83d"]}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
	if got, err := AppendCompactJSON(nil, []byte(`{"a`)); err == nil {
		t.Errorf("unfinished JSON gave %s", got)
	}
}

// The expected text is what String(n) returns in Node.js 20.
func TestNumbersArePrintedAsInJavaScript(t *testing.T) {
	for n, want := range map[float64]string{
		0:                     "0",
		-1.5:                  "-1.5",
		1e21:                  "1e+21",
		1e-7:                  "1e-7",
		0.000001:              "0.000001",
		123456789012345680000: "123456789012345680000",
		1 << 53:               "9007199254740992",
		1 << 62:               "4611686018427388000",
		0.30000000000000004:   "0.30000000000000004",
		5e-324:                "5e-324",
	} {
		got := string(AppendNumber(nil, n))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
