package idbdump

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/jsonstream"
	"recached/idbdump/internal/keycode"
	"recached/internal/memory"
)

var errNotAPack = errors.New(`found a list where a row belongs, expected {"key": ..., "value": ...}`)

// packedRows, or a pack, is the short form in which a running browser sends rows of bytes under array keys:
//
//	[words, keys, sizes, base64]
//
// Each element of a key is a number, or [n] for the nth of the words. The values are joined into one
// base64 string, and sizes says where to cut it. packRows in internal/page/jobs.js writes it. No file holds one.
type packedRows struct {
	words  []Key
	keys   []Key
	sizes  []uint32
	joined []byte
}

// readPack adds the rows of the next pack to store.
func (d *dumpReader) readPack(store *Store) error {
	var p packedRows
	parts := []func() error{
		func() error { return json.UnmarshalDecode(d.in, &p.words) },
		func() error { return eachElement(d.in, func() error { return d.readPackedKey(&p) }) },
		func() error { return json.UnmarshalDecode(d.in, &p.sizes) },
		func() error { return json.UnmarshalDecode(d.in, &p.joined) },
	}
	err := eachElement(d.in, func() error {
		if len(parts) == 0 {
			return errNotAPack
		}
		read := parts[0]
		parts = parts[1:]
		return read()
	})
	var broken *jsontext.SyntacticError
	switch {
	case errors.As(err, &broken), errors.Is(err, arena.ErrTooLarge), errors.Is(err, jsonstream.ErrTokenTooLong):
		return err
	case err != nil, len(parts) > 0, len(p.sizes) != len(p.keys):
		return errNotAPack
	}
	store.Rows = memory.Grow(store.Rows, len(p.sizes))
	for i, size := range p.sizes {
		if int(size) > len(p.joined) {
			return errNotAPack
		}
		row := Row{Key: p.keys[i]}
		if size > arena.MaxValue {
			row.Value = UnreadableValue(arena.ErrValueTooLarge)
		} else {
			row.Value = Value{Kind: Bytes, Data: d.memory.Keep(p.joined[:size])}
		}
		store.Rows = append(store.Rows, row)
		p.joined = p.joined[size:]
	}
	if len(p.joined) > 0 {
		return errNotAPack
	}
	return d.memory.Err()
}

// readPackedKey adds the next key to p.keys.
func (d *dumpReader) readPackedKey(p *packedRows) error {
	d.buffer = append(d.buffer[:0], keycode.Array)
	err := eachElement(d.in, func() (err error) {
		if d.in.PeekKind() != '[' {
			d.buffer, err = readKey(d.buffer, d.in)
			return err
		}
		return eachElement(d.in, func() error {
			token, err := d.in.ReadToken()
			if err != nil {
				return err
			}
			if token.Kind() != '0' || token.Uint() >= uint64(len(p.words)) || len(d.buffer) > arena.MaxValue {
				return errNotAPack
			}
			d.buffer = append(d.buffer, p.words[token.Uint()]...)
			return nil
		})
	})
	if err != nil {
		return err
	}
	d.buffer = append(d.buffer, keycode.End)
	p.keys = append(p.keys, Key(d.memory.Keep(d.buffer)))
	return d.memory.Err()
}
