package idbdump

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jsonstream"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
	"recached/idbdump/internal/tags"
	"recached/internal/memory"
)

var errNoValue = errors.New("its value has an unknown format, " +
	"with none of the fields text, base64, json, tagged or extended. A newer recached may read it")

var errSeveralValues = errors.New("its value has more than one of the fields " +
	"text, base64, json, tagged and extended")

// problemSize is about how much memory a bad row takes apart from its message. Three bytes of a dump can make one.
const problemSize = 128

func isMalformedKey(err error) bool { return errors.Is(err, keycode.ErrMalformed) }

// readRow adds the next row to store. Only broken JSON is an error: a row with a bad value
// becomes unreadable, and one with a bad key becomes damage.
func (d *dumpReader) readRow(store *Store) error {
	start := d.stream.InputOffset()
	row := Row{Value: Value{Kind: Unreadable, Data: errNoValue.Error()}}
	hasKey, hasValue := false, false
	err := eachFieldUnchecked(d.in, func(name []byte) (err error) {
		switch string(name) {
		case "key":
			if hasKey {
				return errRepeatedName(d.in)
			}
			hasKey = true
			d.buffer, err = readKey(d.buffer[:0], d.in)
			if len(d.buffer) > arena.MaxValue {
				return jsonstream.ErrTokenTooLong
			}
			if err == nil {
				row.Key = Key(d.memory.Keep(d.buffer))
			} else if isMalformedKey(err) {
				return nil
			}
			return err
		case "value":
			if hasValue {
				return errRepeatedName(d.in)
			}
			hasValue = true
			if d.in.PeekKind() == '{' {
				return d.readValue(&row.Value)
			}
		}
		return d.stream.SkipValue()
	})
	switch {
	case err != nil:
		return err
	case row.Key == "":
		problem := "a row of " + store.Name + " has no valid key"
		damage := Damage{File: "the dump", Offset: start, Problem: problem}
		d.db.Damage = append(memory.Grow(d.db.Damage, 1), damage)
		d.memory.Spend(problemSize + len(problem))
	default:
		store.Rows = append(memory.Grow(store.Rows, 1), row)
		if row.Value.Kind == Unreadable {
			d.memory.Spend(problemSize + len(row.Value.Data))
		}
	}
	return d.memory.Err()
}

func (d *dumpReader) readValue(value *Value) error {
	seen := false
	return eachFieldUnchecked(d.in, func(name []byte) error {
		kind, field := findValueField(name)
		if field == "" {
			return d.stream.SkipValue()
		}
		raw, err := d.stream.ReadLimited(textLimit(kind))
		isTooLarge := err != nil && jsonstream.IsPassedOver(err)
		if err == nil {
			err = checkNames(raw)
		}
		switch {
		case err != nil && !isTooLarge:
			return err
		case seen:
			*value = UnreadableValue(errSeveralValues)
		case isTooLarge:
			*value = UnreadableValue(err)
		default:
			*value = d.keepValue(kind, field, raw)
		}
		seen = true
		return nil
	})
}

// textLimit is the length of the largest value of a kind in a dump, with each escape counted as one byte.
func textLimit(kind Kind) int {
	if kind == Bytes {
		return jsonstream.MaxBase64
	}
	return arena.MaxValue
}

// keepValue decodes the JSON text of a value's field.
func (d *dumpReader) keepValue(kind Kind, field string, raw []byte) Value {
	data, err := decodeValue(d.buffer[:0], kind, raw)
	if err != nil {
		return UnreadableValue(fmt.Errorf("its %s field: %w", field, err))
	}
	d.buffer = data
	if len(data) > arena.MaxValue {
		return UnreadableValue(arena.ErrValueTooLarge)
	}
	value := Value{Kind: kind, Data: d.memory.Keep(data)}
	if kind == Tagged && !tags.Any(value.Data) { // someone has edited the last tag away
		return value.untagged()
	}
	return value
}

// extendedField holds a [Tagged] value for which [tags.AreExtended] is true.
const extendedField = "extended"

// findValueField returns the kind of value that a field holds, and the field's name, which is "" for an unknown one.
func findValueField(name []byte) (Kind, string) {
	for kind, field := range valueFields {
		if field == string(name) {
			return Kind(kind), field
		}
	}
	if string(name) == extendedField {
		return Tagged, extendedField
	}
	return Unreadable, ""
}

// field names the field that holds v in a dump.
func (v Value) field() string {
	if v.Kind == Tagged && tags.AreExtended(v.Data) {
		return extendedField
	}
	return valueFields[v.Kind]
}

// decodeValue appends the Data for a value's JSON text to dst.
func decodeValue(dst []byte, kind Kind, raw []byte) ([]byte, error) {
	switch {
	case kind == JSON:
		return jstext.AppendCompactJSON(dst, raw)
	case kind == Tagged:
		text, err := jstext.AppendCompactJSON(dst, raw)
		if err != nil {
			return nil, err
		}
		return text, tags.Check(text[len(dst):])
	case kind != Bytes:
		return jstext.AppendUnquoted(dst, raw)
	case raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0: // no escapes, so it need not be unquoted first
		return appendBase64(dst, raw[1:len(raw)-1])
	}
	text, err := jstext.AppendUnquoted(nil, raw)
	if err != nil {
		return nil, err
	}
	return appendBase64(dst, text)
}

func appendBase64(dst, text []byte) ([]byte, error) {
	return base64.StdEncoding.AppendDecode(memory.Grow(dst, base64.StdEncoding.DecodedLen(len(text))), text)
}
