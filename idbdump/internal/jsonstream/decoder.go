// Package jsonstream reads JSON of any size within the limits on memory.
//
// A [jsontext.Decoder] holds each value whole in a buffer that it doubles, and has no limit. So it would take a
// gigabyte to find out that a value is past the limit of 256 MiB. This package stands between it and the input.
package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

const (
	// MaxBase64 is the length of the largest value in base64.
	MaxBase64 = (arena.MaxValue + 2) / 3 * 4
	// maxToken is the most that the library may hold at once. It leaves room for the punctuation around a value.
	maxToken = MaxBase64 + 1<<10
	// pieceSize is how much of a long value is read at a time.
	pieceSize = 1 << 20
)

// ErrTokenTooLong is the error for a key, a name or other text that is too long to read, and cannot be passed over.
var ErrTokenTooLong = fmt.Errorf("a text in it cannot be read: %w", arena.ErrValueTooLarge)

// A Decoder is a [jsontext.Decoder] whose methods may panic as [memory.Need] does.
type Decoder struct {
	*jsontext.Decoder
	input input
}

// NewDecoder returns a decoder that reads from r.
func NewDecoder(r io.Reader, options ...jsontext.Options) *Decoder {
	d := &Decoder{input: input{source: r, longFrom: 4 * pieceSize}}
	d.Decoder = jsontext.NewDecoder(&d.input, options...)
	d.input.decoder = d.Decoder
	return d
}

// InputOffset returns the offset in the input of the end of what was read last.
func (d *Decoder) InputOffset() int64 { return d.Decoder.InputOffset() + d.input.hidden }

// ReadLimited is like ReadValue. But it passes over a value that is plainly longer than limit, and returns
// [arena.ErrValueTooLarge], after which reading can go on. White space, and all but one byte of each escape, do not
// count. Nor is a value of a few megabytes measured, so the caller must check the exact size.
func (d *Decoder) ReadLimited(limit int) (jsontext.Value, error) {
	in := &d.input
	in.isLimited, in.limit = true, limit
	start, err := d.ReadValue()
	long := in.long
	in.isLimited, in.long = false, nil
	if err != nil || long == nil || !long.isCut {
		return start, err
	}
	in.hidden += long.restSize - int64(len(long.ending))
	return long.whole(start)
}

// SkipValue passes over the next value, however long the strings in it are.
func (d *Decoder) SkipValue() (err error) {
	for depth := d.StackDepth(); ; {
		switch kind := d.PeekKind(); {
		case kind == '"', d.StackDepth() == depth && kind != '{' && kind != '[':
			_, err = d.ReadLimited(0)
		default:
			_, err = d.ReadToken()
		}
		if err != nil && !IsPassedOver(err) {
			return err
		}
		if d.StackDepth() == depth {
			return nil
		}
	}
}

// IsPassedOver reports whether an error from [Decoder.ReadLimited] is about only that value.
func IsPassedOver(err error) bool {
	return errors.Is(err, arena.ErrValueTooLarge) && !errors.Is(err, ErrTokenTooLong)
}

// An input is what the library reads from.
type input struct {
	source  io.Reader
	decoder *jsontext.Decoder
	// ahead comes before the rest of source.
	ahead bytes.Buffer
	// unchecked counts the bytes since memory was last checked.
	unchecked int
	// hidden counts the bytes of the source that the library has not seen.
	hidden int64

	// longFrom is how much of one value the library gets before the rest is kept from it.
	longFrom int
	// isLimited and limit are set during [Decoder.ReadLimited], and long once its value has proved long.
	isLimited bool
	limit     int
	long      *longValue
}

func (in *input) Read(p []byte) (int, error) {
	held := in.decoder.UnreadBuffer()
	if len(held) > maxToken {
		return 0, ErrTokenTooLong
	}
	if in.isLimited && in.long == nil && len(held) >= in.longFrom {
		in.long = newLongValue(held, in.limit)
	}
	n, err := in.next(p)
	in.checkMemory(len(held), n, len(p))
	if in.long == nil || in.long.isCut {
		return n, err
	}
	cut := in.long.findCut(p[:n])
	if cut == n {
		return n, err
	}
	in.unread(p[cut:n])
	if err := in.long.takeRest(in); err != nil {
		return 0, err
	}
	in.unread(in.long.ending)
	return cut, nil
}

// checkMemory is called when the library holds some bytes, and gets more in the room that it has left.
func (in *input) checkMemory(held, more, room int) {
	in.unchecked += more
	size := held + room
	willDouble := held < size/4*3 && held+more >= size/4*3
	if willDouble && size >= pieceSize {
		memory.Need(2 * size)
	} else if in.unchecked >= pieceSize/16 { // what the caller makes of small values adds up
		in.unchecked = 0
		memory.Need(0)
	}
}

func (in *input) next(p []byte) (int, error) {
	if in.ahead.Len() > 0 {
		return in.ahead.Read(p)
	}
	return in.source.Read(p)
}

func (in *input) unread(data []byte) {
	in.ahead = *bytes.NewBuffer(append(bytes.Clone(data), in.ahead.Bytes()...))
}
