package leveldb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
	"recached/internal/files"
	"recached/internal/memory"
)

// A table file has these parts, in this order:
//
//	data blocks      the entries, sorted by key
//	filter block     optional, and not used here
//	metaindex block  says where the filter block lies
//	index block      for each data block, a key that is at least its last key, and where the block lies
//	footer           says where the metaindex and the index lie, and ends with a magic number
const (
	footerSize  = 48
	footerMagic = 0xdb4775248b80fb57
	// Each block is followed by its compression type (1 byte), and a checksum of the block and that type (4).
	blockTrailerSize = 5
	// Each key is followed by the entry's type (1 byte) and its sequence number (7).
	keyTrailerSize = 8
)

// Compression types of a block.
const (
	compressionNone   = 0
	compressionSnappy = 1
)

// readAheadSize is how many bytes are read at once, so that one system call gets many blocks.
const readAheadSize = 128 << 10

var errMalformedBlock = errors.New("a block is malformed")

type table struct {
	file         *os.File
	number, size uint64
	index        []byte
	indexOffset  int64
	// indexLost is set if the index is unreadable. The first scan then searches the file for foundBlocks.
	indexLost   bool
	searchOnce  sync.Once
	foundBlocks []blockHandle
}

// A blockHandle says where a block lies in a table file. The size leaves out the block's trailer.
type blockHandle struct{ offset, size uint64 }

func readBlockHandle(in *cursor.Cursor) blockHandle {
	offset := in.Varint()
	size := in.Varint()
	return blockHandle{offset: offset, size: size}
}

// Buffers is memory that a scan works in. It can be reused, but not by two scans at the same time.
type Buffers struct {
	// readAhead holds the bytes that were read last, from readAheadOffset in the file on.
	readAhead       []byte
	readAheadOffset uint64
	decompressed    []byte
	key             []byte
}

func (db *DB) openTable(f numberedFile) error {
	file, size, err := files.OpenRegular(f.path)
	if err != nil {
		return err
	}
	t := &table{file: file, number: f.number, size: uint64(size)}
	db.tables = append(db.tables, t)
	if err := t.loadIndex(); err != nil {
		t.indexLost = true
		db.report(f.path, t.indexOffset, err.Error()+", so it was searched for intact blocks"+mayShowOldRows)
	}
	db.Files = append(db.Files, t)
	return nil
}

func (t *table) loadIndex() error {
	footer := make([]byte, footerSize)
	bytesRead, _ := t.file.ReadAt(footer, int64(t.size)-footerSize)
	if bytesRead < footerSize || binary.LittleEndian.Uint64(footer[footerSize-8:]) != footerMagic {
		t.indexOffset = int64(t.size)
		return errors.New("the table is cut short or damaged at its end: it has no footer")
	}
	in := cursor.Cursor{Rest: footer}
	readBlockHandle(&in) // the metaindex
	handle := readBlockHandle(&in)
	t.indexOffset = int64(min(handle.offset, t.size))
	index, err := t.readBlock(handle, &Buffers{})
	if err != nil {
		return fmt.Errorf("the table's index is unreadable: %w", err)
	}
	t.index = index
	return nil
}

func (t *table) Path() string { return t.file.Name() }

// Scan visits the entries of each data block whose range of keys want accepts.
func (t *table) Scan(want Filter, buffers *Buffers, visit func(Entry)) (damage []idbdump.Damage) {
	buffers.readAhead = buffers.readAhead[:0] // it may hold bytes of another file
	if t.indexLost {
		t.scanWithoutIndex(buffers, visit)
		return nil
	}
	report := func(offset int64, err error) {
		damage = append(damage, idbdump.Damage{File: t.Path(), Offset: offset, Problem: err.Error() + mayShowOldRows})
	}
	var previousKey, keyBuffer []byte
	err := eachEntry(t.index, t.indexOffset, &keyBuffer, func(indexEntry Entry) {
		if want(previousKey, indexEntry.Key) {
			handle := readBlockHandle(&cursor.Cursor{Rest: indexEntry.Value})
			if err := t.scanBlock(handle, buffers, visit); err != nil {
				report(int64(handle.offset), err)
			}
		}
		previousKey = append(previousKey[:0], indexEntry.Key...)
	})
	if err != nil {
		report(t.indexOffset, err)
	}
	return damage
}

func (t *table) scanBlock(handle blockHandle, buffers *Buffers, visit func(Entry)) error {
	block, err := t.readBlock(handle, buffers)
	if err != nil {
		return err
	}
	return eachEntry(block, int64(handle.offset), &buffers.key, visit)
}

// readBlock reads, checks and decompresses a block. The result is valid until buffers is used again.
func (t *table) readBlock(handle blockHandle, buffers *Buffers) ([]byte, error) {
	offset, size := handle.offset, handle.size
	if size > t.size || offset > t.size || size+blockTrailerSize > t.size-offset {
		return nil, errors.New("a block lies outside the table")
	}
	if size > arena.MaxValue {
		return nil, arena.ErrValueTooLarge
	}
	stored, err := t.readBytes(offset, size+blockTrailerSize, buffers)
	if err != nil {
		return nil, err
	}
	if !checksumMatches(stored[:size+1], binary.LittleEndian.Uint32(stored[size+1:])) {
		return nil, errors.New("a block has a bad checksum")
	}
	compression := stored[size]
	switch compression {
	case compressionNone:
		return stored[:size], nil
	case compressionSnappy:
		return inflate.Snappy(&buffers.decompressed, stored[:size])
	}
	return nil, fmt.Errorf("a block has the unknown compression type %d", compression)
}

// readBytes returns a part of the file, from what was read ahead if possible.
func (t *table) readBytes(offset, size uint64, b *Buffers) ([]byte, error) {
	if offset < b.readAheadOffset || offset+size > b.readAheadOffset+uint64(len(b.readAhead)) {
		length := int(min(max(size, readAheadSize), t.size-offset))
		b.readAhead = memory.Resize(b.readAhead, length)
		b.readAheadOffset = offset
		if _, err := t.file.ReadAt(b.readAhead, int64(offset)); err != nil {
			b.readAhead = b.readAhead[:0]
			return nil, files.Cause(err)
		}
	}
	return b.readAhead[offset-b.readAheadOffset:][:size], nil
}

// eachEntry visits the entries of a block that lies at offset in its file. An entry stores only the part
// of its key that differs from the key before, so each whole key is put together in *key.
func eachEntry(block []byte, offset int64, key *[]byte, visit func(Entry)) error {
	// A block ends with a list of 4-byte offsets for binary search, and their number. They are not needed here.
	if len(block) < 4 {
		return errMalformedBlock
	}
	listSize := 4 * (uint64(binary.LittleEndian.Uint32(block[len(block)-4:])) + 1)
	if listSize > uint64(len(block)) {
		return errMalformedBlock
	}
	in := cursor.Cursor{Rest: block[:uint64(len(block))-listSize]}
	*key = (*key)[:0]
	for in.More() {
		sharedSize := in.Varint()
		suffixSize := in.Varint()
		valueSize := in.Varint()
		if sharedSize > uint64(len(*key)) {
			return errMalformedBlock
		}
		*key = append((*key)[:sharedSize], in.Take(suffixSize)...)
		value := in.Take(valueSize)
		keyEnd := len(*key) - keyTrailerSize
		if in.Failed || keyEnd < 0 {
			return errMalformedBlock
		}
		trailer := binary.LittleEndian.Uint64((*key)[keyEnd:])
		deleted := byte(trailer) == entryDeleted
		visit(Entry{Key: (*key)[:keyEnd], Value: value, Seq: trailer >> 8, Deleted: deleted, Offset: offset})
	}
	return nil
}
