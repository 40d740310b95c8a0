// Package inflate decompresses Snappy and Zstandard data into buffers that the caller reuses.
// It refuses data that would decompress to more than [arena.MaxValue] bytes.
package inflate

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/arena"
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
	plain, err := s2.Decode(*buffer, data)
	if err != nil {
		return nil, errCorruptSnappy
	}
	*buffer = plain
	return plain, nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(arena.MaxValue))
})

// Zstd decompresses one Zstandard frame. The result is valid until *buffer is used again.
func Zstd(buffer *[]byte, data []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	plain, err := decoder.DecodeAll(data, (*buffer)[:0])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, arena.ErrValueTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("its zstd data is corrupt: %w", err)
	}
	*buffer = plain
	return plain, nil
}
