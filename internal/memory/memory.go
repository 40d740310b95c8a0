// Package memory keeps a process within the memory that the system lets it have.
//
// Go cannot recover from a failed allocation: it prints every goroutine's stack and exits. So code that is about to
// take much memory asks here first. Until [Guard] is called, nothing is refused.
package memory

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// ErrShort means that the process has a limit on its memory, and would pass it.
var ErrShort = errors.New("there is not enough memory")

const (
	// small is the size below which an allocation needs no asking, if its owner asks now and then.
	small = 1 << 20
	huge  = 64 << 20
	// heapGrowth is the unit in which Go takes address space for its heap.
	heapGrowth = 64 << 20
	// alwaysTried is how much may be in use however tight the limit seems, so that a small cache is never refused.
	alwaysTried = 24 << 20
	// collectEvery is how many bytes of large allocations may be made between two collections.
	collectEvery = 128 << 20
)

// A limit is what the system lets the process have.
type limit struct {
	// stated is the figure that the user has set, and room is what that leaves for Go's own memory.
	stated, room int64
}

// usable is how much may be in use. The rest is for garbage, and for what is allocated without asking.
func (l *limit) usable() int64 { return l.room / 10 * 7 }

var (
	// guarded is nil if there is no limit, or if nobody has looked for one.
	guarded     atomic.Pointer[limit]
	hugeHandler atomic.Pointer[func()]
	// sinceCollection counts the bytes of large allocations.
	sinceCollection atomic.Int64
)

// Guard looks up the process's limit. If there is one, garbage is collected before it is reached, and this package
// refuses what would not fit.
//
// onHuge is called before each allocation of many megabytes.
func Guard(onHuge func()) {
	hugeHandler.Store(&onHuge)
	found := systemLimit()
	guarded.Store(found)
	if found != nil && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(found.usable())
	}
}

// IsLimited reports whether [Guard] has found a limit.
func IsLimited() bool { return guarded.Load() != nil }

// Usable returns how many bytes the process can have in use.
func Usable() int64 {
	if l := guarded.Load(); l != nil {
		return l.usable()
	}
	return math.MaxInt64
}

// Check fails with [ErrShort] if size more bytes would not fit. With a size of 0, it checks what has piled up.
func Check(size int) error {
	// The collector goes by a share of the heap, and would let gigabytes of large buffers lie.
	if size >= small && sinceCollection.Add(int64(size)) >= collectEvery {
		sinceCollection.Store(0)
		runtime.GC()
	}
	if onHuge := hugeHandler.Load(); onHuge != nil && size >= huge {
		(*onHuge)()
	}
	l := guarded.Load()
	if l == nil || l.fits(int64(size), measure(), l.usable()+l.room/20) {
		return nil
	}
	// The second bound is the lower one, so that the next call need not collect again.
	runtime.GC()
	if l.fits(int64(size), measure(), l.usable()) {
		return nil
	}
	return l.refusal()
}

func (l *limit) refusal() error {
	return fmt.Errorf("%w within this process's limit of %d MiB. Raise that limit, or use another machine",
		ErrShort, l.stated>>20)
}

// usage is the memory that Go has taken from the system, and the part of it that is free again.
type usage struct{ taken, free int64 }

func measure() usage {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	bytesOf := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return usage{taken: bytesOf(0), free: bytesOf(1) + bytesOf(2)}
}

func (l *limit) fits(size int64, now usage, mostInUse int64) bool {
	inUse := now.taken - now.free
	if inUse+size <= alwaysTried {
		return true
	}
	if inUse+size > mostInUse {
		return false
	}
	// Go never gives address space back, and what is free may be in pieces. So a large allocation must fit on top of
	// all that was taken, unless far more than it needs is free.
	return size < small || now.taken+size+min(size, heapGrowth) <= l.room || now.free >= 3*size
}
