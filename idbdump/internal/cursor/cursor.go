// Package cursor reads fields from binary data that may be damaged. A read past the end returns
// zeros and marks the cursor as failed. A decoder can therefore read all its fields first, and check
// for failure once.
package cursor

import (
	"encoding/binary"
	"math"
)

// A Cursor reads a byte slice from start to end.
type Cursor struct {
	// Rest holds the bytes that have not been read yet.
	Rest []byte
	// Failed is set once a read has gone past the end, or [Cursor.Fail] was called.
	Failed bool
}

// Fail marks the data as malformed and leaves nothing to read.
func (c *Cursor) Fail() {
	c.Rest = nil
	c.Failed = true
}

// More reports whether any bytes are left.
func (c *Cursor) More() bool { return len(c.Rest) > 0 }

// Take reads n bytes, without copying them.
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

// Skip reads the next byte only if it is b, and reports whether it was.
func (c *Cursor) Skip(b byte) bool {
	if len(c.Rest) == 0 || c.Rest[0] != b {
		return false
	}
	c.Rest = c.Rest[1:]
	return true
}

// Varint reads an unsigned integer as Protocol Buffers encode it: 7 bits in each byte, lowest bits
// first, with the top bit set in every byte but the last.
func (c *Cursor) Varint() uint64 {
	rest := c.Rest
	switch { // nearly all varints have one or two bytes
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

// LengthPrefixed reads a length as a varint, and then that many bytes.
func (c *Cursor) LengthPrefixed() []byte { return c.Take(c.Varint()) }

// LittleEndian reads a little-endian integer of size bytes.
func (c *Cursor) LittleEndian(size int) uint64 {
	if size == 8 && len(c.Rest) >= 8 {
		return binary.LittleEndian.Uint64(c.Take(8))
	}
	var padded [8]byte
	copy(padded[:], c.Take(uint64(size)))
	return binary.LittleEndian.Uint64(padded[:])
}

// BigEndian reads a big-endian integer of size bytes.
func (c *Cursor) BigEndian(size int) uint64 {
	if size == 8 && len(c.Rest) >= 8 {
		return binary.BigEndian.Uint64(c.Take(8))
	}
	var n uint64
	for _, b := range c.Take(uint64(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

// Float reads a little-endian 64-bit floating-point number.
func (c *Cursor) Float() float64 { return math.Float64frombits(c.LittleEndian(8)) }
