package leveldb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
	"recached/internal/files"
)

// A table is data blocks, an index block with one key at or above each data block's last, and a footer.
// A block is followed by its compression type (1 byte) and CRC (4).
// A key is followed by its sequence number (7 bytes) and by whether it is live (1).
const (
	footerSize       = 48
	footerMagic      = 0xdb4775248b80fb57
	blockTrailerSize = 5
	keyTrailerSize   = 8
	readAhead        = 128 << 10
)

var errMalformedBlock = errors.New("a block is malformed")

type table struct {
	file         *os.File
	number, size uint64
	index        []byte
	indexOffset  int64
	// indexLost is set if the index is unreadable. The blocks are then searched for, once.
	indexLost bool
	search    sync.Once
	found     []blockHandle
}

// Buffers is the working memory of one scan at a time.
type Buffers struct {
	window      []byte
	windowStart uint64
	block, key  []byte
}

func (db *DB) openTable(f numbered) error {
	file, size, err := files.OpenRegular(f.path)
	if err != nil {
		return err
	}
	t := &table{file: file, number: f.number, size: uint64(size)}
	db.tables = append(db.tables, t)
	if err := t.loadIndex(); err != nil {
		t.indexLost = true
		db.damaged(f.path, t.indexOffset, err.Error()+"; the blocks that could be found without it were read")
	}
	db.Files = append(db.Files, t)
	return nil
}

func (t *table) loadIndex() error {
	footer := make([]byte, footerSize)
	read, _ := t.file.ReadAt(footer, int64(t.size)-footerSize)
	if read < footerSize || binary.LittleEndian.Uint64(footer[footerSize-8:]) != footerMagic {
		t.indexOffset = int64(t.size)
		return errors.New("the table is cut short or damaged at its end: it has no footer")
	}
	in := cursor.Cursor{Rest: footer}
	in.Varint() // the offset and size of the filter's index
	in.Varint()
	offset := in.Varint()
	t.indexOffset = int64(min(offset, t.size))
	var err error
	if t.index, err = t.block(offset, in.Varint(), &Buffers{}); err != nil {
		return fmt.Errorf("the table's index is unreadable: %w", err)
	}
	return nil
}

func (t *table) Path() string { return t.file.Name() }

func (t *table) Scan(want Filter, buffers *Buffers, visit func(Entry)) (damage []idbdump.Damage) {
	report := func(offset int64, err error) {
		if err != nil {
			damage = append(damage, idbdump.Damage{File: t.Path(), Offset: offset, Problem: err.Error()})
		}
	}
	buffers.window = buffers.window[:0]
	if t.indexLost {
		t.scanWithoutIndex(buffers, visit)
		return nil
	}
	var low, indexKey []byte
	report(t.indexOffset, eachEntry(t.index, &indexKey, func(high Entry) {
		if want(low, high.Key) {
			handle := cursor.Cursor{Rest: high.Value}
			offset := handle.Varint()
			block, err := t.block(offset, handle.Varint(), buffers)
			if err == nil {
				err = eachEntry(block, &buffers.key, func(entry Entry) {
					entry.Offset = int64(offset)
					visit(entry)
				})
			}
			report(int64(offset), err)
		}
		low = append(low[:0], high.Key...)
	}))
	return damage
}

func (t *table) block(offset, size uint64, b *Buffers) ([]byte, error) {
	if size > arena.MaxValue || offset > t.size || size+blockTrailerSize > t.size-offset {
		return nil, errors.New("a block lies outside the table")
	}
	if offset < b.windowStart || offset+size+blockTrailerSize > b.windowStart+uint64(len(b.window)) {
		length := int(min(max(size+blockTrailerSize, readAhead), t.size-offset))
		b.window, b.windowStart = slices.Grow(b.window[:0], length)[:length], offset
		if _, err := t.file.ReadAt(b.window, int64(offset)); err != nil {
			b.window = b.window[:0]
			return nil, files.Cause(err)
		}
	}
	stored := b.window[offset-b.windowStart:]
	if !checksumOK(stored[:size+1], binary.LittleEndian.Uint32(stored[size+1:])) {
		return nil, errors.New("a block has a bad checksum")
	}
	switch compression := stored[size]; compression {
	case 0:
		return stored[:size], nil
	case 1:
		return inflate.Snappy(&b.block, stored[:size])
	default:
		return nil, fmt.Errorf("a block has the unknown compression type %d", compression)
	}
}

// eachEntry visits a block's entries, whose keys share prefixes and are rebuilt in key.
func eachEntry(block []byte, key *[]byte, visit func(Entry)) error {
	if len(block) < 4 {
		return errMalformedBlock
	}
	restarts := 4 * (uint64(binary.LittleEndian.Uint32(block[len(block)-4:])) + 1)
	if restarts > uint64(len(block)) {
		return errMalformedBlock
	}
	in := cursor.Cursor{Rest: block[:uint64(len(block))-restarts]}
	for *key = (*key)[:0]; in.More(); {
		shared, own, valueSize := in.Varint(), in.Varint(), in.Varint()
		if shared > uint64(len(*key)) {
			return errMalformedBlock
		}
		*key = append((*key)[:shared], in.Take(own)...)
		value, end := in.Take(valueSize), len(*key)-keyTrailerSize
		if in.Failed || end < 0 {
			return errMalformedBlock
		}
		trailer := binary.LittleEndian.Uint64((*key)[end:])
		visit(Entry{Key: (*key)[:end], Value: value, Seq: trailer >> 8, Deleted: byte(trailer) == 0})
	}
	return nil
}
