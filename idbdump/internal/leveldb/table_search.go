package leveldb

import (
	"bytes"
	"encoding/binary"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
)

// scanWithoutIndex visits the entries of a table file whose index is unreadable. It finds the data
// blocks by their checksums, and so cannot get past the first damaged one.
func (t *table) scanWithoutIndex(buffers *Buffers, visit func(Entry)) {
	t.searchOnce.Do(func() {
		data := make([]byte, min(t.size, arena.MaxValue))
		bytesRead, _ := t.file.ReadAt(data, 0) // after an error, still search the bytes that were read
		t.foundBlocks = findBlocks(data[:bytesRead])
	})
	for i, handle := range t.foundBlocks {
		block, err := t.readBlock(handle, buffers)
		if err != nil || !isDataBlock(block, t.foundBlocks[:i], &buffers.key) {
			return
		}
		_ = eachEntry(block, int64(handle.offset), &buffers.key, visit) // isDataBlock has parsed it without error
	}
}

// findBlocks splits a table file into blocks, from its start. A block ends at a byte that is a valid
// compression type, if the next four bytes are the checksum of everything since the block before.
func findBlocks(data []byte) (blocks []blockHandle) {
	const initialCRC = ^uint32(0)
	start := 0
	crc := initialCRC
	for at := 0; at+blockTrailerSize <= len(data); at++ {
		crc = crcTable[byte(crc)^data[at]] ^ crc>>8 // add one byte to the running checksum
		if data[at] <= compressionSnappy && maskCRC(^crc) == binary.LittleEndian.Uint32(data[at+1:]) {
			blocks = append(blocks, blockHandle{offset: uint64(start), size: uint64(at - start)})
			start = at + blockTrailerSize
			at = start - 1
			crc = initialCRC
		}
	}
	return blocks
}

// isDataBlock tells a data block from the filter, metaindex and index blocks that follow the last one.
// The filter does not parse as entries, the metaindex names the filter, and the index points to the first block.
func isDataBlock(block []byte, earlier []blockHandle, key *[]byte) bool {
	entries := 0
	isIndex := false
	err := eachEntry(block, 0, key, func(entry Entry) {
		if entries == 0 && len(earlier) > 0 {
			pointsTo := readBlockHandle(&cursor.Cursor{Rest: entry.Value})
			isIndex = bytes.HasPrefix(entry.Key, []byte("filter.")) || pointsTo == earlier[0]
		}
		entries++
	})
	return err == nil && entries > 0 && !isIndex
}
