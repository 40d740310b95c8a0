// Package arena keeps many small strings in a few allocations, and bounds how much one read keeps.
package arena

import (
	"errors"
	"strings"
	"sync/atomic"
)

const (
	// MaxValue bounds one value or block, after decompression.
	MaxValue = 256 << 20
	// MaxTotal bounds the keys and values of one database.
	MaxTotal = 2 << 30

	chunkSize = 64 << 10
)

// Errors for input past the limits.
var (
	ErrValueTooLarge = errors.New("it is larger than the limit of 256 MiB for one value")
	ErrTooLarge      = errors.New("the database is larger than the limit of 2 GiB of rows")
)

// A Budget counts what the arenas of one read have kept.
type Budget struct{ used atomic.Int64 }

// Spend counts bytes that are kept outside any arena.
func (b *Budget) Spend(bytes int) { b.used.Add(int64(bytes)) }

// Err is [ErrTooLarge] once the budget is spent.
func (b *Budget) Err() error {
	if b.used.Load() > MaxTotal {
		return ErrTooLarge
	}
	return nil
}

// An Arena serves one goroutine.
type Arena struct {
	*Budget
	chunk strings.Builder
}

// New returns an arena that draws on budget.
func New(budget *Budget) *Arena { return &Arena{Budget: budget} }

// Keep returns a copy of b.
func (a *Arena) Keep(b []byte) string {
	if len(b) > chunkSize/8 {
		a.Spend(len(b))
		return string(b)
	}
	if a.chunk.Cap()-a.chunk.Len() < len(b) {
		a.Spend(chunkSize)
		a.chunk.Reset()
		a.chunk.Grow(chunkSize)
	}
	start := a.chunk.Len()
	a.chunk.Write(b)
	return a.chunk.String()[start:]
}
