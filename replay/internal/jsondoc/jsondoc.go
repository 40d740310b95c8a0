// Package jsondoc holds the documents that the commands JSET and JMERGE work on.
//
// Recached is written in Rust and uses the serde_json library. This package reads and prints JSON
// exactly as that library does, so that a document shown here has the same bytes as in the app.
package jsondoc

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is how deeply serde_json lets objects and arrays nest.
const maxDepth = 127

var errInvalid = errors.New("the value is not valid JSON, or is nested deeper than 127 levels")

// A Node is a JSON value. The zero Node is null.
type Node struct {
	// fields is non-nil for an object, and items is non-nil for an array.
	fields map[string]*Node
	items  []*Node
	// scalar is a string, a number or a boolean, as Recached prints it.
	scalar string
	// original is a number as it was written. It is set only if parsing scalar would give a slightly
	// different number, which can happen because serde_json does not round correctly.
	original string
}

// IsNull reports whether n is null.
func (n *Node) IsNull() bool { return n.fields == nil && n.items == nil && n.scalar == "" }

// A Parser parses one document at a time, and reuses its buffers. The zero value is ready to use.
type Parser struct {
	// decoder is large, and most parsers are never used. So it is made for the first document.
	decoder *jsontext.Decoder
	input   strings.Reader
}

// Parse reads one document. If an object repeats a field's name, the last value is kept.
func (p *Parser) Parse(text string) (*Node, error) {
	if p.decoder == nil {
		p.decoder = new(jsontext.Decoder)
	}
	p.input.Reset(text)
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	node, err := p.readValue()
	if err != nil {
		return nil, errInvalid
	}
	trailing := text[p.decoder.InputOffset():]
	if strings.Trim(trailing, " \t\r\n") != "" {
		return nil, errInvalid
	}
	return node, nil
}

func (p *Parser) readValue() (*Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil || p.decoder.StackDepth() > maxDepth {
		return nil, errInvalid
	}
	switch token.Kind() {
	case '{':
		return p.readObject()
	case '[':
		return p.readArray()
	case '"':
		return &Node{scalar: string(appendQuoted(nil, token.String()))}, nil
	case '0':
		return parseNumber(token.String())
	case 'n':
		return &Node{}, nil
	}
	return &Node{scalar: token.String()}, nil // true or false
}

func (p *Parser) readObject() (*Node, error) {
	node := &Node{fields: map[string]*Node{}}
	for {
		token, err := p.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return node, err
		}
		name := token.String()
		value, err := p.readValue()
		if err != nil {
			return nil, err
		}
		node.fields[name] = value
	}
}

func (p *Parser) readArray() (*Node, error) {
	node := &Node{items: []*Node{}}
	for p.decoder.PeekKind() != ']' {
		item, err := p.readValue()
		if err != nil {
			return nil, err
		}
		node.items = append(node.items, item)
	}
	_, err := p.decoder.ReadToken()
	return node, err
}

// String returns n as Recached prints it: without spaces, and with the fields of each object sorted.
func (n *Node) String() string { return string(n.appendTo(nil, false)) }

// RoundTripString is like [Node.String], but parsing its result always gives the same numbers again.
// A number whose printed form would be read back differently is written as it was in the input.
func (n *Node) RoundTripString() string { return string(n.appendTo(nil, true)) }

func (n *Node) appendTo(dst []byte, useOriginal bool) []byte {
	switch {
	case n.fields != nil:
		dst = append(dst, '{')
		for i, name := range sortedNames(n.fields) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(appendQuoted(dst, name), ':')
			dst = n.fields[name].appendTo(dst, useOriginal)
		}
		return append(dst, '}')
	case n.items != nil:
		dst = append(dst, '[')
		for i, item := range n.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.appendTo(dst, useOriginal)
		}
		return append(dst, ']')
	case useOriginal && n.original != "":
		return append(dst, n.original...)
	case n.IsNull():
		return append(dst, "null"...)
	}
	return append(dst, n.scalar...)
}

func sortedNames(fields map[string]*Node) []string {
	names := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(names)
	return names
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // this fails only on invalid UTF-8, which is rejected earlier
	return dst
}

// Merge applies a JSON merge patch (RFC 7386) to n.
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
			n.ensureField(name).Merge(change)
		}
	}
}

// ensureField returns a field of an object. A missing field is first added, with the value null.
func (n *Node) ensureField(name string) *Node {
	if n.fields[name] == nil {
		n.fields[name] = &Node{}
	}
	return n.fields[name]
}
