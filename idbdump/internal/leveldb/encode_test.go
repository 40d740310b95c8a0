package leveldb

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/snappy"
)

// This file writes LevelDB's formats for the tests. It shares no code or constants with the reader.

// A write is an entry in a form that can be compared. An empty value stands for a deletion.
type write struct {
	seq        uint64
	key, value string
}

func (w write) entryType() byte { return byte(min(len(w.value), 1)) }

func appendChecksum(dst, data []byte) []byte {
	crc := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(dst, bits.RotateLeft32(crc, -15)+0xa282ead8)
}

func appendVarints(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

func appendString(dst []byte, s string) []byte { return append(appendVarints(dst, len(s)), s...) }

// encodeRecords returns a log file or a manifest with these records.
func encodeRecords(records ...[]byte) (file []byte) {
	const blockSize, headerSize = 32768, 7
	for _, rest := range records {
		for first, last := true, false; !last; first = false {
			room := blockSize - len(file)%blockSize
			if room < headerSize {
				file = append(file, make([]byte, room)...)
				room = blockSize
			}
			size := min(len(rest), room-headerSize)
			last = size == len(rest)
			typeAndData := append([]byte{fragmentType(first, last)}, rest[:size]...)
			file = appendChecksum(file, typeAndData)
			file = binary.LittleEndian.AppendUint16(file, uint16(size))
			file = append(file, typeAndData...)
			rest = rest[size:]
		}
	}
	return file
}

func fragmentType(first, last bool) byte {
	switch {
	case first && last:
		return 1
	case first:
		return 2
	case last:
		return 4
	}
	return 3
}

// encodeBatch returns one record of a log file. The writes must have consecutive sequence numbers.
func encodeBatch(writes ...write) []byte {
	batch := binary.LittleEndian.AppendUint64(nil, writes[0].seq)
	batch = binary.LittleEndian.AppendUint32(batch, uint32(len(writes)))
	for _, w := range writes {
		batch = appendString(append(batch, w.entryType()), w.key)
		if w.value != "" {
			batch = appendString(batch, w.value)
		}
	}
	return batch
}

// encodeLog returns a log file with one record for each write.
func encodeLog(writes ...write) []byte {
	var batches [][]byte
	for _, w := range writes {
		batches = append(batches, encodeBatch(w))
	}
	return encodeRecords(batches...)
}

// encodeBlock returns a block in which each key shares as much as it can with the key before.
func encodeBlock(writes []write) (block []byte) {
	var previous []byte
	for _, w := range writes {
		key := binary.LittleEndian.AppendUint64([]byte(w.key), w.seq<<8|uint64(w.entryType()))
		shared := 0
		for shared < min(len(key), len(previous)) && key[shared] == previous[shared] {
			shared++
		}
		block = appendVarints(block, shared, len(key)-shared, len(w.value))
		block = slices.Concat(block, key[shared:], []byte(w.value))
		previous = key
	}
	return append(block, 0, 0, 0, 0, 1, 0, 0, 0) // one restart point, at offset 0
}

// encodeTable returns a table file, and the offset of each data block and then of the index.
// Every second data block is compressed.
func encodeTable(blocks ...[]write) (file []byte, offsets []int) {
	appendBlock := func(block []byte, compression byte) (handle []byte) {
		if compression == 1 {
			block = snappy.Encode(nil, block)
		}
		handle = appendVarints(nil, len(file), len(block))
		block = append(block, compression)
		file = appendChecksum(append(file, block...), block)
		return handle
	}
	var index []write
	for i, writes := range blocks {
		offsets = append(offsets, len(file))
		handle := appendBlock(encodeBlock(writes), byte(i%2))
		index = append(index, write{key: writes[len(writes)-1].key, value: string(handle)})
	}
	metaindexHandle := appendBlock(encodeBlock(nil), 0)
	offsets = append(offsets, len(file))
	indexHandle := appendBlock(encodeBlock(index), 0)
	footer := make([]byte, 40)
	copy(footer, append(metaindexHandle, indexHandle...))
	return slices.Concat(file, footer, []byte("\x57\xfb\x80\x8b\x24\x75\x47\xdb")), offsets
}

// The following functions each return fields for a record of the manifest.

func setLog(number, lastSeq int) []byte    { return appendVarints(nil, 2, number, 4, lastSeq) }
func deleteTable(level, number int) []byte { return appendVarints(nil, 6, level, number) }

func addTable(level, number int, file []byte) []byte {
	return appendString(appendString(appendVarints(nil, 7, level, number, len(file)), "lowest"), "highest")
}
