// Package arena stores the keys and values of a database that is being read. It packs many small
// strings into a few large allocations, and limits how much memory one read may use.
package arena

import (
	"errors"
	"strings"
	"sync/atomic"

	"recached/idbdump/internal/carve"
)

const (
	// MaxValue is the largest size in bytes of one value or file block, after decompression.
	MaxValue = 256 << 20
	// MaxTotal is the largest size in bytes of all the keys and values of one database.
	MaxTotal = 2 << 30

	// chunkSize is the size of the allocations that small strings share.
	chunkSize = 64 << 10
	// largestShared is the size above which a string gets an allocation of its own.
	largestShared = chunkSize / 8
)

// Errors for input that exceeds [MaxValue] or [MaxTotal].
var (
	ErrValueTooLarge = errors.New("it is larger than the limit of 256 MiB for one value")
	ErrTooLarge      = errors.New("the database is larger than the limit of 2 GiB of rows")
)

// A Budget counts the bytes that one read of a database holds in memory. Several goroutines may share it.
type Budget struct{ used atomic.Int64 }

// Spend adds to the count. Call it for memory that is held outside an arena, since an arena counts its own.
func (b *Budget) Spend(bytes int) { b.used.Add(int64(bytes)) }

// Err returns [ErrTooLarge] once the count exceeds [MaxTotal], and nil until then.
func (b *Budget) Err() error {
	if b.used.Load() > MaxTotal {
		return ErrTooLarge
	}
	return nil
}

// An Arena copies bytes into strings that share allocations. Only one goroutine may use it at a time.
type Arena struct {
	*Budget
	chunk  strings.Builder
	frames carve.Table
}

// New returns an arena whose memory is counted in budget.
func New(budget *Budget) *Arena { return &Arena{Budget: budget} }

// Keep returns a copy of data, so that the caller can reuse its buffer.
func (a *Arena) Keep(data []byte) string {
	if len(data) > largestShared {
		a.Spend(len(data))
		return string(data)
	}
	if a.chunk.Cap()-a.chunk.Len() < len(data) {
		a.Spend(chunkSize)
		a.chunk.Reset()
		a.chunk.Grow(chunkSize)
	}
	start := a.chunk.Len()
	a.chunk.Write(data)
	return a.chunk.String()[start:]
}

// KeepFrames keeps the writes that lie in a wide row's buffer, and nothing else of it. It returns nil for none.
func (a *Arena) KeepFrames(buffer []byte) *carve.Memory {
	before := a.frames.Bytes
	found := a.frames.Search(buffer)
	a.Spend(a.frames.Bytes - before)
	return found
}
