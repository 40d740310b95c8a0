package replay

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/textfile"
	"recached/replay/internal/engine"
)

// Bytes is a string that may hold any bytes. In JSON it is an ordinary string if it is valid UTF-8,
// and {"base64": "…"} if it is not.
type Bytes string

type base64Bytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(b)) {
		return jsontext.AppendQuote(nil, b)
	}
	return json.Marshal(base64Bytes{Base64: []byte(b)})
}

// MarshalJSONTo implements [json.MarshalerTo], which saves a copy and a second check of the text.
func (b Bytes) MarshalJSONTo(out *jsontext.Encoder) error {
	if utf8.ValidString(string(b)) {
		return out.WriteToken(jsontext.String(string(b)))
	}
	return json.MarshalEncode(out, base64Bytes{Base64: []byte(b)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(text []byte) error {
	if jsontext.Value(text).Kind() != '{' {
		return json.Unmarshal(text, (*string)(b))
	}
	var encoded base64Bytes
	err := json.Unmarshal(text, &encoded, json.RejectUnknownMembers(true))
	*b = Bytes(encoded.Base64)
	return err
}

// AsBytes converts strings that may be binary, such as a command's arguments, so that they can be written as JSON.
func AsBytes(items []string) []Bytes {
	converted := make([]Bytes, len(items))
	for i, item := range items {
		converted[i] = Bytes(item)
	}
	return converted
}

// valueJSON is a [Value] as JSON. The Go type of its content depends on the type of the value.
type valueJSON[Content any] struct {
	Type      string  `json:"type"`
	Content   Content `json:"value"`
	ExpiresAt *uint64 `json:"expires_at_ms"`
}

func marshalValue[Content any](v Value, content Content) ([]byte, error) {
	object := valueJSON[Content]{Type: v.Type, Content: content}
	if v.Deadline != 0 {
		object.ExpiresAt = &v.Deadline
	}
	return json.Marshal(object, json.Deterministic(true))
}

// MarshalJSON returns an object with the fields "type", "value" and "expires_at_ms". The value is an array for a list
// or a set, an object for a hash, an array of [member, score] for a sorted set, and otherwise [Bytes].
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

// UnmarshalJSON reads what [Value.MarshalJSON] writes. The fields and members of a collection may be in any order.
func (v *Value) UnmarshalJSON(text []byte) error {
	var object valueJSON[jsontext.Value]
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	value := Value{Type: object.Type}
	if object.ExpiresAt != nil {
		value.Deadline = max(*object.ExpiresAt, 1) // the time 0 has long passed, and must not turn into "never"
	}
	err := value.unmarshalContent(object.Content)
	*v = value.Canonical()
	return err
}

// unmarshalContent sets Text or Items, whichever suits the value's Type.
func (v *Value) unmarshalContent(content jsontext.Value) error {
	switch v.Type {
	case engine.String, engine.JSON:
		return json.Unmarshal(content, (*Bytes)(&v.Text))
	case engine.List, engine.Set:
		var items []Bytes
		err := json.Unmarshal(content, &items)
		for _, item := range items {
			v.Items = append(v.Items, string(item))
		}
		return err
	case engine.ZSet:
		var pairs [][2]string
		err := json.Unmarshal(content, &pairs)
		for _, pair := range pairs {
			v.Items = append(v.Items, pair[:]...)
		}
		return err
	case engine.Hash:
		var fields map[string]Bytes
		err := json.Unmarshal(content, &fields)
		for field, value := range fields {
			v.Items = append(v.Items, field, string(value))
		}
		return err
	}
	return fmt.Errorf("unknown type %q", v.Type)
}

// ReadState reads a JSON object whose field "state" maps each key to a [Value]. It ignores other fields.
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
