// Package jsondoc is the JSON of Recached's engine, which reads and prints as Rust's serde_json does.
package jsondoc

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 127

// ErrInvalid is for text that the engine does not accept as JSON.
var ErrInvalid = errors.New("the value is not valid JSON, or is nested deeper than 127 levels")

// A Node is a JSON value. The zero Node is null.
type Node struct {
	// fields is non-nil for an object, and items for an array.
	fields map[string]*Node
	items  []*Node
	// scalar is any other value as the engine prints it.
	scalar string
	// literal is how a fraction was written. Reading is not correctly rounded, so only this
	// spelling is sure to give the same number again.
	literal string
}

// IsNull reports whether n is null.
func (n *Node) IsNull() bool { return n.fields == nil && n.items == nil && n.scalar == "" }

// A Parser parses documents one at a time. Its zero value is ready.
type Parser struct {
	in   jsontext.Decoder
	text strings.Reader
}

// Parse reads one document.
func (p *Parser) Parse(text string) (*Node, error) {
	p.text.Reset(text)
	p.in.Reset(&p.text, jsontext.AllowDuplicateNames(true))
	node, err := p.value()
	if err != nil || strings.Trim(text[p.in.InputOffset():], " \t\r\n") != "" {
		return nil, ErrInvalid
	}
	return node, nil
}

func (p *Parser) value() (*Node, error) {
	token, err := p.in.ReadToken()
	if err != nil || p.in.StackDepth() > maxDepth {
		return nil, ErrInvalid
	}
	switch token.Kind() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return &Node{scalar: string(appendString(nil, token.String()))}, nil
	case '0':
		return number(token.String())
	case 'n':
		return &Node{}, nil
	}
	return &Node{scalar: token.String()}, nil
}

func (p *Parser) object() (*Node, error) {
	node := &Node{fields: map[string]*Node{}}
	for {
		token, err := p.in.ReadToken()
		if err != nil || token.Kind() == '}' {
			return node, err
		}
		name := token.String()
		if node.fields[name], err = p.value(); err != nil {
			return nil, err
		}
	}
}

func (p *Parser) array() (*Node, error) {
	node := &Node{items: []*Node{}}
	for p.in.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		node.items = append(node.items, item)
	}
	_, err := p.in.ReadToken()
	return node, err
}

// String returns n as the engine prints it: compact, with names sorted.
func (n *Node) String() string { return string(n.appendTo(nil, false)) }

// Source is [Node.String] with each fraction spelled so that it reads back as the same number.
func (n *Node) Source() string { return string(n.appendTo(nil, true)) }

func (n *Node) appendTo(dst []byte, literal bool) []byte {
	switch {
	case n.fields != nil:
		dst = append(dst, '{')
		for i, name := range slices.Sorted(maps.Keys(n.fields)) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = n.fields[name].appendTo(append(appendString(dst, name), ':'), literal)
		}
		return append(dst, '}')
	case n.items != nil:
		dst = append(dst, '[')
		for i, item := range n.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.appendTo(dst, literal)
		}
		return append(dst, ']')
	case literal && n.literal != "":
		return append(dst, n.literal...)
	case n.IsNull():
		return append(dst, "null"...)
	}
	return append(dst, n.scalar...)
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // it fails only on bad UTF-8, which no command lets through
	return dst
}

// Merge applies an RFC 7386 patch to n.
func (n *Node) Merge(patch *Node) {
	if patch.fields == nil {
		*n = *patch
		return
	}
	if n.fields == nil {
		*n = Node{fields: map[string]*Node{}}
	}
	for name, change := range patch.fields {
		if change.IsNull() {
			delete(n.fields, name)
		} else {
			n.field(name).Merge(change)
		}
	}
}

// field returns a field of an object, which it adds as null if absent.
func (n *Node) field(name string) *Node {
	if n.fields[name] == nil {
		n.fields[name] = &Node{}
	}
	return n.fields[name]
}
