package replay

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/textfile"
	"recached/replay/internal/engine"
)

// State is the keys that a store holds.
type State map[string]Value

// A Value is what a key holds.
type Value struct {
	// Type is "string", "hash", "list", "set", "zset" or "json".
	Type string
	// Text is a string's bytes, or a JSON document.
	Text string
	// Items are a list's items or a set's sorted members. For a hash they are field and value in
	// turn, sorted by field, and for a sorted set member and score, sorted by member.
	Items []string
	// Deadline is when the key expires, in Unix ms, or 0.
	Deadline uint64
}

func valueOf(slot *engine.Slot) Value {
	text, items := slot.Content()
	return Value{slot.Type, text, items, slot.Deadline}
}

func (v *Value) load(store *engine.Engine, key string) {
	store.Load(key, v.Type, v.Text, v.Items, v.Deadline)
}

func lookup(store *engine.Engine, key string) *Value {
	if slot := store.Find(key); store.Live(slot) {
		return new(valueOf(slot))
	}
	return nil
}

func stateOf(store *engine.Engine) State {
	state := make(State, len(store.Slots))
	for _, slot := range store.Slots {
		if store.Live(slot) {
			state[slot.Key] = valueOf(slot)
		}
	}
	return state
}

// State returns what an offline load shows.
func (c *Cache) State() State { return stateOf(c.engine) }

// Lookup returns what an offline load shows under a key, or nil.
func (c *Cache) Lookup(key string) *Value { return lookup(c.engine, key) }

// Lookup returns the value under a key, or nil.
func (s State) Lookup(key string) *Value {
	if value, ok := s[key]; ok {
		return &value
	}
	return nil
}

// Keys returns the keys in byte order.
func (s State) Keys() []string { return slices.Sorted(maps.Keys(s)) }

// Same reports whether two values, of which either may be nil, differ at most in their deadline.
func (v *Value) Same(w *Value) bool {
	if v == nil || w == nil {
		return v == w
	}
	return v.Type == w.Type && v.Text == w.Text && slices.Equal(v.Items, w.Items)
}

// Agrees is [Value.Same] between a client and a server, whose releases may spell JSON differently.
func (v *Value) Agrees(w *Value) bool {
	if v.Same(w) || v == nil || w == nil || v.Type != engine.JSON || w.Type != engine.JSON {
		return v.Same(w)
	}
	a, b, exactIntegers := jsontext.Value(v.Text), jsontext.Value(w.Text), jsontext.CanonicalizeRawInts(false)
	return a.Canonicalize(exactIntegers) == nil && b.Canonicalize(exactIntegers) == nil && string(a) == string(b)
}

// Equal is [Value.Same] with the same deadline too.
func (v *Value) Equal(w *Value) bool { return v.Same(w) && (v == nil || v.Deadline == w.Deadline) }

// Bytes are a JSON string where they are valid UTF-8, and else {"base64": "…"}.
type Bytes string

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(b)) {
		return jsontext.AppendQuote(nil, b)
	}
	return json.Marshal(encodedBytes{[]byte(b)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(text []byte) error {
	if jsontext.Value(text).Kind() != '{' {
		return json.Unmarshal(text, (*string)(b))
	}
	var encoded encodedBytes
	err := json.Unmarshal(text, &encoded, json.RejectUnknownMembers(true))
	*b = Bytes(encoded.Base64)
	return err
}

// AsBytes converts a command or other items for JSON.
func AsBytes(items []string) []Bytes {
	converted := make([]Bytes, len(items))
	for i, item := range items {
		converted[i] = Bytes(item)
	}
	return converted
}

type valueJSON[T any] struct {
	Type     string  `json:"type"`
	Value    T       `json:"value"`
	Deadline *uint64 `json:"expires_at_ms"`
}

func marshalValue[T any](v Value, content T) ([]byte, error) {
	shaped := valueJSON[T]{Type: v.Type, Value: content}
	if v.Deadline != 0 {
		shaped.Deadline = &v.Deadline
	}
	return json.Marshal(shaped, json.Deterministic(true))
}

// MarshalJSON returns the type, the value in that type's shape, and the deadline.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Type {
	case engine.List, engine.Set:
		return marshalValue(v, AsBytes(v.Items))
	case engine.ZSet:
		return marshalValue(v, slices.Collect(slices.Chunk(v.Items, 2)))
	case engine.Hash:
		fields := map[string]Bytes{}
		for pair := range slices.Chunk(v.Items, 2) {
			fields[pair[0]] = Bytes(pair[1])
		}
		return marshalValue(v, fields)
	}
	return marshalValue(v, Bytes(v.Text))
}

// UnmarshalJSON reads what [Value.MarshalJSON] returns, with members in any order.
func (v *Value) UnmarshalJSON(text []byte) error {
	var shaped valueJSON[jsontext.Value]
	if err := json.Unmarshal(text, &shaped); err != nil {
		return err
	}
	if *v = (Value{Type: shaped.Type}); shaped.Deadline != nil {
		v.Deadline = max(*shaped.Deadline, 1)
	}
	var (
		items  []Bytes
		pairs  [][2]string
		fields map[string]Bytes
		err    error
	)
	switch v.Type {
	case engine.String, engine.JSON:
		err = json.Unmarshal(shaped.Value, (*Bytes)(&v.Text))
	case engine.List, engine.Set:
		err = json.Unmarshal(shaped.Value, &items)
	case engine.ZSet:
		err = json.Unmarshal(shaped.Value, &pairs)
	case engine.Hash:
		err = json.Unmarshal(shaped.Value, &fields)
	default:
		err = fmt.Errorf("unknown type %q", v.Type)
	}
	for _, item := range items {
		v.Items = append(v.Items, string(item))
	}
	for _, pair := range pairs {
		v.Items = append(v.Items, pair[:]...)
	}
	for field, value := range fields {
		v.Items = append(v.Items, field, string(value))
	}
	*v = v.Normal()
	return err
}

// Normal returns v as the engine would show it: sorted, and with its spelling of scores.
func (v Value) Normal() Value {
	if v.Type == engine.JSON {
		return v // reading a fraction again could change its last digit
	}
	v.Items = slices.Clone(v.Items)
	for i := 1; v.Type == engine.ZSet && i < len(v.Items); i += 2 {
		if score, ok := engine.ParseScore(v.Items[i]); ok {
			v.Items[i] = engine.PrintScore(score)
		}
	}
	store := engine.New(0, true)
	v.load(store, "")
	return valueOf(store.Slot(""))
}

// ReadState reads the "state" of the JSON that the replay command prints.
func ReadState(r io.Reader) (State, error) {
	var file struct {
		State State `json:"state"`
	}
	if err := json.UnmarshalRead(textfile.Decode(r), &file); err != nil {
		return nil, err
	}
	if file.State == nil {
		return nil, errors.New(`it has no "state" field`)
	}
	return file.State, nil
}
