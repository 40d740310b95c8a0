package clone

import (
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
)

// ValueUnder returns n as the value of a row. In a store with a key path, a value repeats its key,
// so one that differs is damaged.
func (n *Node) ValueUnder(key idbdump.Key, path *idbdump.KeyPath, kept *arena.Arena) idbdump.Value {
	value := n.Value(kept)
	if len(path.Paths) == 0 || value.Kind == idbdump.Unreadable { // such a value may contain itself
		return value
	}
	// Chromium's SQLite format stores the key path ["id"] as it does "id".
	if own := n.At(*path).Key(); own != "" && own != key && idbdump.ArrayKey(own) != key {
		return idbdump.UnreadableValue(fmt.Errorf("its value holds the key %s, so the key or the value is damaged", own))
	}
	return value
}

// PutKey puts a row's key at a dotted path, with the objects on the way. Chromium does so at each
// read from a store with a key generator, since it stores a value without the key that it generated.
func (n *Node) PutKey(path string, key idbdump.Key) error {
	name, rest, nested := strings.Cut(path, ".")
	if n.Type == Array && name != "length" {
		return ErrSparse
	}
	if n.Type != Object {
		return nil // a length is implied, and a date or a buffer loses its properties when it is cloned
	}
	i := slices.Index(n.Names, name)
	if i < 0 {
		number, generated := key.Number()
		if !generated {
			return ErrMalformed
		}
		child := &Node{Type: Number, Number: number}
		if nested {
			child = &Node{Type: Object}
		}
		i = len(n.Names)
		n.Names = append(n.Names, name)
		n.Items = append(n.Items, child)
	}
	if nested {
		return n.Items[i].PutKey(rest, key)
	}
	n.Items[i] = n.Items[i].asKey(new(len(key)))
	return nil
}

// asKey returns n as it comes back from a key, in which binary data is always an ArrayBuffer.
// A key has no more parts than bytes, which bounds the work on a damaged array that contains itself.
func (n *Node) asKey(partsLeft *int) *Node {
	*partsLeft--
	switch {
	case *partsLeft < 0:
	case n.Type == Uint8Array:
		return &Node{Type: ArrayBuffer, Data: n.Data}
	case n.Type == Array:
		array := &Node{Type: Array}
		for _, item := range n.Items {
			array.Items = append(array.Items, item.asKey(partsLeft))
		}
		return array
	}
	return n
}
