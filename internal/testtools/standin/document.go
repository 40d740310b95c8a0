package standin

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const deepestDocument = 127

// A node is a JSON value. Its zero value is null.
type node struct {
	// fields is not nil for an object, and items is not nil for an array.
	fields map[string]*node
	items  []*node
	// scalar is any other value but null, as it is printed.
	scalar string
}

func (n *node) isNull() bool { return n.fields == nil && n.items == nil && n.scalar == "" }

func parseDocument(text string) (*node, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	document, err := readNode(decoder)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("trailing characters")
	}
	return document, nil
}

func readNode(decoder *jsontext.Decoder) (*node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if decoder.StackDepth() > deepestDocument {
		return nil, errors.New("recursion limit exceeded")
	}
	switch token.Kind() {
	case '{':
		return readObject(decoder)
	case '[':
		return readArray(decoder)
	case '"':
		return &node{scalar: quoted(token.String())}, nil
	case '0':
		number, err := printedNumber(token.String())
		return &node{scalar: number}, err
	case 'n':
		return &node{}, nil
	default:
		return &node{scalar: token.String()}, nil
	}
}

func readObject(decoder *jsontext.Decoder) (*node, error) {
	fields := map[string]*node{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return &node{fields: fields}, err
		}
		name := token.String()
		fields[name], err = readNode(decoder)
		if err != nil {
			return nil, err
		}
	}
}

func readArray(decoder *jsontext.Decoder) (*node, error) {
	items := []*node{}
	for decoder.PeekKind() != ']' {
		item, err := readNode(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.ReadToken()
	return &node{items: items}, err
}

// printedNumber keeps an integer of 64 bits as it is, and prints every other number as a float, as serde_json does.
func printedNumber(text string) (string, error) {
	_, signedErr := strconv.ParseInt(text, 10, 64)
	_, unsignedErr := strconv.ParseUint(text, 10, 64)
	if text != "-0" && (signedErr == nil || unsignedErr == nil) {
		return text, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "", errors.New("number out of range")
	}
	if size := math.Abs(number); size >= 1e16 || size > 0 && size < 1e-5 {
		return strings.Replace(strconv.FormatFloat(number, 'e', -1, 64), "e-0", "e-", 1), nil
	}
	printed := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(printed, ".") {
		printed += ".0"
	}
	return printed, nil
}

func quoted(text string) string {
	// The only error is for text that is not UTF-8, which was refused before.
	encoded, _ := jsontext.AppendQuote(nil, text)
	return string(encoded)
}

// String prints the value with no spaces, and with the fields of each object sorted.
func (n *node) String() string {
	var parts []string
	switch {
	case n.fields != nil:
		for _, name := range slices.Sorted(maps.Keys(n.fields)) {
			parts = append(parts, quoted(name)+":"+n.fields[name].String())
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.items != nil:
		for _, item := range n.items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case n.isNull():
		return "null"
	default:
		return n.scalar
	}
}

// merge applies a patch by RFC 7386.
func (n *node) merge(patch *node) {
	if patch.fields == nil {
		*n = *patch
		return
	}
	if n.fields == nil {
		*n = node{fields: map[string]*node{}}
	}
	for name, value := range patch.fields {
		if value.isNull() {
			delete(n.fields, name)
			continue
		}
		if n.fields[name] == nil {
			n.fields[name] = &node{}
		}
		n.fields[name].merge(value)
	}
}
