package idbdump

import (
	"maps"
	"slices"
	"strings"

	"recached/idbdump/internal/jstext"
)

// Fields returns the JSON text of each field of an object, and nil for any other value.
func (v Value) Fields() map[string]string {
	fields := map[string]string{}
	if !v.eachField(func(name, text string) { fields[name] = text }) {
		return nil
	}
	return fields
}

func (v Value) eachField(visit func(name, text string)) (isObject bool) {
	in := newDecoder(strings.NewReader(v.Data))
	return (v.Kind == JSON || v.Kind == Tagged) && eachField(in, func(field []byte) error {
		name := string(field)
		text, err := in.ReadValue()
		visit(name, string(text))
		return err
	}) == nil
}

// WithFields returns an object with some fields set to other JSON text, or removed where that is
// empty. All other fields keep their place and their value.
func (v Value) WithFields(changes map[string]string) Value {
	var members []string
	add := func(name, text string) {
		if text != "" {
			members = append(members, string(jstext.AppendQuoted(nil, name))+":"+text)
		}
	}
	left := maps.Clone(changes)
	v.eachField(func(name, text string) {
		if changed, ok := left[name]; ok {
			text = changed
		}
		add(name, text)
		delete(left, name)
	})
	for _, name := range slices.Sorted(maps.Keys(left)) {
		add(name, left[name])
	}
	if v.Data = "{" + strings.Join(members, ",") + "}"; v.Kind == Tagged {
		return v.untagged()
	}
	return v
}

// untagged returns a tagged value as plain JSON if it has no tag left, as a reader would.
func (v Value) untagged() Value {
	var plain strings.Builder
	copied := 0
	for in := newDecoder(strings.NewReader(v.Data)); ; {
		if within, read := in.StackIndex(in.StackDepth()); within != '{' || read%2 == 1 || in.PeekKind() != '"' {
			if _, err := in.ReadToken(); err != nil {
				return Value{Kind: JSON, Data: plain.String() + v.Data[copied:]}
			}
			continue
		}
		name, err := in.ReadValue()
		if start := int(in.InputOffset()) - len(name); strings.HasPrefix(string(name), `"$$`) {
			plain.WriteString(v.Data[copied : start+1])
			copied = start + 2
		} else if err != nil || strings.HasPrefix(string(name), `"$`) {
			return v
		}
	}
}
