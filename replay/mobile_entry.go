package replay

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"recached/idbdump"
	"recached/replay/internal/engine"
)

// An Entry is one row of a mobile cache: MessagePack for [key, {variant: content}, deadline].
type Entry struct {
	*idbdump.Row
	// Subject is the key inside the row, which is the one that a load uses.
	Subject string
	Content Value
	// Problem is why a load skips the row. It is nil for one that has merely expired.
	Problem error
	Expired bool
}

var variants = map[string]string{"Str": engine.String, "Hash": engine.Hash, "List": engine.List, "Set": engine.Set, "ZSet": engine.ZSet, "Json": engine.JSON}

var errEntry = errors.New("the entry does not decode")

func (c *Cache) readEntries() {
	rows := c.DB.Rows(KV)
	c.Entries = make([]Entry, len(rows))
	for i := range rows {
		e := &c.Entries[i]
		e.Row = &rows[i]
		e.Problem = e.decode()
		e.Expired = e.Problem == nil && c.IsExpired(e.Content.Deadline)
		c.noteUnmodelled(KV, e.Row, e.Problem)
		if e.Problem != nil || e.Expired {
			c.Counts.Skipped++
		} else {
			c.Counts.Applied++
		}
		isEmpty := e.Content.Type != engine.String && e.Content.Type != engine.JSON && len(e.Content.Items) == 0
		if e.Problem == nil && !isEmpty && (!e.Expired || c.Lookup(e.Subject) == nil) {
			e.Content.load(c.engine, e.Subject)
		}
	}
}

// An entryReader remembers its first failure, after which it reads only zeros.
type entryReader struct {
	*msgpack.Decoder
	failed bool
}

func read[T any](r *entryReader, decode func() (T, error)) (value T) {
	if code, err := r.PeekCode(); err != nil || code == msgpcode.Nil || r.failed {
		r.failed = true
		return value
	}
	value, err := decode()
	r.failed = err != nil
	return value
}

func (r *entryReader) expect(found, wanted int) { r.failed = r.failed || found != wanted }

func (r *entryReader) text() string {
	text := read(r, r.DecodeString)
	r.failed = r.failed || !utf8.ValidString(text)
	return text
}

// bytes takes bin or str or, as the SDK does, an array of bytes.
func (r *entryReader) bytes() string {
	if code, _ := r.PeekCode(); !msgpcode.IsFixedArray(code) && code != msgpcode.Array16 && code != msgpcode.Array32 {
		return read(r, r.DecodeString)
	}
	var data []byte
	r.each(r.DecodeArrayLen, func() {
		b := read(r, r.DecodeUint64)
		data, r.failed = append(data, byte(b)), r.failed || b > 0xFF
	})
	return string(data)
}

func (r *entryReader) each(length func() (int, error), visit func()) {
	for n := read(r, length); n > 0 && !r.failed; n-- {
		visit()
	}
}

func (e *Entry) decode() error {
	r, v := &entryReader{Decoder: msgpack.NewDecoder(strings.NewReader(e.Value.Data))}, &e.Content
	r.expect(read(r, r.DecodeArrayLen), 3)
	e.Subject = r.text()
	r.expect(read(r, r.DecodeMapLen), 1)
	variant := r.text()
	switch v.Type = variants[variant]; v.Type {
	case engine.String:
		v.Text = r.bytes()
	case engine.JSON:
		v.Text = r.text()
	case engine.List:
		r.each(r.DecodeArrayLen, func() { v.Items = append(v.Items, r.bytes()) })
	case engine.Set:
		r.each(r.DecodeArrayLen, func() { v.Items = append(v.Items, r.text()) })
	case engine.Hash:
		r.each(r.DecodeMapLen, func() { v.Items = append(v.Items, r.text(), r.bytes()) })
	case engine.ZSet:
		r.each(r.DecodeArrayLen, func() {
			r.expect(read(r, r.DecodeArrayLen), 2)
			v.Items = append(v.Items, r.text(), engine.PrintScore(read(r, r.DecodeFloat64)))
		})
	default:
		if variant == "RateLimiter" {
			return fmt.Errorf("a rate limiter %w", ErrUnmodelled)
		}
		r.failed = true
	}
	if code, err := r.PeekCode(); err != nil || code != msgpcode.Nil {
		v.Deadline = max(read(r, r.DecodeUint64), 1)
	}
	if r.failed || e.Value.Kind != idbdump.Bytes {
		return errEntry
	}
	return nil
}

// EncodeEntry returns the row that a mobile SDK writes for a key.
func EncodeEntry(key string, v Value) string {
	var entry bytes.Buffer
	out := msgpack.NewEncoder(&entry)
	out.UseCompactInts(true)
	write := func(values ...any) { _ = out.EncodeMulti(values...) } // a buffer takes any of these
	_ = out.EncodeArrayLen(3)
	write(key)
	_ = out.EncodeMapLen(1)
	for variant, kind := range variants {
		if kind == v.Type {
			write(variant)
		}
	}
	switch v.Type {
	case engine.String:
		write([]byte(v.Text))
	case engine.JSON:
		write(v.Text)
	case engine.Set:
		write(append([]string{}, v.Items...))
	case engine.List:
		_ = out.EncodeArrayLen(len(v.Items))
		for _, item := range v.Items {
			write([]byte(item))
		}
	case engine.Hash:
		_ = out.EncodeMapLen(len(v.Items) / 2)
		for pair := range slices.Chunk(v.Items, 2) {
			write(pair[0], []byte(pair[1]))
		}
	case engine.ZSet:
		_ = out.EncodeArrayLen(len(v.Items) / 2)
		for pair := range slices.Chunk(v.Items, 2) {
			score, _ := engine.ParseScore(pair[1])
			_ = out.EncodeArrayLen(2)
			write(pair[0], score)
		}
	}
	if v.Deadline == 0 {
		write((*uint64)(nil))
	} else {
		write(v.Deadline)
	}
	return entry.String()
}
