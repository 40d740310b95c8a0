package playwright

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/jstext"
)

// Playwright saves a key or a value as plain JSON if it can, and otherwise in an encoding of its own:
//
//	["a", element, …]                     an array, in older releases {"a": [element, …]}
//	["o", name, value, …]                 an object, in older releases {"o": [{"k": name, "v": value}, …]}
//	["m", key, value, …]                  a Map, in older releases {"m": [{"k": key, "v": value}, …]}
//	["s", member, …]                      a Set, in older releases {"s": [member, …]}
//	{"ref": 2}                            the second of those again, or in older releases the one with that "id"
//	{"bi": "-12"}                         a BigInt
//	{"r": {"p": source, "f": flags}}      a RegExp
//	{"v": "undefined"}                    also null, NaN, Infinity, -Infinity, -0
//	{"d": "2024-01-02T03:04:05.000Z"}     a Date
//	{"ab": {"b": base64}}                 an ArrayBuffer
//	{"ta": {"b": base64, "k": "ui8"}}     a typed array, here a Uint8Array
const (
	encodedArray  = "a"
	encodedObject = "o"
	encodedMap    = "m"
	encodedSet    = "s"
)

// decode returns a key or a value, given its plain and its encoded form. Playwright saves at most one of them.
func decode(plain, encoded jsontext.Value) (*clone.Node, error) {
	text := plain
	if encoded != nil {
		text = encoded
	}
	if text == nil {
		return nil, errors.New(`it was not saved: some releases of Playwright leave out "", 0, false and null`)
	}
	node, err := parseJSON(jsontext.NewDecoder(bytes.NewBuffer(text), loneSurrogates), new(clone.Parts))
	if err != nil || encoded == nil {
		return node, err
	}
	decoder := valueDecoder{finished: map[float64]container{}}
	return decoder.decode(node)
}

// parseJSON reads the next JSON value as it stands, without giving Playwright's encoding any meaning.
func parseJSON(in *jsontext.Decoder, parts *clone.Parts) (*clone.Node, error) {
	if err := parts.Add(); err != nil {
		return nil, err
	}
	kind := in.PeekKind()
	if kind == '[' || kind == '{' {
		return parseJSONContainer(in, parts, kind == '{')
	}
	raw, err := in.ReadValue()
	if err != nil {
		return nil, err
	}
	switch kind {
	case '"':
		text, err := jstext.AppendUnquoted(nil, raw)
		return &clone.Node{Type: clone.String, Data: text}, err
	case '0': // any number
		number, err := strconv.ParseFloat(string(raw), 64)
		return &clone.Node{Type: clone.Number, Number: number}, err
	}
	return new(clone.NewLiteral(string(raw))), nil
}

// parseJSONContainer reads a JSON array or object, with its brackets.
func parseJSONContainer(in *jsontext.Decoder, parts *clone.Parts, isObject bool) (*clone.Node, error) {
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	more := func() bool { return in.PeekKind() != ']' && in.PeekKind() != '}' }
	next := func() (*clone.Node, error) { return parseJSON(in, parts) }
	node, err := buildContainer(isObject, more, next)
	if err != nil {
		return nil, err
	}
	_, err = in.ReadToken()
	return node, err
}

// buildContainer makes an array or an object from what next returns, for as long as more reports true.
// For an object, next returns names and values in turn.
func buildContainer(isObject bool, more func() bool, next func() (*clone.Node, error)) (*clone.Node, error) {
	if isObject {
		object := &clone.Node{Type: clone.Object}
		for more() {
			if err := object.ReadProperty(next); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	array := &clone.Node{Type: clone.Array}
	for more() {
		item, err := next()
		if err != nil {
			return nil, err
		}
		array.Items = append(array.Items, item)
	}
	return array, nil
}
