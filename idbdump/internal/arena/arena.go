// Package arena stores the keys and values of a database that is being read. It packs many small
// strings into a few large allocations, and limits how much memory one read may use.
package arena

import (
	"strings"

	"recached/idbdump/internal/carve"
	"recached/internal/memory"
)

const (
	// chunkSize is the size of the allocations that small strings share.
	chunkSize = 64 << 10
	// largestShared is the size above which a string gets an allocation of its own.
	largestShared = chunkSize / 8
)

// An Arena copies bytes into strings that share allocations. Only one goroutine may use it at a time.
type Arena struct {
	*Budget
	chunk  strings.Builder
	frames carve.Table
}

// New returns an arena whose memory is counted in budget.
func New(budget *Budget) *Arena { return &Arena{Budget: budget} }

// Keep returns a copy of data, so that the caller can reuse its buffer. In a read that [Fill] will throw away,
// it may return "" for large data.
func (a *Arena) Keep(data []byte) string {
	if len(data) > largestShared {
		return a.keepLarge(data)
	}
	if a.chunk.Cap()-a.chunk.Len() < len(data) {
		memory.Need(chunkSize)
		a.Spend(chunkSize)
		a.chunk.Reset()
		a.chunk.Grow(chunkSize)
	}
	start := a.chunk.Len()
	a.chunk.Write(data)
	return a.chunk.String()[start:]
}

func (a *Arena) keepLarge(data []byte) string {
	a.spendLarge(len(data))
	if a.onlyCounts() {
		return ""
	}
	memory.Need(0)
	return memory.String(data)
}

// KeepFrames keeps the writes that lie in a wide row's buffer, and nothing else of it. It returns nil for none.
func (a *Arena) KeepFrames(buffer []byte) *carve.Memory {
	before := a.frames.Bytes
	found := a.frames.Search(buffer)
	a.Spend(a.frames.Bytes - before)
	return found
}
