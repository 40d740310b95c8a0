package leveldb

import (
	"bytes"
	"encoding/binary"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
	"recached/internal/memory"
)

// scanWithoutIndex visits the entries of a table file whose index is unreadable.
func (t *table) scanWithoutIndex(buffers *Buffers, visit func(Entry)) {
	t.searchOnce.Do(func() {
		data := memory.Resize(nil, int(min(t.size, arena.MaxValue)))
		bytesRead, _ := t.file.ReadAt(data, 0) // after an error, still search the bytes that were read
		eachDataBlock(data[:bytesRead], func(handle blockHandle, _ []byte) bool {
			t.foundBlocks = append(t.foundBlocks, handle)
			return true
		})
	})
	for _, handle := range t.foundBlocks {
		_ = t.scanBlock(handle, buffers, visit) // the search has parsed it, and the table is reported as damaged
	}
}

// searchEffort is how many steps a search for blocks may take for each byte of the file. Damage costs a few. Without a
// limit, a file that looks like the start of a long block at every byte would take quadratic time.
const searchEffort = 64

// maxSearchSteps gives a file of the usual few megabytes the whole [searchEffort]. A larger one gets only as much more
// as its intact blocks would need, so that no search takes more than about a second.
func maxSearchSteps(size int) int {
	const usualSize = 4 << 20
	return searchEffort*min(size, usualSize) + size
}

// eachDataBlock finds the intact data blocks of a table file, wherever they lie, until visit returns false. It tries
// each offset: a block's own structure says where it would end, and the checksum there says whether it is one.
// It returns how many steps it took.
func eachDataBlock(data []byte, visit func(handle blockHandle, block []byte) bool) (steps int) {
	var search blockSearch
	var key []byte
	limit := maxSearchSteps(len(data))
	for at := 0; search.steps < limit; {
		at += distanceToCandidate(data[at:])
		if at == len(data) {
			break
		}
		block, size := search.blockAt(data[at:])
		if size == 0 {
			at++
			continue
		}
		if isDataBlock(block, &key) && !visit(blockHandle{offset: uint64(at), size: uint64(size)}, block) {
			break
		}
		at += size + blockTrailerSize
	}
	return search.steps
}

// distanceToCandidate skips the bytes at which no block can start, which is much quicker than trying each. A block
// starts with a zero and then another byte, and Snappy puts only a size and a tag before those.
func distanceToCandidate(data []byte) int {
	const longestSnappyPrefix = 10
	zero := bytes.IndexByte(data, 0)
	if zero < 0 {
		return len(data)
	}
	if zero == 0 {
		return len(data) - len(bytes.TrimLeft(data, "\x00")) - 1
	}
	return max(zero-longestSnappyPrefix, 0)
}

type blockSearch struct {
	steps        int
	decompressed []byte
}

// blockAt returns the content and the stored size of the intact block that data starts with. The size is 0 if there
// is none.
func (s *blockSearch) blockAt(data []byte) (block []byte, size int) {
	size = s.plainSize(data)
	if s.hasTrailer(data, size, compressionNone) {
		return data[:size], size
	}
	size = s.snappySize(data)
	if s.hasTrailer(data, size, compressionSnappy) {
		block, _ = inflate.Snappy(&s.decompressed, data[:size]) // one that fails is no data block
		return block, size
	}
	return nil, 0
}

func (s *blockSearch) hasTrailer(data []byte, size int, compression byte) bool {
	if size == 0 || size+blockTrailerSize > len(data) || data[size] != compression {
		return false
	}
	const bytesPerStep = 16 // a checksum is much quicker than parsing
	s.steps += size / bytesPerStep
	return checksumMatches(data[:size+1], binary.LittleEndian.Uint32(data[size+1:]))
}

// plainSize returns the size of the uncompressed block that data would start with, or 0 if it cannot start one.
func (s *blockSearch) plainSize(data []byte) int {
	in := cursor.Cursor{Rest: data}
	var keySize uint64
	// The list of offsets at the end starts with a 0. No entry does, as it would have an empty key.
	for !bytes.HasPrefix(in.Rest, []byte{0, 0, 0, 0}) {
		s.steps++
		sharedSize := in.Varint()
		suffixSize := in.Varint()
		valueSize := in.Varint()
		in.Take(suffixSize)
		in.Take(valueSize)
		if in.Failed || sharedSize > keySize || sharedSize+suffixSize < keyTrailerSize {
			return 0
		}
		keySize = sharedSize + suffixSize
	}
	if keySize == 0 {
		return 0
	}
	// The offsets rise by more than 1 each, and are followed by their number.
	previous := in.LittleEndian(4)
	for count := uint64(1); ; count++ {
		s.steps++
		next := in.LittleEndian(4)
		if next == count {
			return len(data) - len(in.Rest)
		}
		if next <= previous {
			return 0
		}
		previous = next
	}
}

// snappySize returns the size of the Snappy stream that data would start with, or 0 if it cannot start one.
// A stream gives only its size when decompressed, so the parts that make it up have to be counted.
func (s *blockSearch) snappySize(data []byte) int {
	in := cursor.Cursor{Rest: data}
	total := in.Varint()
	if total == 0 || total > arena.MaxValue {
		return 0
	}
	var written uint64
	for written < total && !in.Failed {
		s.steps++
		written += skipSnappyPart(&in, written)
	}
	if in.Failed || written != total {
		return 0
	}
	return len(data) - len(in.Rest)
}

// Each part of a Snappy stream starts with a tag, whose lowest two bits give its kind.
const (
	snappyLiteral   = 0
	snappyShortCopy = 1
	snappyCopy      = 2
	// A literal that is longer than longestLiteralInTag has its length in the 1 to 4 bytes after the tag.
	longestLiteralInTag = 60
)

// skipSnappyPart reads a literal, or a copy of some of the bytes written before. It returns how many bytes that gives.
func skipSnappyPart(in *cursor.Cursor, written uint64) (length uint64) {
	tag := uint64(in.Byte())
	length = tag>>2 + 1
	var distance uint64
	switch tag & 3 {
	case snappyLiteral:
		if length > longestLiteralInTag {
			length = in.LittleEndian(int(length-longestLiteralInTag)) + 1
		}
		in.Take(length)
		return length
	case snappyShortCopy:
		length = tag>>2&7 + 4
		distance = tag>>5<<8 | uint64(in.Byte())
	case snappyCopy:
		distance = in.LittleEndian(2)
	default:
		distance = in.LittleEndian(4)
	}
	if distance == 0 || distance > written {
		in.Fail()
	}
	return length
}

// isDataBlock tells a data block from the filter, metaindex and index blocks that follow the last one. The filter does
// not parse as entries, the metaindex names the filter, and the index lists adjoining blocks from the file's start.
func isDataBlock(block []byte, key *[]byte) bool {
	isIndex, isMetaindex := true, true
	var nextOffset uint64
	err := eachEntry(block, 0, key, func(entry Entry) {
		in := cursor.Cursor{Rest: entry.Value}
		handle := readBlockHandle(&in)
		isHandle := !in.Failed && !in.More()
		isIndex = isIndex && isHandle && handle.offset == nextOffset
		isMetaindex = isMetaindex && isHandle && bytes.HasPrefix(entry.Key, []byte("filter."))
		nextOffset = handle.offset + handle.size + blockTrailerSize
	})
	return err == nil && !isIndex && !isMetaindex
}
