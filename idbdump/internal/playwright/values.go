package playwright

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/jstext"
)

// decode returns the value of whichever form is present.
func decode(plain, encoded jsontext.Value) (*clone.Node, error) {
	text := plain
	if encoded != nil {
		text = encoded
	}
	if text == nil {
		return nil, errors.New(`it was not saved, as some releases of Playwright do with "", 0, false and null`)
	}
	node, err := parse(jsontext.NewDecoder(bytes.NewReader(text), loneSurrogates))
	if err != nil || encoded == nil {
		return node, err
	}
	return expand(node)
}

func parse(in *jsontext.Decoder) (*clone.Node, error) {
	kind := in.PeekKind()
	if kind != '[' && kind != '{' {
		raw, err := in.ReadValue()
		node := clone.Word(string(raw))
		if err == nil && kind == '"' {
			node.Type = clone.String
			node.Data, err = jstext.AppendUnquoted(nil, raw)
		} else if kind == '0' {
			node.Type = clone.Number
			node.Number, err = strconv.ParseFloat(string(raw), 64)
		}
		return &node, err
	}
	node := &clone.Node{Type: clone.Array}
	if kind == '{' {
		node.Type = clone.Object
	}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' && in.PeekKind() != '}' {
		if kind == '{' {
			err = node.ReadProperty(func() (*clone.Node, error) { return parse(in) })
		} else {
			var item *clone.Node
			item, err = parse(in)
			node.Items = append(node.Items, item)
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return node, err
}

// expand undoes Playwright's encoding. Containers are ["a", …] and ["o", name, value, …], or in
// older releases {a: […]} and {o: [{k, v}]}. Other types are objects with one telling field.
func expand(n *clone.Node) (*clone.Node, error) {
	switch {
	case n.Type == clone.Array && len(n.Items) > 0:
		return container(string(n.Items[0].Data), n.Items[1:])
	case n.Type != clone.Object && n.Type != clone.Array:
		return n, nil
	case n.Field("a") != nil:
		return container("a", n.Field("a").Items)
	case n.Field("o") != nil:
		var pairs []*clone.Node
		for _, property := range n.Field("o").Items {
			pairs = append(pairs, property.Field("k"), property.Field("v"))
		}
		return container("o", pairs)
	case n.Field("v") != nil:
		return special(string(n.Field("v").Data))
	case n.Field("d") != nil:
		date, err := time.Parse(time.RFC3339, string(n.Field("d").Data))
		return &clone.Node{Type: clone.Date, Number: float64(date.UnixMilli())}, err
	case n.Field("ab") != nil:
		return binary(clone.ArrayBuffer, n.Field("ab"))
	case n.Field("ta").Field("k") != nil && string(n.Field("ta").Field("k").Data) == "ui8":
		return binary(clone.Uint8Array, n.Field("ta"))
	}
	return nil, clone.Unsupported("a reference, a BigInt or another special value")
}

func container(kind string, items []*clone.Node) (*clone.Node, error) {
	next := func() (item *clone.Node, err error) {
		if len(items) == 0 || items[0] == nil {
			return nil, clone.ErrMalformed
		}
		item, items = items[0], items[1:]
		return expand(item)
	}
	node := &clone.Node{Type: clone.Object}
	var err error
	switch kind {
	case "o":
		for len(items) > 0 && err == nil {
			err = node.ReadProperty(next)
		}
	case "a":
		for node.Type = clone.Array; len(items) > 0 && err == nil; {
			var item *clone.Node
			item, err = next()
			node.Items = append(node.Items, item)
		}
	default:
		err = clone.Unsupported("a Map or a Set")
	}
	if err != nil {
		return nil, err
	}
	return node, nil
}

func special(name string) (*clone.Node, error) {
	switch name {
	case "undefined":
		return &clone.Node{Type: clone.Undefined}, nil
	case "null":
		return new(clone.Word(name)), nil
	}
	number, err := strconv.ParseFloat(name, 64)
	return &clone.Node{Type: clone.Number, Number: number}, err
}

func binary(kind clone.Type, n *clone.Node) (*clone.Node, error) {
	if n.Field("b") == nil {
		return nil, clone.ErrMalformed
	}
	data, err := base64.StdEncoding.AppendDecode(nil, n.Field("b").Data)
	return &clone.Node{Type: kind, Data: data}, err
}
