package idbdump

import (
	"reflect"

	"github.com/go-json-experiment/json"
)

// A Schema is the options that an object store was created with. The zero value has no key path and no indexes.
type Schema struct {
	KeyPath       KeyPath `json:"key_path,omitzero"`
	AutoIncrement bool    `json:"auto_increment,omitzero"`
	Indexes       []Index `json:"indexes,omitempty"`
}

// An Index is the options that an index was created with. Its entries are not kept, since a browser rebuilds them.
type Index struct {
	Name       string  `json:"name"`
	KeyPath    KeyPath `json:"key_path"`
	Unique     bool    `json:"unique,omitzero"`
	MultiEntry bool    `json:"multi_entry,omitzero"`
}

// A KeyPath says where in a value its key is. The zero value is no key path.
type KeyPath struct {
	Paths []string
	// Array tells the key path ["id"] from "id".
	Array bool
}

// MarshalJSON returns p as JavaScript has it: null, a string or an array of strings.
func (p KeyPath) MarshalJSON() ([]byte, error) {
	switch {
	case p.Array:
		return json.Marshal(p.Paths)
	case len(p.Paths) == 0:
		return []byte("null"), nil
	}
	return json.Marshal(p.Paths[0])
}

// UnmarshalJSON reads what [KeyPath.MarshalJSON] returns.
func (p *KeyPath) UnmarshalJSON(text []byte) error {
	var single *string
	if json.Unmarshal(text, &single) != nil {
		*p = KeyPath{Array: true}
		return json.Unmarshal(text, &p.Paths)
	}
	*p = KeyPath{}
	if single != nil {
		p.Paths = []string{*single}
	}
	return nil
}

// Equal reports whether two object stores were created with the same options.
func (s Schema) Equal(other Schema) bool {
	if len(s.Indexes) == 0 && len(other.Indexes) == 0 {
		s.Indexes, other.Indexes = nil, nil
	}
	return reflect.DeepEqual(s, other)
}
