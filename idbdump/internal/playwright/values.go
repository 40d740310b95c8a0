package playwright

import (
	"bytes"
	"encoding/base64"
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
//	{"v": "undefined"}                    also null, NaN, Infinity, -Infinity, -0
//	{"d": "2024-01-02T03:04:05.000Z"}     a Date
//	{"ab": {"b": base64}}                 an ArrayBuffer
//	{"ta": {"b": base64, "k": "ui8"}}     a typed array, here a Uint8Array
const (
	encodedArray  = "a"
	encodedObject = "o"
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
	node, err := parseJSON(jsontext.NewDecoder(bytes.NewReader(text), loneSurrogates))
	if err != nil || encoded == nil {
		return node, err
	}
	return decodeEncoded(node)
}

// parseJSON reads the next JSON value as it stands, without giving Playwright's encoding any meaning.
func parseJSON(in *jsontext.Decoder) (*clone.Node, error) {
	kind := in.PeekKind()
	if kind == '[' || kind == '{' {
		return parseJSONContainer(in, kind == '{')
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
func parseJSONContainer(in *jsontext.Decoder, isObject bool) (*clone.Node, error) {
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	more := func() bool { return in.PeekKind() != ']' && in.PeekKind() != '}' }
	next := func() (*clone.Node, error) { return parseJSON(in) }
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

// decodeEncoded converts parsed JSON in Playwright's encoding to the value that it stands for.
func decodeEncoded(n *clone.Node) (*clone.Node, error) {
	typedArrayKind := n.Field("ta").Field("k")
	switch {
	case n.Type == clone.Array && len(n.Items) > 0:
		return decodeContainer(string(n.Items[0].Data), n.Items[1:])
	case n.Type != clone.Object && n.Type != clone.Array:
		return n, nil
	case n.Field(encodedArray) != nil:
		return decodeContainer(encodedArray, n.Field(encodedArray).Items)
	case n.Field(encodedObject) != nil:
		var namesAndValues []*clone.Node
		for _, property := range n.Field(encodedObject).Items {
			namesAndValues = append(namesAndValues, property.Field("k"), property.Field("v"))
		}
		return decodeContainer(encodedObject, namesAndValues)
	case n.Field("v") != nil:
		return decodeNamedValue(string(n.Field("v").Data))
	case n.Field("d") != nil:
		return decodeDate(string(n.Field("d").Data))
	case n.Field("ab") != nil:
		return decodeBinary(clone.ArrayBuffer, n.Field("ab"))
	case typedArrayKind != nil && string(typedArrayKind.Data) == "ui8":
		return decodeBinary(clone.Uint8Array, n.Field("ta"))
	}
	return nil, clone.Unsupported("a reference, a BigInt or another special value")
}

// decodeContainer decodes the encoded elements of an array, or the encoded names and values of an object.
func decodeContainer(kind string, items []*clone.Node) (*clone.Node, error) {
	if kind != encodedArray && kind != encodedObject {
		return nil, clone.Unsupported("a Map or a Set")
	}
	more := func() bool { return len(items) > 0 }
	next := func() (*clone.Node, error) {
		if len(items) == 0 || items[0] == nil {
			return nil, clone.ErrMalformed
		}
		item := items[0]
		items = items[1:]
		return decodeEncoded(item)
	}
	return buildContainer(kind == encodedObject, more, next)
}

// decodeNamedValue decodes undefined, null, NaN, Infinity, -Infinity or -0 from its name.
func decodeNamedValue(name string) (*clone.Node, error) {
	switch name {
	case "undefined":
		return &clone.Node{Type: clone.Undefined}, nil
	case "null":
		return new(clone.NewLiteral(name)), nil
	}
	number, err := strconv.ParseFloat(name, 64)
	return &clone.Node{Type: clone.Number, Number: number}, err
}

// decodeBinary decodes an ArrayBuffer or a Uint8Array from the object that holds its bytes in base64.
func decodeBinary(kind clone.Type, n *clone.Node) (*clone.Node, error) {
	encoded := n.Field("b")
	if encoded == nil {
		return nil, clone.ErrMalformed
	}
	data, err := base64.StdEncoding.AppendDecode(nil, encoded.Data)
	return &clone.Node{Type: kind, Data: data}, err
}
