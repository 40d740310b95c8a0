// Package cursor reads untrusted binary data. A read past the end returns zeros and marks the
// cursor as failed, so that a decoder checks once and not after every field.
package cursor

import (
	"encoding/binary"
	"math"
)

// A Cursor is the unread part of some bytes.
type Cursor struct {
	Rest   []byte
	Failed bool
}

// Fail marks the data as malformed and leaves nothing to read.
func (c *Cursor) Fail() { c.Rest, c.Failed = nil, true }

// More reports whether any bytes are left.
func (c *Cursor) More() bool { return len(c.Rest) > 0 }

// Take reads n bytes.
func (c *Cursor) Take(n uint64) []byte {
	if n > uint64(len(c.Rest)) {
		c.Fail()
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Byte reads one byte.
func (c *Cursor) Byte() byte {
	if len(c.Rest) == 0 {
		c.Fail()
		return 0
	}
	b := c.Rest[0]
	c.Rest = c.Rest[1:]
	return b
}

// Skip reads b if it comes next.
func (c *Cursor) Skip(b byte) bool {
	if len(c.Rest) == 0 || c.Rest[0] != b {
		return false
	}
	c.Rest = c.Rest[1:]
	return true
}

// Varint reads an unsigned integer in little-endian groups of 7 bits.
func (c *Cursor) Varint() uint64 {
	switch rest := c.Rest; {
	case len(rest) > 0 && rest[0] < 0x80:
		c.Rest = rest[1:]
		return uint64(rest[0])
	case len(rest) > 1 && rest[1] < 0x80:
		c.Rest = rest[2:]
		return uint64(rest[0]&0x7F) | uint64(rest[1])<<7
	}
	n, size := binary.Uvarint(c.Rest)
	if size <= 0 {
		c.Fail()
		return 0
	}
	c.Rest = c.Rest[size:]
	return n
}

// Sized reads a varint and that many bytes.
func (c *Cursor) Sized() []byte { return c.Take(c.Varint()) }

// Little reads a little-endian integer of size bytes.
func (c *Cursor) Little(size int) uint64 {
	if size == 8 && len(c.Rest) >= 8 {
		return binary.LittleEndian.Uint64(c.Take(8))
	}
	var padded [8]byte
	copy(padded[:], c.Take(uint64(size)))
	return binary.LittleEndian.Uint64(padded[:])
}

// Big reads a big-endian integer of size bytes.
func (c *Cursor) Big(size int) uint64 {
	if size == 8 && len(c.Rest) >= 8 {
		return binary.BigEndian.Uint64(c.Take(8))
	}
	var n uint64
	for _, b := range c.Take(uint64(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

// Float reads a little-endian double.
func (c *Cursor) Float() float64 { return math.Float64frombits(c.Little(8)) }
