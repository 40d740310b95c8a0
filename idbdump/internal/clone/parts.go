package clone

import (
	"errors"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

// MaxParts is the most that one value may have of objects, property names, elements and the like. A part can be
// stored in less than a byte, and its [Node] takes over a hundred.
const MaxParts = 10_000_000

// ErrTooManyParts is the reason why a value with more than [MaxParts] is unreadable.
var ErrTooManyParts = errors.New("it has more than the limit of 10,000,000 elements, names and other parts")

// Parts counts the parts of one value while it is decoded.
type Parts int

// Add counts one more part. Once it has failed, it fails every time.
func (p *Parts) Add() error {
	const checkMemoryEvery = 1 << 13
	*p++
	if *p > MaxParts {
		return ErrTooManyParts
	}
	if *p%checkMemoryEvery == 0 {
		memory.Need(0)
	}
	return nil
}

// Unreadable returns the value of a row whose unpacked bytes could not be decoded, and counts them as wasted.
func Unreadable(cause error, unpacked []byte, budget *arena.Budget) idbdump.Value {
	if errors.Is(cause, ErrTooManyParts) {
		budget.Waste(arena.MaxTotal / 2) // its nodes took about that much
	}
	budget.Waste(len(unpacked))
	return idbdump.UnreadableValue(cause)
}
