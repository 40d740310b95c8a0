// Package clone represents the JavaScript values that IndexedDB stores, which the web platform calls
// structured clones. The decoders for Chromium, Firefox and Playwright each build a tree of [Node], and
// this package converts that tree to an [idbdump.Value]. So they all agree on what a dump can hold.
package clone

import (
	"errors"
	"fmt"
	"strconv"

	"recached/idbdump/internal/jstext"
)

// MaxDepth is the deepest nesting of arrays and objects that is decoded.
const MaxDepth = 1000

// Reasons why a value is unreadable. Each is shown after "the row is unreadable:", so "it" is the value.
var (
	ErrTooDeep   = fmt.Errorf("it contains itself, or is nested deeper than the limit of %d levels", MaxDepth)
	ErrMalformed = errors.New("its stored form is cut short or malformed")
	// ErrSparse is for an array that JSON cannot represent.
	ErrSparse = Unsupported("an array with holes or named properties")
)

// Unsupported returns the error for a type that a dump cannot hold. The argument names it, as in "a Map".
func Unsupported(what string) error { return fmt.Errorf("it holds %s, which a dump cannot keep", what) }

// A Type is a JavaScript type.
type Type uint8

// The types that a dump can hold.
const (
	Literal Type = iota // null, true or false
	Undefined
	Number
	Date
	String
	Uint8Array
	ArrayBuffer
	Array
	Object
)

// A Node is one JavaScript value.
type Node struct {
	Type Type
	// Number is the value of a Number, or the milliseconds since 1970 of a Date.
	Number float64
	// Data is the text of a Literal or a String, or the bytes of a Uint8Array or an ArrayBuffer.
	Data []byte
	// Buffer is the whole ArrayBuffer behind a Uint8Array, which may show only part of it.
	Buffer []byte
	// Names holds an Object's property names, in the same order as Items.
	Names []string
	// Items holds an Array's elements, or an Object's property values.
	Items []*Node
}

// NewLiteral returns the node for null, true or false.
func NewLiteral(literal string) Node { return Node{Type: Literal, Data: []byte(literal)} }

// View returns the node for new Uint8Array(buffer, offset, length). It fails if that lies outside the buffer.
func View(buffer []byte, offset, length uint64) (Node, error) {
	size := uint64(len(buffer))
	if offset > size || length > size-offset {
		return Node{}, ErrMalformed
	}
	return Node{Type: Uint8Array, Data: buffer[offset : offset+length], Buffer: buffer}, nil
}

// ReadProperty calls next twice, for a property's name and its value, and adds the property to n.
// If n is an Array, the name must be the next index.
func (n *Node) ReadProperty(next func() (*Node, error)) error {
	name, err := next()
	if err != nil {
		return err
	}
	item, err := next()
	if err != nil {
		return err
	}
	text := string(name.Data)
	switch name.Type {
	case Number:
		text = string(jstext.AppendNumber(nil, name.Number))
	case String:
	default:
		return ErrMalformed
	}
	if n.Type == Object {
		n.Names = append(n.Names, text)
	} else if text != strconv.Itoa(len(n.Items)) {
		return ErrSparse
	}
	n.Items = append(n.Items, item)
	return nil
}
