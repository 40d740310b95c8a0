package replay

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"recached/idbdump"
	"recached/replay/internal/engine"
	"recached/replay/internal/pack"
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

var errBadEntry = errors.New("the row is not in the format that the mobile SDKs write")

// decode sets Subject and Content from the row's value.
func (e *Entry) decode() error {
	reader := pack.NewReader(strings.NewReader(e.Value.Data))
	entry := reader.Entry()
	e.Subject = entry.Key
	if entry.Type == pack.RateLimiter {
		return fmt.Errorf("a rate limiter %w", ErrUnmodelled)
	}
	e.Content = Value{Type: entry.Type, Text: entry.Text, Items: entry.Items, Deadline: entry.Deadline}
	if reader.Err() != nil || e.Value.Kind != idbdump.Bytes {
		return errBadEntry
	}
	return nil
}

// EncodeEntry returns the value of the kv row that a mobile SDK writes for a key. [Entry] gives the format.
func EncodeEntry(key string, v Value) string {
	// The errors are ignored because writing these types to a buffer cannot fail.
	var entry bytes.Buffer
	encoder := msgpack.NewEncoder(&entry)
	encoder.UseCompactInts(true)
	_ = encoder.EncodeArrayLen(pack.EntryLength)
	_ = encoder.EncodeString(key)
	_ = encoder.EncodeMapLen(1)
	for typeName, valueType := range pack.Types {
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
