package jsonstream

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

// A longValue is a value that is cut in two. The library gets its start, and a made-up ending. The rest is collected
// here in pieces, which are dropped if there are too many.
type longValue struct {
	scanner
	limit int

	isCut    bool
	ending   []byte
	pieces   [][]byte
	restSize int64
	// whyDropped is set if the pieces are not all there.
	whyDropped error
}

// newLongValue takes what the library holds of the value, with the punctuation before it.
func newLongValue(held []byte, limit int) *longValue {
	v := &longValue{limit: limit}
	v.scan(bytes.TrimLeft(held, ":, \t\r\n"))
	return v
}

// findCut returns the first position in data at which the value can be cut, or else len(data).
func (v *longValue) findCut(data []byte) int {
	for i, b := range data {
		if v.hasEnded {
			break
		}
		if v.canEndBefore(b) {
			v.isCut = true
			v.ending = v.closers()
			return i
		}
		v.step(b)
	}
	return len(data)
}

// takeRest reads to the end of the value.
func (v *longValue) takeRest(in *input) error {
	buffer := make([]byte, pieceSize/16)
	for !v.hasEnded {
		n, err := in.next(buffer)
		if n == 0 && err != nil {
			return err
		}
		used := v.scan(buffer[:n])
		v.add(buffer[:used])
		if used < n {
			in.unread(buffer[used:n])
		}
	}
	return nil
}

func (v *longValue) add(data []byte) {
	v.restSize += int64(len(data))
	last := len(v.pieces) - 1
	switch {
	case v.size > int64(v.limit+len(`""`)):
		v.whyDropped = arena.ErrValueTooLarge
		v.pieces = nil
	case v.whyDropped != nil:
	case last >= 0 && len(v.pieces[last])+len(data) <= pieceSize:
		v.pieces[last] = append(v.pieces[last], data...)
	default:
		v.pieces = append(v.pieces, append(make([]byte, 0, pieceSize), data...))
		// If memory is short, the measuring goes on. The value may be past the limit, and then none is needed.
		v.whyDropped = memory.Check(0)
		if v.whyDropped != nil {
			v.pieces = nil
		}
	}
}

// whole joins the rest to the start that the library has read.
func (v *longValue) whole(start []byte) (jsontext.Value, error) {
	if errors.Is(v.whyDropped, memory.ErrShort) {
		panic(v.whyDropped) // as memory.Need would have
	}
	if v.whyDropped != nil {
		return nil, v.whyDropped
	}
	start = start[:len(start)-len(v.ending)]
	whole := jsontext.Value(memory.Resize(nil, len(start)+int(v.restSize))[:0])
	whole = append(whole, start...)
	for _, piece := range v.pieces {
		whole = append(whole, piece...)
	}
	if !whole.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("a long value is not valid JSON")
	}
	return whole, nil
}
