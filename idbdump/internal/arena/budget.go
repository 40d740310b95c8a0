package arena

import (
	"errors"
	"fmt"
	"sync/atomic"

	"recached/internal/memory"
)

const (
	// MaxValue is the largest size in bytes of one value or file block, after decompression.
	MaxValue = 256 << 20
	// MaxTotal is the largest size in bytes of all the keys and values of one database.
	MaxTotal = 2 << 30

	// heldOnTrust is how many bytes of large values [Fill] keeps before it knows that the database is within MaxTotal.
	heldOnTrust = 384 << 20
	// leastWaste is the size from which a value that cannot be read counts towards MaxTotal.
	leastWaste = 1 << 20
)

// Errors for input that exceeds [MaxValue] or [MaxTotal].
var (
	ErrValueTooLarge = errors.New("it is larger than the limit of 256 MiB for one value")
	ErrTooLarge      = errors.New("the database is larger than the limit of 2 GiB of rows")

	errTooMuchWaste = fmt.Errorf("%w, counting values that are damaged or past the limit of 256 MiB for one value",
		ErrTooLarge)
)

// A Budget counts the bytes that one read of a database holds in memory. Several goroutines may share it.
type Budget struct {
	used, wasted atomic.Int64
	// large is the part of used that is in strings with an allocation of their own.
	large atomic.Int64
	// maxLarge, if it is above 0, is the count from which such strings are only counted, and not kept.
	maxLarge int64
}

// Fill calls read with a new budget, and returns its result.
//
// A small file can unpack to far more than [MaxTotal], and finding that out must not take that much memory. So past
// some hundreds of megabytes, large values are only counted. If the database then proves to be within the limit,
// that result is thrown away and read is called again.
func Fill[T any](read func(*Budget) (T, error)) (T, error) {
	return fill(min(heldOnTrust, memory.Usable()/2), read)
}

func fill[T any](maxLarge int64, read func(*Budget) (T, error)) (_ T, err error) {
	defer memory.Recover(&err)
	trial := &Budget{maxLarge: maxLarge}
	if first, err := read(trial); err != nil || !trial.onlyCounts() {
		return first, err
	}
	return read(new(Budget))
}

func (b *Budget) onlyCounts() bool { return b.maxLarge > 0 && b.large.Load() > b.maxLarge }

// Spend adds to the count. Call it for memory that is held outside an arena, since an arena counts its own.
func (b *Budget) Spend(bytes int) { b.used.Add(int64(bytes)) }

// SpendIfUnwanted counts a large value, and returns true, if it would not be kept anyway. The caller need then not
// build it.
func (b *Budget) SpendIfUnwanted(bytes int) bool {
	if b.maxLarge <= 0 || b.large.Load()+int64(bytes) <= b.maxLarge {
		return false
	}
	b.spendLarge(bytes)
	return true
}

func (b *Budget) spendLarge(bytes int) {
	b.Spend(bytes)
	b.large.Add(int64(bytes))
}

// Waste counts a value that was unpacked and then proved unreadable. It holds no memory, but a small file can have
// so many of them that unpacking would take minutes.
func (b *Budget) Waste(bytes int) {
	if bytes >= leastWaste {
		b.wasted.Add(int64(bytes))
	}
}

// Reset starts the count again. Call it when all the rows so far are thrown away.
func (b *Budget) Reset() {
	b.used.Store(0)
	b.wasted.Store(0)
	b.large.Store(0)
}

// Err returns [ErrTooLarge] once the count exceeds [MaxTotal], and nil until then.
func (b *Budget) Err() error {
	switch {
	case b.used.Load() > MaxTotal:
		return ErrTooLarge
	case b.wasted.Load() > MaxTotal:
		return errTooMuchWaste
	}
	return nil
}
