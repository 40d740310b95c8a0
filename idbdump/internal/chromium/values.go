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

// Chromium may compress a large value, move it to a blob, or both. What it stores then starts with one of these.
const (
	prefixInBlob     = "\xff\x11\x01" // followed by the value's size, and the blob's position in the row's list
	prefixCompressed = "\xff\x11\x02" // followed by the value, compressed with Snappy
)

// kindInBlob marks a placeholder for a value whose blob has not been read yet. The placeholder's Buffer
// field holds the blob's position in the row's list of blobs. It never leaves this package.
const kindInBlob idbdump.Kind = 0xFF

const problemMalformedKey = "a row's key is malformed"

// A rowDecoder decodes keys and values. Each goroutine has its own. It decodes in buffers that it reuses, and keeps
// a copy of the result only. So if a value is a small Uint8Array on a huge ArrayBuffer, the rest of that
// ArrayBuffer does not stay in memory.
type rowDecoder struct {
	kept *arena.Arena
	v8   v8.Decoder

	keyBuffer  []byte
	blobBuffer []byte
	// A value can be compressed twice: as a column of the SQLite format, and inside that after prefixCompressed.
	columnBuffer, valueBuffer []byte
}

func newRowDecoder(budget *arena.Budget) *rowDecoder { return &rowDecoder{kept: arena.New(budget)} }

// decodeValue decodes the value of the row with that key, in an object store with that schema.
// If the value is in a blob, it returns a placeholder of kind [kindInBlob].
func (d *rowDecoder) decodeValue(data []byte, key idbdump.Key, schema *idbdump.Schema) idbdump.Value {
	if err := d.kept.Err(); err != nil {
		return idbdump.UnreadableValue(err)
	}
	if rest, isInBlob := bytes.CutPrefix(data, []byte(prefixInBlob)); isInBlob {
		in := cursor.Cursor{Rest: rest}
		in.Varint() // the value's size
		position := in.Varint()
		if in.Failed {
			return idbdump.UnreadableValue(clone.ErrMalformed)
		}
		return idbdump.Value{Kind: kindInBlob, Buffer: uint32(position)}
	}
	if rest, isCompressed := bytes.CutPrefix(data, []byte(prefixCompressed)); isCompressed {
		var err error
		data, err = inflate.Snappy(&d.valueBuffer, rest)
		if err != nil {
			return idbdump.UnreadableValue(err)
		}
	}
	node, err := d.v8.Decode(data)
	if err == nil && schema.AutoIncrement && len(schema.KeyPath.Paths) == 1 {
		err = node.PutKey(schema.KeyPath.Paths[0], key)
	}
	if err != nil {
		return clone.Unreadable(err, data, d.kept.Budget)
	}
	return node.RowValue(key, &schema.KeyPath, d.kept)
}

// A blob holds a large value outside its row. Its bytes are in the file at path or, if that is empty, in data.
type blob struct {
	path string
	data []byte
	// size is how many bytes the store says that the blob has.
	size uint64
	// hasNoFolder is set if the store came without its folder of blobs. path then starts inside that folder.
	hasNoFolder bool
}

// valueFromBlob reads and decodes the value of a row that so far has only a [kindInBlob] placeholder. blobs is the
// row's list of blobs.
func (d *rowDecoder) valueFromBlob(row idbdump.Row, schema *idbdump.Schema, blobs []blob) idbdump.Value {
	if err := d.kept.Err(); err != nil {
		return idbdump.UnreadableValue(err)
	}
	data, err := d.readBlob(blobs, row.Value.Buffer)
	if err != nil {
		return idbdump.UnreadableValue(err)
	}
	value := d.decodeValue(data, row.Key, schema)
	if value.Kind == kindInBlob { // a blob never points to another blob
		return idbdump.UnreadableValue(clone.ErrMalformed)
	}
	return value
}

// readBlob returns the bytes of the blob at a position in a row's list. They are valid until the next call.
func (d *rowDecoder) readBlob(blobs []blob, position uint32) ([]byte, error) {
	if int(position) >= len(blobs) {
		return nil, fmt.Errorf("its value is in blob %d, of which the store has no record", position)
	}
	b := blobs[position]
	if b.hasNoFolder {
		return nil, fmt.Errorf("its value is in the blob file %s, in a folder ending in %s that is missing",
			b.path, blobSuffix)
	}
	if b.path != "" {
		var err error
		d.blobBuffer, err = files.ReadLimited(b.path, arena.MaxValue, d.blobBuffer)
		if err != nil {
			return nil, fmt.Errorf("its value is in the blob file %s: %w", b.path, files.Cause(err))
		}
		b.data = d.blobBuffer
	}
	if uint64(len(b.data)) != b.size {
		return nil, fmt.Errorf("its blob %s has %d bytes, expected %d", b.path, len(b.data), b.size)
	}
	return b.data, nil
}

// loadBlobs replaces each placeholder in rows with the value from its blob.
// blobsOf returns a row's list of blobs, and is called from several goroutines.
func loadBlobs(rows []idbdump.Row, schema *idbdump.Schema, budget *arena.Budget, blobsOf func(idbdump.Key) []blob) {
	var waiting []*idbdump.Row
	for i := range rows {
		if rows[i].Value.Kind == kindInBlob {
			waiting = append(waiting, &rows[i])
		}
	}
	parallel.Each(len(waiting), func() func(int) {
		decoder := newRowDecoder(budget)
		return func(i int) {
			row := waiting[i]
			row.Value = decoder.valueFromBlob(*row, schema, blobsOf(row.Key))
		}
	})
}
