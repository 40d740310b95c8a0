package replay

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"recached/replay/internal/engine"
)

// State is all the keys of a cache or a server, with their values.
type State map[string]Value

// A Value is what a key holds.
type Value struct {
	// Type is "string", "hash", "list", "set", "zset" (a sorted set) or "json".
	Type string
	// Text is a string's bytes, or a JSON document.
	Text string
	// Items are a list's items in order, or a set's members, sorted. For a hash they are field, value, field, value
	// and so on, sorted by field. For a sorted set they are member, score and so on, sorted by member.
	Items []string
	// Deadline is the key's expiry time in Unix milliseconds, or 0 if it does not expire.
	Deadline uint64
}

func valueOf(entry *engine.Entry) Value {
	text, items := entry.Content()
	return Value{Type: entry.Type, Text: text, Items: items, Deadline: entry.ExpiresAt}
}

// putInto gives a key in a store this value.
func (v *Value) putInto(store *engine.Store, key string) {
	store.Put(key, v.Type, v.Text, v.Items, v.Deadline)
}

// lookup returns a key's value, or nil if the key is missing or has expired.
func lookup(store *engine.Store, key string) *Value {
	entry := store.Find(key)
	if !store.IsLive(entry) {
		return nil
	}
	return new(valueOf(entry))
}

// State returns the keys that the app has after a reload, before it hears from the server.
func (c *Cache) State() State {
	state := make(State, len(c.keys.Entries))
	for _, entry := range c.keys.Entries {
		if c.keys.IsLive(entry) {
			state[entry.Key] = valueOf(entry)
		}
	}
	return state
}

// Lookup returns one value of [Cache.State], or nil if the key is missing or has expired.
func (c *Cache) Lookup(key string) *Value { return lookup(c.keys, key) }

// Lookup returns a key's value, or nil if the key is missing.
func (s State) Lookup(key string) *Value {
	if value, ok := s[key]; ok {
		return &value
	}
	return nil
}

// Keys returns the keys, sorted by their bytes.
func (s State) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// Same reports whether two values have the same type and content. It ignores their expiry times.
// Either may be nil, and nil is the same only as nil.
func (v *Value) Same(w *Value) bool {
	if v == nil || w == nil {
		return v == w
	}
	return v.Type == w.Type && v.Text == w.Text && slices.Equal(v.Items, w.Items)
}

// Equal is like [Value.Same], but the expiry times must be the same too.
func (v *Value) Equal(w *Value) bool { return v.Same(w) && (v == nil || v.Deadline == w.Deadline) }

// Agrees is like [Value.Same], but compares JSON documents by their data and not by their text.
// Use it between a cache and a server, whose releases may write the same number differently.
func (v *Value) Agrees(w *Value) bool {
	if v.Same(w) {
		return true
	}
	if v == nil || w == nil || v.Type != engine.JSON || w.Type != engine.JSON {
		return false
	}
	first, firstErr := canonicalJSON(v.Text)
	second, secondErr := canonicalJSON(w.Text)
	return firstErr == nil && secondErr == nil && first == second
}

// canonicalJSON rewrites a document in the form of RFC 8785, except that it does not round large integers.
func canonicalJSON(text string) (string, error) {
	doc := jsontext.Value(text)
	err := doc.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return string(doc), err
}

// Canonical returns v in the form that a cache's own values have, so that it can be compared with them.
// Fields and members are sorted, repeated ones are merged, and scores are written as Recached writes them.
func (v Value) Canonical() Value {
	if v.Type == engine.JSON {
		return v // parsing the document again could change the last digit of a number
	}
	if v.Type == engine.ZSet {
		v.Items = slices.Clone(v.Items)
		for i := 1; i < len(v.Items); i += 2 {
			if score, ok := engine.ParseScore(v.Items[i]); ok {
				v.Items[i] = engine.FormatScore(score)
			}
		}
	}
	const anyKey = ""
	store := engine.New(0, engine.ServerStore)
	v.putInto(store, anyKey)
	return valueOf(store.Entry(anyKey))
}
