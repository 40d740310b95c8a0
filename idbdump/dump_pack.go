package idbdump

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/keycode"
)

var errPack = errors.New(`found a list where a row belongs, expected {"key": ..., "value": ...}`)

// A pack is the form in which a running browser sends rows of bytes: see packRows in page.js.
// No file is written so.
type pack struct {
	words  []Key
	keys   []Key
	sizes  []uint32
	joined []byte
}

// readPack adds the rows of the next pack to store.
func (d *dumpReader) readPack(store *Store) error {
	var p pack
	parts := []func() error{
		func() error { return json.UnmarshalDecode(d.in, &p.words) },
		func() error { return eachElement(d.in, func() error { return d.readShortKey(&p) }) },
		func() error { return json.UnmarshalDecode(d.in, &p.sizes) },
		func() error { return json.UnmarshalDecode(d.in, &p.joined) },
	}
	err := eachElement(d.in, func() error {
		if len(parts) == 0 {
			return errPack
		}
		read := parts[0]
		parts = parts[1:]
		return read()
	})
	var broken *jsontext.SyntacticError
	switch {
	case errors.As(err, &broken), errors.Is(err, arena.ErrTooLarge):
		return err
	case err != nil, len(parts) > 0, len(p.sizes) != len(p.keys):
		return errPack
	}
	for i, size := range p.sizes {
		if int(size) > len(p.joined) {
			return errPack
		}
		row := Row{Key: p.keys[i]}
		if size > arena.MaxValue {
			row.Value = UnreadableValue(arena.ErrValueTooLarge)
		} else {
			row.Value = Value{Kind: Bytes, Data: d.kept.Keep(p.joined[:size])}
		}
		store.Rows = append(store.Rows, row)
		p.joined = p.joined[size:]
	}
	if len(p.joined) > 0 {
		return errPack
	}
	return d.kept.Err()
}

func (d *dumpReader) readShortKey(p *pack) error {
	d.scratch = append(d.scratch[:0], keycode.Array)
	err := eachElement(d.in, func() (err error) {
		if d.in.PeekKind() != '[' {
			d.scratch, err = readKey(d.scratch, d.in)
			return err
		}
		return eachElement(d.in, func() error {
			token, err := d.in.ReadToken()
			if err != nil {
				return err
			}
			if token.Kind() != '0' || token.Uint() >= uint64(len(p.words)) || len(d.scratch) > arena.MaxValue {
				return errPack
			}
			d.scratch = append(d.scratch, p.words[token.Uint()]...)
			return nil
		})
	})
	if err != nil {
		return err
	}
	d.scratch = append(d.scratch, keycode.End)
	p.keys = append(p.keys, Key(d.kept.Keep(d.scratch)))
	return d.kept.Err()
}
