package pack

import (
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"recached/replay/internal/engine"
)

// EntryLength is the number of elements in the array of an [Entry].
const EntryLength = 3

// RateLimiter is the [Entry.Type] of a rate limiter, whose content is not read.
const RateLimiter = "ratelimit"

// Types maps the type names in an [Entry] to the engine's.
var Types = map[string]string{
	"Str":         engine.String,
	"Hash":        engine.Hash,
	"List":        engine.List,
	"Set":         engine.Set,
	"ZSet":        engine.ZSet,
	"Json":        engine.JSON,
	"RateLimiter": RateLimiter,
}

// An Entry is one key with its value. It is saved as the array [key, {type name: content}, expiry time].
type Entry struct {
	Key string
	// Type, Text and Items are in the form that [engine.Store.Put] takes.
	Type  string
	Text  string
	Items []string
	// Deadline is the expiry time in Unix milliseconds, or 0 if the key does not expire.
	Deadline uint64
}

// Entry reads one entry.
func (r *Reader) Entry() (entry Entry) {
	r.Require(r.ArrayLength() == EntryLength)
	entry.Key = r.Text()
	r.Require(r.mapLength() == 1)
	entry.Type = Types[r.Text()]
	r.readContent(&entry)
	entry.Deadline = r.expiryTime()
	return entry
}

func (r *Reader) readContent(entry *Entry) {
	add := func(items ...string) { entry.Items = append(entry.Items, items...) }
	switch entry.Type {
	case engine.String:
		entry.Text = r.bytes()
	case engine.JSON:
		entry.Text = r.Text()
	case engine.List:
		r.Repeat(r.ArrayLength(), func() { add(r.bytes()) })
	case engine.Set:
		r.Repeat(r.ArrayLength(), func() { add(r.Text()) })
	case engine.Hash:
		r.Repeat(r.mapLength(), func() { add(r.Text(), r.bytes()) })
	case engine.ZSet:
		r.Repeat(r.ArrayLength(), func() {
			r.Require(r.ArrayLength() == 2)
			member := r.Text()
			score := readNonNil(r, r.decoder.DecodeFloat64)
			add(member, engine.FormatScore(score))
		})
	case RateLimiter:
		r.skipNumbers()
	default:
		r.Require(false)
	}
}

// expiryTime returns 0 for nil, which means that the key never expires.
func (r *Reader) expiryTime() uint64 {
	if r.peek() == msgpcode.Nil {
		r.check(r.decoder.DecodeNil())
		return 0
	}
	return max(r.Number(), 1) // a stored 0 has long passed, and must not turn into "never"
}
