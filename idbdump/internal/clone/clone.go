// Package clone turns a decoded JavaScript value into an [idbdump.Value]. The decoders for V8,
// SpiderMonkey and Playwright all end here, so they agree on what a dump can hold.
package clone

import (
	"errors"
	"fmt"
	"strconv"

	"recached/idbdump/internal/jstext"
)

// MaxDepth bounds the nesting of arrays and objects.
const MaxDepth = 1000

// Errors that decoders share.
var (
	ErrTooDeep   = fmt.Errorf("it contains itself, or is nested deeper than the limit of %d levels", MaxDepth)
	ErrMalformed = errors.New("its stored form is cut short or malformed")
)

// Unsupported is the error for a type that a dump cannot hold.
func Unsupported(what string) error { return fmt.Errorf("it holds %s, which a dump cannot keep", what) }

// A Type is a JavaScript type.
type Type uint8

// The types that a dump can hold.
const (
	Literal Type = iota // null, true or false, spelled in Data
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
	Type   Type
	Number float64
	Data   []byte
	// Buffer is the size of the buffer under a Uint8Array.
	Buffer int
	// Names holds the name of each item of an Object.
	Names []string
	Items []*Node
}

// Word returns the node for null, true or false.
func Word(literal string) Node { return Node{Type: Literal, Data: []byte(literal)} }

// View returns the Uint8Array that shows part of a buffer.
func View(buffer []byte, offset, length uint64) (Node, error) {
	if size := uint64(len(buffer)); offset > size || length > size-offset {
		return Node{}, ErrMalformed
	}
	return Node{Type: Uint8Array, Data: buffer[offset : offset+length], Buffer: len(buffer)}, nil
}

// ReadProperty reads a name and a value with next, and adds them to an Object or an Array.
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

// ErrSparse is for an array that is more than a list of its elements.
var ErrSparse = Unsupported("an array with holes or named properties")
