package playwright

import (
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/tags"
)

// This file turns a dump's keys and values back into the JavaScript values that they stand for.

var errImpossibleDate = errors.New("it holds a time that no Date can have")

func parseText(text string) (*clone.Node, error) {
	return parseJSON(jsontext.NewDecoder(strings.NewReader(text), loneSurrogates), new(clone.Parts))
}

func nodeOfValue(value idbdump.Value) (*clone.Node, error) {
	switch value.Kind {
	case idbdump.Bytes:
		return &clone.Node{Type: clone.Uint8Array, Data: []byte(value.Data)}, nil
	case idbdump.Text:
		return &clone.Node{Type: clone.String, Data: []byte(value.Data)}, nil
	case idbdump.Unreadable:
		return nil, errors.New(value.Data)
	}
	node, err := parseText(value.Data)
	if err != nil || value.Kind == idbdump.JSON {
		return node, err
	}
	if err := tags.Check([]byte(value.Data)); err != nil {
		return nil, err
	}
	return node, replaceTags(node)
}

// replaceTags replaces each tag in n, such as {"$date":"0"}, with the value that it stands for.
// It fails for a value that Playwright cannot load.
func replaceTags(n *clone.Node) error {
	for i, name := range n.Names {
		if tags.IsTag(name) {
			return replaceTag(n, name, n.Items[i])
		}
		n.Names[i] = strings.TrimPrefix(name, "$")
	}
	for _, item := range n.Items {
		if err := replaceTags(item); err != nil {
			return err
		}
	}
	return nil
}

func replaceTag(n *clone.Node, tag string, content *clone.Node) (err error) {
	text := string(content.Data)
	*n = clone.Node{}
	switch tag {
	case "$undefined":
		n.Type = clone.Undefined
	case "$number":
		n.Type = clone.Number
		n.Number, err = strconv.ParseFloat(text, 64)
	case "$date":
		n.Type = clone.Date
		n.Number, err = strconv.ParseFloat(text, 64)
	case "$bytes":
		n.Type = clone.Uint8Array
		n.Data, err = base64.StdEncoding.DecodeString(text)
	case "$buffer":
		n.Type = clone.ArrayBuffer
		n.Data, err = base64.StdEncoding.DecodeString(text)
	case "$bigint":
		n.Type = clone.BigInt
		n.Data = content.Data
	case "$regexp":
		*n, err = clone.NewRegExp(tags.SplitRegExp(text))
	case "$set":
		*n = clone.Node{Type: clone.Set, Items: content.Items}
		err = replaceTags(n)
	case "$map":
		n.Type = clone.Map
		for _, entry := range content.Items {
			n.Items = append(n.Items, entry.Items...)
		}
		err = replaceTags(n)
	case "$boxed":
		err = cannotLoad("a Boolean, Number, String or BigInt object")
	case "$sparse":
		err = cannotLoad("an array with holes or named properties")
	default:
		*n = clone.Node{Type: clone.TypedArray, Constructor: strings.TrimPrefix(tag, "$")}
		if typedArrayKinds[n.Constructor] == "" {
			return cannotLoad("a " + n.Constructor)
		}
		n.Data, err = base64.StdEncoding.DecodeString(text)
	}
	return err
}

func nodeOfKey(key idbdump.Key) (*clone.Node, error) {
	node, err := parseText(key.String())
	if err != nil {
		return nil, err
	}
	return node, replaceKeyTags(node)
}

// replaceKeyTags is [replaceTags] for a key, in which a dump has objects for infinities, dates and bytes.
func replaceKeyTags(n *clone.Node) (err error) {
	switch {
	case n.Field("infinity") != nil:
		*n = clone.Node{Type: clone.Number, Number: math.Inf(int(n.Items[0].Number))}
	case n.Field("date") != nil:
		*n = clone.Node{Type: clone.Date, Number: n.Items[0].Number}
		if !tags.IsPossibleDate(n.Number) {
			return errImpossibleDate
		}
	case n.Field("base64") != nil:
		// As a key, a Uint8Array is the same as an ArrayBuffer, and more of Playwright's releases can load it.
		return replaceTag(n, "$bytes", n.Items[0])
	}
	for _, item := range n.Items {
		err = errors.Join(err, replaceKeyTags(item))
	}
	return err
}
