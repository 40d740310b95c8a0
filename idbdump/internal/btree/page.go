package btree

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Types of page.
const (
	interiorPage      = 5
	leafPage          = 13
	interiorIndexPage = 2 // the tree of an index, or of a table without a rowid
	leafIndexPage     = 10

	smallestCell = 4
)

var (
	errMalformedPage = errors.New("a page is malformed, so the rows on it and under it are lost")
	errLayout        = errors.New("the rows of a page do not add up to its size, so some may be missing or wrong")
)

// A node is a page of a tree.
type node struct {
	kind byte
	// header starts where the page does, except in page 1.
	data, header, pointers []byte
	rightmost              uint32
}

func (f *File) parseNode(page uint32, data []byte) (node, error) {
	n := node{data: data[:f.usable], header: data[:f.usable]}
	if page == 1 {
		n.header = n.header[headerSize:]
	}
	n.kind = n.header[0]
	switch n.kind {
	case leafPage, leafIndexPage:
		n.pointers = n.header[8:]
	case interiorPage, interiorIndexPage:
		n.pointers = n.header[12:]
		n.rightmost = binary.BigEndian.Uint32(n.header[8:])
	default:
		return node{}, errMalformedPage
	}
	size := 2 * uint16At(n.header, 3)
	if size > len(n.pointers) {
		return node{}, errMalformedPage
	}
	n.pointers = n.pointers[:size]
	return n, nil
}

func uint16At(data []byte, offset int) int { return int(binary.BigEndian.Uint16(data[offset:])) }

func (n *node) interior() bool       { return n.kind == interiorPage || n.kind == interiorIndexPage }
func (n *node) hasRowIDs() bool      { return n.kind == interiorPage || n.kind == leafPage }
func (n *node) cells() int           { return len(n.pointers) / 2 }
func (n *node) cellOffset(i int) int { return uint16At(n.pointers, 2*i) }

// pointersEnd is the offset at which the page's unused space starts.
func (n *node) pointersEnd() int {
	end := len(n.data) - len(n.header) + 8 + len(n.pointers)
	if n.interior() {
		end += 4
	}
	return end
}

// A cell is a row, a link to a child page, or in an index both.
type cell struct {
	offset, end int
	child       uint32
	rowID       int64
	// size is that of the whole row, of which local is in the page and the rest starts at overflow.
	size     uint64
	local    []byte
	overflow uint32
}

// parseCell reports whether the cell lies within the page.
func (n *node) parseCell(i int, c *cell) bool {
	*c = cell{offset: n.cellOffset(i)}
	if c.offset < len(n.pointers)+8 || c.offset+smallestCell > len(n.data) {
		return false
	}
	at := c.offset
	if n.interior() {
		c.child = binary.BigEndian.Uint32(n.data[at:])
		at += 4
	}
	if n.kind != interiorPage {
		c.size, at = varint(n.data, at)
	}
	if n.hasRowIDs() {
		var rowID uint64
		rowID, at = varint(n.data, at)
		c.rowID = int64(rowID)
	}
	local := n.localSize(c.size)
	c.end = at + local
	spills := uint64(local) < c.size
	if spills {
		c.end += 4
	}
	if c.end > len(n.data) {
		return false
	}
	c.local = n.data[at : at+local]
	if spills {
		c.overflow = binary.BigEndian.Uint32(n.data[at+local:])
	}
	c.end = max(c.end, c.offset+smallestCell)
	return true
}

// localSize returns how many bytes of a row stay in its cell, which SQLite's file format fixes.
func (n *node) localSize(size uint64) int {
	usable := uint64(len(n.data))
	most := usable - 35
	if n.kind != leafPage {
		most = (usable-12)*64/255 - 23
	}
	if size <= most {
		return int(size)
	}
	least := (usable-12)*32/255 - 23
	if local := least + (size-least)%(usable-4); local <= most {
		return int(local)
	}
	return int(least)
}

// An extent is a stretch of a page, packed so that extents sort by their start.
type extent uint64

func newExtent(start, end int) extent { return extent(start)<<32 | extent(end) }
func (e extent) start() int           { return int(e >> 32) }
func (e extent) end() int             { return int(uint32(e)) }

// fills reports whether the cells, the free blocks and the stray bytes that the header counts cover
// the page's content area exactly once. A lost cell or a changed length breaks that. It reorders cells.
func (n *node) fills(cells []extent) bool {
	// Cells are mostly written from the end of the page backwards.
	slices.Reverse(cells)
	for at := uint16At(n.header, 1); at != 0; {
		if at+smallestCell > len(n.data) {
			return false
		}
		next, end := uint16At(n.data, at), at+uint16At(n.data, at+2)
		if end < at+smallestCell || next != 0 && next < end {
			return false
		}
		cells = append(cells, newExtent(at, end))
		at = next
	}
	if !slices.IsSorted(cells) {
		slices.Sort(cells)
	}
	covered := uint16At(n.header, 5)
	if covered == 0 {
		covered = 1 << 16
	}
	if covered < n.pointersEnd() {
		return false
	}
	stray := 0
	for _, e := range cells {
		if e.start() < covered {
			return false
		}
		stray += e.start() - covered
		covered = e.end()
	}
	return covered <= len(n.data) && stray+len(n.data)-covered == int(n.header[7])
}

// varint reads SQLite's integer: big-endian groups of 7 bits, and all 8 of a ninth byte.
// If data ends first, next lies past its end.
func varint(data []byte, at int) (n uint64, next int) {
	for size := 1; at < len(data); size++ {
		b := data[at]
		at++
		if size == 9 {
			return n<<8 | uint64(b), at
		}
		n = n<<7 | uint64(b&0x7F)
		if b < 0x80 {
			return n, at
		}
	}
	return 0, len(data) + 1
}
