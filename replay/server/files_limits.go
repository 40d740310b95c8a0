package server

import (
	"fmt"
	"io"

	"recached/internal/memory"
)

// maxEntryBytes is the most that one key may take in a snapshot. A list can grow far past the limit for one reply.
const maxEntryBytes = 256 << 20

var errEntryTooLarge = fmt.Errorf("a key in it is larger than the limit of %d MiB for one value", maxEntryBytes>>20)

// A meteredFile holds a server's file to the limits on memory while it is read.
type meteredFile struct {
	file io.Reader
	// inEntry counts the bytes since [meteredFile.startEntry], and maxEntry is the limit on that.
	inEntry, maxEntry int
	// err is set once a limit has been passed. A decoder would take that for damage.
	err error
}

func (m *meteredFile) startEntry() { m.inEntry = 0 }

func (m *meteredFile) Read(p []byte) (int, error) {
	const step = 1 << 20
	n, err := m.file.Read(p[:min(len(p), step)])
	m.inEntry += n
	// A decoder copies a long value to a larger buffer from time to time.
	needed := 0
	if m.inEntry/step > (m.inEntry-n)/step && memory.IsLimited() {
		needed = 2 * m.inEntry
	}
	if m.inEntry > m.maxEntry {
		m.err = errEntryTooLarge
	} else if m.err == nil {
		m.err = memory.Check(needed)
	}
	if m.err != nil {
		return 0, m.err
	}
	return n, err
}
