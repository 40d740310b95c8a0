// Package inflate decompresses into reusable buffers, within the limit for one value.
package inflate

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/arena"
)

// Snappy decompresses a raw snappy block into *buffer.
func Snappy(buffer *[]byte, data []byte) ([]byte, error) {
	size, err := s2.DecodedLen(data)
	if err == nil && size > arena.MaxValue {
		return nil, arena.ErrValueTooLarge
	}
	// No snappy element yields more than 64 bytes from 3, so a larger claim needs no buffer to refute.
	if err != nil || size/22 > len(data) {
		return nil, errors.New("its snappy data is corrupt")
	}
	plain, err := s2.Decode(*buffer, data)
	if err != nil {
		return nil, errors.New("its snappy data is corrupt")
	}
	*buffer = plain
	return plain, nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(arena.MaxValue))
})

// Zstd decompresses a zstd frame into *buffer.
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
