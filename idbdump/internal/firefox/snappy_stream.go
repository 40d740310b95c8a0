package firefox

import (
	"errors"
	"hash/crc32"
	"math/bits"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
	"recached/internal/memory"
)

// Snappy's stream format is a list of chunks. Each has a type (1 byte), the length of the rest (3),
// a checksum of the decompressed data (4), and the data.
const (
	chunkCompressed   = 0
	chunkUncompressed = 1
)

var crcTable = crc32.MakeTable(crc32.Castagnoli)

// decompressStream decompresses the file of a large value. A Snappy library cannot read such a file,
// because Firefox computes the checksums differently.
func decompressStream(data []byte) ([]byte, error) {
	var result, buffer []byte
	in := cursor.Cursor{Rest: data}
	for in.More() {
		chunkType := in.Byte()
		chunk := cursor.Cursor{Rest: in.Take(in.LittleEndian(3))}
		if chunkType > chunkUncompressed && !in.Failed { // the stream's signature, or padding
			continue
		}
		storedSum := uint32(chunk.LittleEndian(4))
		if chunk.Failed {
			return nil, clone.ErrMalformed
		}
		content := chunk.Rest
		if chunkType == chunkCompressed {
			var err error
			content, err = inflate.Snappy(&buffer, content)
			if err != nil {
				return nil, err
			}
		}
		if chunkChecksum(content) != storedSum {
			return nil, errors.New("it has a bad checksum")
		}
		if len(result)+len(content) > arena.MaxValue {
			return nil, arena.ErrValueTooLarge
		}
		result = append(memory.Grow(result, len(content)), content...)
	}
	return result, nil
}

// chunkChecksum is Snappy's masked CRC-32C, except that Firefox leaves out the CRC's final inversion.
func chunkChecksum(content []byte) uint32 {
	const maskDelta = 0xa282ead8
	return bits.RotateLeft32(^crc32.Checksum(content, crcTable), -15) + maskDelta
}
