package pack

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestEntriesAreReadOneAfterAnother(t *testing.T) {
	const limiter = "\x93\xa1r\x81\xabRateLimiter\x93\x05\xcd\xea\x60\x91\x92\x01\x02\xc0"
	const text = "\x93\xa1k\x81\xa3Str\xc4\x02hi\x07"
	reader := NewReader(strings.NewReader(limiter + text))
	first, second := reader.Entry(), reader.Entry()
	if first.Type != RateLimiter || second.Text != "hi" || second.Deadline != 7 {
		t.Errorf("got %+v and %+v", first, second)
	}
	if reader.Err() != nil || !reader.AtEnd() {
		t.Errorf("the error is %v, and the end is reached: %t", reader.Err(), reader.AtEnd())
	}
}

func TestAHugeLengthOrDepthNeedsLittleMemory(t *testing.T) {
	for _, content := range []string{
		"\xa3Str\xc6\x7f\xff\xff\xff",
		"\xa4Json\xdb\x7f\xff\xff\xff",
		"\xa4List\xdd\x7f\xff\xff\xff",
		"\xa4Hash\xdf\x7f\xff\xff\xff",
		"\xabRateLimiter" + strings.Repeat("\x91", 1<<20),
	} {
		reader := NewReader(strings.NewReader("\x93\xa1k\x81" + content))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reader.Entry()
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		if !errors.Is(reader.Err(), io.ErrUnexpectedEOF) || allocated > 8<<20 {
			t.Errorf("%.20q: got %v after allocating %d bytes", content, reader.Err(), allocated)
		}
	}
}
