package replay

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// An Entry is one row of a mobile cache's kv table, which holds one key.
//
// The row's value is a MessagePack array: [key, {type name: content}, expiry time]. The expiry time is in
// Unix milliseconds, or nil. The content depends on the type name:
//
//	Str   bin
//	Json  str
//	List  array of bin
//	Set   array of str
//	Hash  map from str to bin
//	ZSet  array of [member as str, score as float64]
type Entry struct {
	*idbdump.Row
	// Subject is the key inside the row's value. A reload uses this one, even if the row's own key differs.
	Subject string
	Content Value
	// Problem is why the row could not be decoded, which makes a reload skip it.
	Problem error
	// Expired is set if the row was decoded and its expiry time has passed. A reload skips such a row too.
	Expired bool
}

// entryLength is the number of elements in the array of an [Entry].
const entryLength = 3

// entryTypes maps the type names in an [Entry] to those in a [Value].
var entryTypes = map[string]string{
	"Str":  engine.String,
	"Hash": engine.Hash,
	"List": engine.List,
	"Set":  engine.Set,
	"ZSet": engine.ZSet,
	"Json": engine.JSON,
}

var errBadEntry = errors.New("the row is not in the format that the mobile SDKs write")

// decode sets Subject and Content from the row's value.
func (e *Entry) decode() error {
	reader := &entryReader{Decoder: msgpack.NewDecoder(strings.NewReader(e.Value.Data))}
	reader.expectLength(reader.DecodeArrayLen, entryLength)
	e.Subject = reader.readText()
	reader.expectLength(reader.DecodeMapLen, 1)
	typeName := reader.readText()
	if typeName == "RateLimiter" {
		return fmt.Errorf("a rate limiter %w", ErrUnmodelled)
	}
	e.Content = reader.readContent(entryTypes[typeName])
	e.Content.Deadline = reader.readExpiryTime()
	if reader.failed || e.Value.Kind != idbdump.Bytes {
		return errBadEntry
	}
	return nil
}

// An entryReader reads the parts of an [Entry]. After its first failure every read returns a zero value,
// so the caller needs to check for failure only once, at the end.
type entryReader struct {
	*msgpack.Decoder
	failed bool
}

func (r *entryReader) failUnless(ok bool) {
	if !ok {
		r.failed = true
	}
}

// readNonNil calls one of the decoder's methods. It fails on nil, which the decoder would take for a zero value.
func readNonNil[T any](r *entryReader, decode func() (T, error)) (value T) {
	code, err := r.PeekCode()
	r.failUnless(err == nil && code != msgpcode.Nil)
	if r.failed {
		return value
	}
	value, err = decode()
	r.failUnless(err == nil)
	return value
}

// expectLength reads the length of an array or a map, and fails if it is not the one wanted.
func (r *entryReader) expectLength(decodeLength func() (int, error), want int) {
	r.failUnless(readNonNil(r, decodeLength) == want)
}

// forEachItem reads the length of an array or a map, and calls readItem that many times.
func (r *entryReader) forEachItem(decodeLength func() (int, error), readItem func()) {
	for left := readNonNil(r, decodeLength); left > 0 && !r.failed; left-- {
		readItem()
	}
}

func (r *entryReader) readText() string {
	text := readNonNil(r, r.DecodeString)
	r.failUnless(utf8.ValidString(text))
	return text
}

// readBytes reads a bin. Like the SDKs, it also accepts a str, or an array of numbers that are each one byte.
func (r *entryReader) readBytes() string {
	code, _ := r.PeekCode() // if this fails, so does the read below
	isArray := msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
	if !isArray {
		return readNonNil(r, r.DecodeString)
	}
	var data []byte
	r.forEachItem(r.DecodeArrayLen, func() {
		number := readNonNil(r, r.DecodeUint64)
		r.failUnless(number <= math.MaxUint8)
		data = append(data, byte(number))
	})
	return string(data)
}

func (r *entryReader) readContent(valueType string) Value {
	value := Value{Type: valueType}
	add := func(items ...string) { value.Items = append(value.Items, items...) }
	switch valueType {
	case engine.String:
		value.Text = r.readBytes()
	case engine.JSON:
		value.Text = r.readText()
	case engine.List:
		r.forEachItem(r.DecodeArrayLen, func() { add(r.readBytes()) })
	case engine.Set:
		r.forEachItem(r.DecodeArrayLen, func() { add(r.readText()) })
	case engine.Hash:
		r.forEachItem(r.DecodeMapLen, func() { add(r.readText(), r.readBytes()) })
	case engine.ZSet:
		r.forEachItem(r.DecodeArrayLen, func() {
			r.expectLength(r.DecodeArrayLen, 2)
			member := r.readText()
			score := readNonNil(r, r.DecodeFloat64)
			add(member, engine.FormatScore(score))
		})
	default:
		r.failed = true
	}
	return value
}

// readExpiryTime returns 0 for nil, which means that the key never expires.
func (r *entryReader) readExpiryTime() uint64 {
	code, err := r.PeekCode()
	if err == nil && code == msgpcode.Nil {
		return 0
	}
	return max(readNonNil(r, r.DecodeUint64), 1) // a stored 0 has long passed, and must not turn into "never"
}

// EncodeEntry returns the value of the kv row that a mobile SDK writes for a key. [Entry] gives the format.
func EncodeEntry(key string, v Value) string {
	// The errors are ignored because writing these types to a buffer cannot fail.
	var entry bytes.Buffer
	encoder := msgpack.NewEncoder(&entry)
	encoder.UseCompactInts(true)
	_ = encoder.EncodeArrayLen(entryLength)
	_ = encoder.EncodeString(key)
	_ = encoder.EncodeMapLen(1)
	for typeName, valueType := range entryTypes {
		if valueType == v.Type {
			_ = encoder.EncodeString(typeName)
		}
	}
	encodeContent(encoder, v)
	if v.Deadline == 0 {
		_ = encoder.EncodeNil()
	} else {
		_ = encoder.EncodeUint(v.Deadline)
	}
	return entry.String()
}

// encodeContent writes a Go string as a str, and a []byte as a bin.
func encodeContent(encoder *msgpack.Encoder, v Value) {
	write := func(values ...any) { _ = encoder.EncodeMulti(values...) }
	switch v.Type {
	case engine.String:
		write([]byte(v.Text))
	case engine.JSON:
		write(v.Text)
	case engine.Set:
		_ = encoder.EncodeArrayLen(len(v.Items))
		for _, member := range v.Items {
			write(member)
		}
	case engine.List:
		_ = encoder.EncodeArrayLen(len(v.Items))
		for _, item := range v.Items {
			write([]byte(item))
		}
	case engine.Hash:
		_ = encoder.EncodeMapLen(len(v.Items) / 2)
		for pair := range slices.Chunk(v.Items, 2) {
			write(pair[0], []byte(pair[1]))
		}
	case engine.ZSet:
		_ = encoder.EncodeArrayLen(len(v.Items) / 2)
		for pair := range slices.Chunk(v.Items, 2) {
			score, _ := engine.ParseScore(pair[1])
			_ = encoder.EncodeArrayLen(2)
			write(pair[0], score)
		}
	}
}
