package inflate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

// zstdSpare is the room after the end of its output that the decoder needs to take its fastest path.
const zstdSpare = 16

// zstdDecoder never writes past the capacity of the buffer that it is given.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(arena.MaxValue), zstd.WithDecodeAllCapLimit(true))
})

// Zstd decompresses Zstandard data. The result is valid until *buffer is used again. What it has unpacked before
// a failure is counted in budget.
func Zstd(buffer *[]byte, data []byte, budget *arena.Budget) ([]byte, error) {
	if err := budget.Err(); err != nil {
		return nil, err
	}
	var header zstd.Header
	_ = header.Decode(data) // the decoder reports a bad header
	if header.FrameContentSize > arena.MaxValue || header.WindowSize > arena.MaxValue {
		return nil, arena.ErrValueTooLarge
	}
	plain, err := decodeZstd(buffer, data, int(header.FrameContentSize))
	size := len(plain)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) { // the header need not give the size, and more frames may follow
		size, err = measureZstd(data, int(header.WindowSize))
		if err == nil {
			plain, err = decodeZstd(buffer, data, size)
		}
	}
	if err == nil {
		return plain, nil
	}
	budget.Waste(size)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, arena.ErrValueTooLarge
	}
	return nil, fmt.Errorf("its zstd data is corrupt: %w", err)
}

// decodeZstd decompresses data into a buffer that has room for at least size bytes.
func decodeZstd(buffer *[]byte, data []byte, size int) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	*buffer = memory.Resize(*buffer, size+zstdSpare)
	plain, err := decoder.DecodeAll(data, (*buffer)[:0])
	if len(plain) > arena.MaxValue {
		err = zstd.ErrDecoderSizeExceeded
	}
	return plain, err
}

// measureZstd returns the decompressed size of data. It keeps only the last window of the output in memory.
func measureZstd(data []byte, window int) (int, error) {
	memory.Need(window)
	stream, err := zstd.NewReader(bytes.NewReader(data),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(arena.MaxValue))
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(stream, arena.MaxValue+1))
	if size > arena.MaxValue {
		err = zstd.ErrDecoderSizeExceeded
	}
	return int(size), err
}
