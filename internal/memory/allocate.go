package memory

import (
	"errors"
	"slices"
	"sync"
	"unsafe"
)

// Need is [Check] for code deep in a decoder. It panics instead of returning the error, and [Recover] turns that back
// into an error. A decoder's own errors mean that a row is damaged, and a lack of memory must never be taken for that.
func Need(size int) {
	if err := Check(size); err != nil {
		panic(err)
	}
}

// Recover sets *err if [Need] has panicked. It must be deferred, and lets any other panic go on.
func Recover(err *error) {
	cause := recover()
	if short, isError := cause.(error); isError && errors.Is(short, ErrShort) {
		*err = short
	} else if cause != nil {
		panic(cause)
	}
}

// allocating keeps two goroutines from both counting on the same room.
var allocating sync.Mutex

// Grow returns items with room for count more. For a large slice, it calls [Need].
func Grow[T any](items []T, count int) []T {
	if count <= cap(items)-len(items) {
		return items
	}
	capacity := max(len(items)+count, len(items)+len(items)/2)
	var item T
	size := capacity * int(unsafe.Sizeof(item))
	if size < small {
		return slices.Grow(items, count)
	}
	allocating.Lock()
	defer allocating.Unlock()
	Need(size)
	return append(make([]T, 0, capacity), items...)
}

// Resize returns a buffer of size bytes, whose content is undefined. It is the given one if that is large enough.
func Resize(buffer []byte, size int) []byte {
	if size <= cap(buffer) {
		return buffer[:size]
	}
	// Some spare room saves allocating again for each slightly larger size.
	return Grow([]byte(nil), size+min(size, small)/4)[:size]
}

// String returns a copy of data. For a large one, it calls [Need].
func String(data []byte) string {
	if len(data) >= small {
		allocating.Lock()
		defer allocating.Unlock()
		Need(len(data))
	}
	return string(data)
}
