package leveldb

import (
	"bytes"
	"encoding/binary"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
)

// A blockHandle is where a block lies in a table, without its trailer.
type blockHandle struct{ offset, size uint64 }

// scanWithoutIndex visits the entries of the data blocks up to the first that is damaged.
func (t *table) scanWithoutIndex(buffers *Buffers, visit func(Entry)) {
	t.search.Do(func() {
		data := make([]byte, min(t.size, arena.MaxValue))
		read, _ := t.file.ReadAt(data, 0) // what was read is searched
		t.found = findBlocks(data[:read])
	})
	for i, handle := range t.found {
		block, err := t.block(handle.offset, handle.size, buffers)
		if err != nil || !holdsData(block, t.found[:i], &buffers.key) {
			return
		}
		_ = eachEntry(block, &buffers.key, func(entry Entry) { // holdsData has found it well formed
			entry.Offset = int64(handle.offset)
			visit(entry)
		})
	}
}

// findBlocks splits a table from its start. A block ends where a compression type is followed by
// the checksum of all bytes since the block before.
func findBlocks(data []byte) (blocks []blockHandle) {
	start, sum := 0, ^uint32(0)
	for at := 0; at+blockTrailerSize <= len(data); at++ {
		sum = castagnoli[byte(sum)^data[at]] ^ sum>>8
		if data[at] <= 1 && masked(^sum) == binary.LittleEndian.Uint32(data[at+1:]) {
			blocks = append(blocks, blockHandle{uint64(start), uint64(at - start)})
			at += blockTrailerSize - 1
			start, sum = at+1, ^uint32(0)
		}
	}
	return blocks
}

// holdsData tells a data block from the filter and the two indexes that follow the last one.
func holdsData(block []byte, earlier []blockHandle, key *[]byte) bool {
	entries, isIndex := 0, false
	err := eachEntry(block, key, func(entry Entry) {
		if entries == 0 && len(earlier) > 0 {
			handle := cursor.Cursor{Rest: entry.Value}
			isIndex = bytes.HasPrefix(entry.Key, []byte("filter.")) || blockHandle{handle.Varint(), handle.Varint()} == earlier[0]
		}
		entries++
	})
	return err == nil && entries > 0 && !isIndex
}
