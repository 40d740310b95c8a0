package idbdump

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jstext"
	"recached/idbdump/internal/keycode"
)

var errNoValue = errors.New("its value has an unknown format, with none of the fields text, base64, json or tagged; a newer recached may read it")

func isMalformedKey(err error) bool { return errors.Is(err, keycode.ErrMalformed) }

// readRow adds the next row to store. Only broken JSON is an error: a row with a bad value
// becomes unreadable, and one with a bad key becomes damage.
func (d *dumpReader) readRow(store *Store) error {
	start := d.in.InputOffset()
	row := Row{Value: Value{Kind: Unreadable, Data: errNoValue.Error()}}
	err := eachField(d.in, func(name []byte) (err error) {
		switch string(name) {
		case "key":
			if d.scratch, err = readKey(d.scratch[:0], d.in); err == nil {
				row.Key = Key(d.kept.Keep(d.scratch))
			} else if isMalformedKey(err) {
				return nil
			}
			return err
		case "value":
			if d.in.PeekKind() == '{' {
				return d.readValue(&row.Value)
			}
		}
		return d.in.SkipValue()
	})
	switch {
	case err != nil:
		return err
	case row.Key == "":
		d.db.Damage = append(d.db.Damage, Damage{"the dump", start, "a row of " + store.Name + " has no valid key"})
	default:
		store.Rows = append(store.Rows, row)
	}
	return d.kept.Err()
}

func (d *dumpReader) readValue(value *Value) error {
	seen := false
	return eachField(d.in, func(name []byte) error {
		kind := slices.IndexFunc(valueFields[:], func(field string) bool { return field == string(name) })
		raw, err := d.in.ReadValue()
		if err != nil || kind < 0 {
			return err
		}
		if seen {
			*value = UnreadableValue(errors.New("its value has more than one of the fields text, base64, json and tagged"))
			return nil
		}
		seen = true
		data, err := decodeValue(d.scratch[:0], Kind(kind), raw)
		if err != nil {
			*value = UnreadableValue(fmt.Errorf("its %s field: %w", valueFields[kind], err))
			return nil
		}
		d.scratch, *value = data, Value{Kind: Kind(kind), Data: d.kept.Keep(data)}
		return nil
	})
}

func decodeValue(dst []byte, kind Kind, raw []byte) ([]byte, error) {
	switch {
	case len(raw) > arena.MaxValue/3*4:
		return nil, arena.ErrValueTooLarge
	case kind == JSON || kind == Tagged:
		return jstext.AppendJSON(dst, raw)
	case kind != Bytes:
		return jstext.AppendUnquoted(dst, raw)
	case raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0:
		return base64.StdEncoding.AppendDecode(dst, raw[1:len(raw)-1])
	}
	text, err := jstext.AppendUnquoted(nil, raw)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendDecode(dst, text)
}
