package source

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// endless counts the bytes that it is asked for, and leaves the buffer as it is.
type endless struct{ given int64 }

func (e *endless) Read(p []byte) (int, error) {
	e.given += int64(len(p))
	return len(p), nil
}

func TestAnEndlessStreamIsRefusedAtTheLimitForWhatItStartsAs(t *testing.T) {
	for start, want := range map[string]error{
		"":                    errUnknownStreamTooLong,
		"y\ny\n":              errUnknownStreamTooLong,
		`{"format"`:           errStreamTooLong,
		"\xef\xbb\xbf\r\n{":   errStreamTooLong,
		"\xff\xfe{\x00":       errStreamTooLong,
		"SQLite format 3\x00": errStreamTooLong,
		"PK\x03\x04":          errStreamTooLong,
		"\x1f\x8b\x08":        errStreamTooLong,
	} {
		rest := &endless{}
		err := copyStream(io.Discard, io.MultiReader(strings.NewReader(start), rest))
		isEarly := rest.given < 2*maxUnknownStream
		if !errors.Is(err, want) || isEarly != errors.Is(want, errUnknownStreamTooLong) {
			t.Errorf("%q: got %v after %d bytes", start, err, rest.given)
		}
	}
}

func TestAStreamIsCopiedWholeWhateverItsLength(t *testing.T) {
	for _, length := range []int{0, 1, 511, 512, 513, 10_000} {
		content := strings.Repeat("0123456789", 1000)[:length]
		var copied bytes.Buffer
		err := copyStream(&copied, iotest.OneByteReader(strings.NewReader(content)))
		if err != nil || copied.String() != content {
			t.Errorf("got %d of %d bytes, and %v", copied.Len(), length, err)
		}
	}
}

func TestAStreamThatBreaksIsNotTakenForAShortOne(t *testing.T) {
	broken := errors.New("the connection was reset")
	for _, length := range []int{10, 10_000} {
		stream := io.MultiReader(bytes.NewReader(make([]byte, length)), iotest.ErrReader(broken))
		if err := copyStream(io.Discard, stream); !errors.Is(err, broken) {
			t.Errorf("after %d bytes, got %v", length, err)
		}
	}
}
