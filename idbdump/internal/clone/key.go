package clone

import (
	"math"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/keycode"
)

// Field returns a property of an object. It is nil if there is none, or if n is nil.
func (n *Node) Field(name string) *Node {
	if n != nil {
		if i := slices.Index(n.Names, name); i >= 0 {
			return n.Items[i]
		}
	}
	return nil
}

// At returns what a key path selects, or nil.
func (n *Node) At(path idbdump.KeyPath) *Node {
	parts := &Node{Type: Array}
	for _, dotted := range path.Paths {
		part := n
		for name := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
			part = part.Field(name)
		}
		if parts.Items = append(parts.Items, part); !path.Array {
			return part
		}
	}
	return parts
}

// Key returns n as a key, or "" if it is nil or no valid key.
func (n *Node) Key() idbdump.Key {
	if n == nil || math.IsNaN(n.Number) {
		return ""
	}
	switch n.Type {
	case Number:
		return idbdump.NumberKey(n.Number)
	case Date:
		return idbdump.Key(keycode.AppendFloat(nil, keycode.Date, n.Number))
	case String:
		return idbdump.StringKey(string(n.Data))
	case Uint8Array, ArrayBuffer:
		return idbdump.Key(keycode.AppendBinary(nil, n.Data))
	case Array:
		elements := make([]idbdump.Key, len(n.Items))
		for i, item := range n.Items {
			if elements[i] = item.Key(); elements[i] == "" {
				return ""
			}
		}
		return idbdump.ArrayKey(elements...)
	}
	return ""
}
