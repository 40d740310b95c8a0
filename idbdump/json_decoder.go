package idbdump

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/jstext"
)

// loneSurrogates lets through an escape for half of a surrogate pair, which a JavaScript string may hold.
// Package jstext still rejects bytes that are not UTF-8.
var loneSurrogates = jsontext.AllowInvalidUTF8(true)

// repeatedNames leaves the check for a repeated name to [eachField] and [checkNames], because the library would take
// any two lone surrogates for the same name.
var repeatedNames = jsontext.AllowDuplicateNames(true)

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, loneSurrogates, repeatedNames)
}

func errRepeatedName(in *jsontext.Decoder) error {
	return fmt.Errorf("the field %q is there twice", in.StackPointer().LastToken())
}

// checkNames fails if an object anywhere in well-formed JSON has the same name twice.
func checkNames(raw jsontext.Value) error {
	if kind := raw.Kind(); kind != '{' && kind != '[' || raw.IsValid(loneSurrogates) {
		return nil
	}
	in := newDecoder(bytes.NewReader(raw))
	var checkNext func() error
	checkNext = func() error {
		switch in.PeekKind() {
		case '{':
			return eachField(in, func([]byte) error { return checkNext() })
		case '[':
			return eachElement(in, checkNext)
		}
		return in.SkipValue()
	}
	return checkNext()
}

// eachField calls read with the name of each field of an object. read must consume the field's value,
// and the name is valid only until it does.
func eachField(in *jsontext.Decoder, read func(name []byte) error) error {
	seen := map[string]bool{}
	return eachFieldUnchecked(in, func(name []byte) error {
		if seen[string(name)] {
			return errRepeatedName(in)
		}
		seen[string(name)] = true
		return read(name)
	})
}

// eachFieldUnchecked is faster than [eachField], and leaves it to read to notice a repeated name.
func eachFieldUnchecked(in *jsontext.Decoder, read func(name []byte) error) error {
	return eachIn(in, '{', '}', func() error {
		quoted, err := in.ReadValue()
		if err != nil {
			return err
		}
		name := quoted[1 : len(quoted)-1]
		if slices.Contains(name, '\\') {
			name, err = jstext.AppendUnquoted(nil, quoted)
			if err != nil {
				return err
			}
		}
		return read(name)
	})
}

func eachElement(in *jsontext.Decoder, read func() error) error { return eachIn(in, '[', ']', read) }

func eachIn(in *jsontext.Decoder, opening, closing jsontext.Kind, read func() error) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != opening {
		return fmt.Errorf("found %s at %s, expected %s", token.Kind(), in.StackPointer(), opening)
	}
	for in.PeekKind() != closing {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = in.ReadToken()
	return err
}
