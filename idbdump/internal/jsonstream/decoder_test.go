package jsonstream

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
)

var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

var samples = []string{
	`"plain text"`,
	`"\u00e9\\\"\n\ud83d\ude00é]}"`,
	`{"a\"": "b", "c,": [1, 2.5e3, {"d": null}, "]"], "e": {} , "f" : [ ] }`,
	`[[["x"]], true, -1]`,
	`1234567890`,
}

// startList returns a decoder that has read the "[" of a list with the value and a 7, and cuts values at longFrom.
func startList(t *testing.T, value string, longFrom int, wrap func(io.Reader) io.Reader) *Decoder {
	t.Helper()
	d := NewDecoder(wrap(strings.NewReader("[ "+value+" ,7]")), lenient...)
	d.input.longFrom = longFrom
	if _, err := d.ReadToken(); err != nil {
		t.Fatal(err)
	}
	return d
}

func expectSeven(t *testing.T, d *Decoder, value string) {
	t.Helper()
	next, err := d.ReadLimited(100)
	if wantOffset := int64(len("[ " + value + " ,7")); err != nil || string(next) != "7" || d.InputOffset() != wantOffset {
		t.Errorf("after %s: got %s, %v at %d", value, next, err, d.InputOffset())
	}
}

func TestAValueIsTheSameWhereverItIsCut(t *testing.T) {
	for _, value := range samples {
		for longFrom := range len(value) + 2 {
			for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
				d := startList(t, value, longFrom, wrap)
				if got, err := d.ReadLimited(100); err != nil || string(got) != value {
					t.Errorf("%s cut from %d: got %s, %v", value, longFrom, got, err)
				}
				expectSeven(t, d, value)

				d = startList(t, value, longFrom, wrap)
				if err := d.SkipValue(); err != nil {
					t.Errorf("skip %s cut from %d: %v", value, longFrom, err)
				}
				expectSeven(t, d, value)
			}
		}
	}
}

func TestTheLimitCountsAnEscapeAsOneByte(t *testing.T) {
	for value, want := range map[string]error{
		`"0123456789"`:                           nil,
		`"0123456789a"`:                          arena.ErrValueTooLarge,
		`"` + strings.Repeat(`\u0000`, 10) + `"`: nil,
		`"` + strings.Repeat(`\u0000`, 11) + `"`: arena.ErrValueTooLarge,
		`[1,   2,    3,    4,     5]`:            nil,
		`[1,2,3,4,5,6]`:                          arena.ErrValueTooLarge,
	} {
		d := startList(t, value, 3, iotest.OneByteReader)
		if _, err := d.ReadLimited(10); !errors.Is(err, want) || IsPassedOver(err) != (want != nil) {
			t.Errorf("%s: got %v", value, err)
		}
		expectSeven(t, d, value)
	}
}

func FuzzReadLimited(f *testing.F) {
	for _, value := range append(samples, `"cut sho`, `[1,2}`, `[1,,2]`, `{"a":1,"b"}`, `"ab\x"`, "\"ab\n\"") {
		f.Add([]byte(value), uint8(2))
	}
	f.Fuzz(func(t *testing.T, data []byte, longFrom uint8) {
		want, wantErr := jsontext.NewDecoder(bytes.NewReader(data), lenient...).ReadValue()
		d := NewDecoder(iotest.OneByteReader(bytes.NewReader(data)), lenient...)
		d.input.longFrom = int(longFrom)
		got, err := d.ReadLimited(len(data))
		if (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
			t.Errorf("got %q, %v, want %q, %v", got, err, want, wantErr)
		}
	})
}
