package firefox

import (
	"strings"
	"testing"

	"recached/idbdump"
)

func keyFromJSON(t *testing.T, text string) idbdump.Key {
	t.Helper()
	var key idbdump.Key
	if err := key.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return key
}

func TestEachTypeOfKeyIsDecoded(t *testing.T) {
	for _, c := range []struct{ stored, want string }{
		{"\x10\xbf\xf0", `1`},
		{"\x10\x80", `0`},
		{"\x10\x40\x10", `-1`},
		{"\x20\xc0\x14", `{"date":5}`},
		{"\x30", `""`},
		{"\x30gpp", `"foo"`},
		{"\x30\x01\x7f", `"\u0000~"`},
		{"\x30\x80\x00\x80\x6a\xbf\xff", `"\u007f\u00e9\u407e"`},
		{"\x30\xd0\x1f\xc0\xff\xff\xc0\xf6", `"\u407f\uffff\ud800"`},
		{"\x40\x01\x80\x80", `{"base64":"AP8="}`},
		{"\x50", `[]`},
		{"\x80b\x00\x30c", `["a","b"]`},
		{"\x60\xbf\xf0\x00\x00\x00\x00\x00\x00\x10\xc0", `[1,2]`},
		{"\xa0", `[[]]`},
		{"\xa0\x30b", `[[],"a"]`},
		{"\xd0b\x00\x00\x30c", `[["a"],"b"]`},
		{"\xf0\x30b", `[[["a"]]]`},
		{"\xf0\x80b", `[[[["a"]]]]`},
	} {
		got := idbdump.Key(decodeKey(nil, []byte(c.stored)))
		if got != keyFromJSON(t, c.want) {
			t.Errorf("% X: got %q, want %s", c.stored, string(got), c.want)
		}
	}
}

func TestAMalformedKeyIsRejected(t *testing.T) {
	for name, stored := range map[string]string{
		"empty":             "",
		"unknown type":      "\x11",
		"NaN":               "\x10\xff\xf8",
		"infinite date":     "\x20\xff\xf0",
		"byte above 255":    "\x40\x80\x81",
		"bytes left over":   "\x30b\x00b",
		"bad array element": "\x80b\x00\x11",
		"nested too deeply": strings.Repeat("\xf0", 700),
	} {
		got := decodeKey(nil, []byte(stored))
		if got != nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
