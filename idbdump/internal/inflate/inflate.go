// Package inflate decompresses Snappy and Zstandard data into buffers that the caller reuses.
// It refuses data that would decompress to more than [arena.MaxValue] bytes.
package inflate

import (
	"errors"

	"github.com/klauspost/compress/s2"

	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

// maxSnappyRatio is an upper limit on decompressed size divided by compressed size. At best, Snappy turns 64 bytes
// into 3.
const maxSnappyRatio = 22

var errCorruptSnappy = errors.New("its snappy data is corrupt")

// Snappy decompresses one Snappy block that has no framing. The result is valid until *buffer is used again.
func Snappy(buffer *[]byte, data []byte) ([]byte, error) {
	size, err := s2.DecodedLen(data)
	if err == nil && size > arena.MaxValue {
		return nil, arena.ErrValueTooLarge
	}
	// Reject an impossible size here, so that a few damaged bytes cannot cause a huge allocation.
	if err != nil || size/maxSnappyRatio > len(data) {
		return nil, errCorruptSnappy
	}
	*buffer = memory.Resize(*buffer, size)
	plain, err := s2.Decode(*buffer, data)
	if err != nil {
		return nil, errCorruptSnappy
	}
	return plain, nil
}
