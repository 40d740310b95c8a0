package firefox

import (
	"errors"
	"hash/crc32"
	"math/bits"

	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/clone"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/inflate"
)

// unframe decompresses snappy's framed format: chunks of a type (1 byte), a length (3), a checksum (4)
// and data. No library reads Firefox's, because its checksum lacks the final inversion of a CRC-32C.
func unframe(data []byte) (plain []byte, err error) {
	const compressed, stored = 0, 1
	var buffer []byte
	for in := (cursor.Cursor{Rest: data}); in.More(); {
		kind, chunk := in.Byte(), cursor.Cursor{Rest: in.Take(in.LittleEndian(3))}
		if kind > stored && !in.Failed { // the stream's name, or padding
			continue
		}
		sum, content := uint32(chunk.LittleEndian(4)), chunk.Rest
		if kind == compressed {
			content, err = inflate.Snappy(&buffer, content)
		}
		switch {
		case chunk.Failed:
			return nil, clone.ErrMalformed
		case err != nil:
			return nil, err
		case bits.RotateLeft32(^crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli)), -15)+0xa282ead8 != sum:
			return nil, errors.New("it has a bad checksum")
		case len(plain)+len(content) > arena.MaxValue:
			return nil, arena.ErrValueTooLarge
		}
		plain = append(plain, content...)
	}
	return plain, nil
}
