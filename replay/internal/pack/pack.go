// Package pack reads the MessagePack in which Recached saves keys, in a mobile cache and in a server's snapshot.
package pack

import (
	"errors"
	"io"
	"math"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A Reader reads values one after another. After its first failure every read returns a zero value,
// so the caller needs to check for failure only once, at the end. No length in the input makes it allocate
// much more than the input holds.
type Reader struct {
	decoder *msgpack.Decoder
	err     error
}

// ErrFormat is the error for a value of another kind than the one expected.
var ErrFormat = errors.New("it holds something unexpected")

// NewReader returns a reader of the values in r.
func NewReader(r io.Reader) *Reader { return &Reader{decoder: msgpack.NewDecoder(r)} }

// Err returns the first failure. It is [io.ErrUnexpectedEOF] if the input ended too soon, and else [ErrFormat].
func (r *Reader) Err() error { return r.err }

// Require makes the reader fail unless ok is true.
func (r *Reader) Require(ok bool) {
	if !ok && r.err == nil {
		r.err = ErrFormat
	}
}

func (r *Reader) check(err error) {
	if r.err == nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		r.err = io.ErrUnexpectedEOF
	}
	r.Require(err == nil)
}

// peek returns the first byte of the next value, which says what kind it is.
func (r *Reader) peek() byte {
	code, err := r.decoder.PeekCode()
	r.check(err)
	return code
}

// AtEnd reports whether the input has no more bytes.
func (r *Reader) AtEnd() bool {
	_, err := r.decoder.PeekCode()
	return errors.Is(err, io.EOF)
}

// AtArray reports whether the next value is an array.
func (r *Reader) AtArray() bool {
	code := r.peek()
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

// readNonNil calls one of the decoder's methods. It fails on nil, which the decoder would take for a zero value.
func readNonNil[T any](r *Reader, decode func() (T, error)) (value T) {
	r.Require(r.peek() != msgpcode.Nil)
	if r.err != nil {
		return value
	}
	value, err := decode()
	r.check(err)
	return value
}

// ArrayLength reads the start of an array.
func (r *Reader) ArrayLength() int { return readNonNil(r, r.decoder.DecodeArrayLen) }

func (r *Reader) mapLength() int { return readNonNil(r, r.decoder.DecodeMapLen) }

// Repeat calls readItem count times, or until the reader fails.
func (r *Reader) Repeat(count int, readItem func()) {
	for ; count > 0 && r.err == nil; count-- {
		readItem()
	}
}

// Number reads an unsigned integer.
func (r *Reader) Number() uint64 { return readNonNil(r, r.decoder.DecodeUint64) }

// Text reads a string, which must be UTF-8.
func (r *Reader) Text() string {
	text := readNonNil(r, r.decoder.DecodeString)
	r.Require(utf8.ValidString(text))
	return text
}

// bytes reads a bin. Like Recached, it also accepts a str, or an array of numbers that are each one byte.
func (r *Reader) bytes() string {
	if !r.AtArray() {
		return readNonNil(r, r.decoder.DecodeString)
	}
	var data []byte
	r.Repeat(r.ArrayLength(), func() {
		number := r.Number()
		r.Require(number <= math.MaxUint8)
		data = append(data, byte(number))
	})
	return string(data)
}

// skipNumbers reads past a number, or arrays of numbers that are nested to any depth.
func (r *Reader) skipNumbers() {
	for left := int64(1); left > 0 && r.err == nil; left-- {
		if r.AtArray() {
			left += int64(r.ArrayLength())
		} else {
			r.Number()
		}
	}
}
