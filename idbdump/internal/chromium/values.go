package chromium

import (
	"bytes"
	"fmt"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
	v8 "recached/idbdump/internal/v8"
	"recached/internal/files"
	"recached/internal/parallel"
)

// Blink wraps a large value before it is stored.
const (
	wrapsBlob   = "\xff\x11\x01" // then the size, and the index among the row's blobs
	wrapsSnappy = "\xff\x11\x02" // then raw snappy
)

// inBlob is the kind of a value whose blob is still to be loaded. Its Buffer is the blob's index.
const inBlob idbdump.Kind = 0xFF

// A rowDecoder holds one goroutine's buffers, so that a large buffer under a small view is never kept.
type rowDecoder struct {
	kept                  *arena.Arena
	v8                    v8.Decoder
	key, file, outer, raw []byte
}

func newRowDecoder(budget *arena.Budget) *rowDecoder { return &rowDecoder{kept: arena.New(budget)} }

// value decodes what lies under a key in a store.
func (d *rowDecoder) value(data []byte, key idbdump.Key, store *idbdump.Schema) idbdump.Value {
	if err := d.kept.Err(); err != nil {
		return idbdump.UnreadableValue(err)
	}
	if rest, wrapped := bytes.CutPrefix(data, []byte(wrapsBlob)); wrapped {
		in := cursor.Cursor{Rest: rest}
		if _, index := in.Varint(), in.Varint(); !in.Failed {
			return idbdump.Value{Kind: inBlob, Buffer: uint32(index)}
		}
		return idbdump.UnreadableValue(clone.ErrMalformed)
	}
	if rest, wrapped := bytes.CutPrefix(data, []byte(wrapsSnappy)); wrapped {
		var err error
		if data, err = inflate.Snappy(&d.raw, rest); err != nil {
			return idbdump.UnreadableValue(err)
		}
	}
	node, err := d.v8.Decode(data)
	if err == nil && store.AutoIncrement && len(store.KeyPath.Paths) == 1 {
		err = node.PutKey(store.KeyPath.Paths[0], key)
	}
	if err != nil {
		return idbdump.UnreadableValue(err)
	}
	return node.RowValue(key, &store.KeyPath, d.kept)
}

// A blob is where a wrapped value lies: in a file, or else in data.
type blob struct {
	path string
	data []byte
	size uint64
}

// unwrap returns the value that a row's wrapper stands for, given the row's blobs.
func (d *rowDecoder) unwrap(row idbdump.Row, store *idbdump.Schema, blobs []blob) idbdump.Value {
	wrapper := row.Value
	if int(wrapper.Buffer) >= len(blobs) {
		return idbdump.UnreadableValue(fmt.Errorf("its value is in blob %d, of which the store has no record", wrapper.Buffer))
	}
	b := blobs[wrapper.Buffer]
	if b.path != "" {
		var err error
		if d.file, err = files.ReadLimited(b.path, arena.MaxValue, d.file); err != nil {
			return idbdump.UnreadableValue(fmt.Errorf("its value is in the blob file %s: %w", b.path, files.Cause(err)))
		}
		b.data = d.file
	}
	if uint64(len(b.data)) != b.size {
		return idbdump.UnreadableValue(fmt.Errorf("its blob %s has %d bytes, expected %d", b.path, len(b.data), b.size))
	}
	if value := d.value(b.data, row.Key, store); value.Kind != inBlob {
		return value
	}
	return idbdump.UnreadableValue(clone.ErrMalformed)
}

// loadBlobs replaces each value of rows that is still in a blob.
func loadBlobs(rows []idbdump.Row, store *idbdump.Schema, budget *arena.Budget, blobsOf func(idbdump.Key) []blob) {
	var wrapped []*idbdump.Row
	for i := range rows {
		if rows[i].Value.Kind == inBlob {
			wrapped = append(wrapped, &rows[i])
		}
	}
	parallel.Each(len(wrapped), func() func(int) {
		decoder := newRowDecoder(budget)
		return func(i int) { wrapped[i].Value = decoder.unwrap(*wrapped[i], store, blobsOf(wrapped[i].Key)) }
	})
}
