package btree

import (
	"errors"
	"slices"
)

// Types of page. A table that was created WITHOUT ROWID is stored in index pages.
const (
	interiorIndexPage = 2
	interiorTablePage = 5
	leafIndexPage     = 10
	leafTablePage     = 13
)

// Offsets of the fields in a page's header. The package comment describes them.
const (
	pageFirstFreeBlock = 1
	pageCellCount      = 3
	pageContentStart   = 5
	pageGapBytes       = 7
	pageLastChild      = 8

	leafHeaderSize     = 8
	interiorHeaderSize = 12
)

const (
	pageNumberSize = 4
	// minCellSize is the least space that a cell or a free block takes.
	minCellSize = 4
)

var (
	errMalformedPage = errors.New("a page is malformed, so the rows on it and on the pages that it points to are lost")
	errPageLayout    = errors.New("the rows on a page overlap or leave unexplained gaps, so some may be missing or wrong")
)

// A node is a page of a B-tree whose header has been parsed.
type node struct {
	kind byte
	// data is the page without its reserved bytes.
	data []byte
	// header is the part of data that starts with the page's header. That is all of data, except in page 1, where
	// the file header comes first.
	header []byte
	// cellOffsets holds the offset of each cell, in two bytes.
	cellOffsets []byte
	lastChild   uint32
}

func (f *File) parseNode(page uint32, data []byte) (node, error) {
	n := node{data: data[:f.usableSize], header: data[:f.usableSize]}
	if page == 1 {
		n.header = n.header[headerSize:]
	}
	n.kind = n.header[0]
	switch n.kind {
	case leafTablePage, leafIndexPage:
		n.cellOffsets = n.header[leafHeaderSize:]
	case interiorTablePage, interiorIndexPage:
		n.cellOffsets = n.header[interiorHeaderSize:]
		n.lastChild = uint32At(n.header, pageLastChild)
	default:
		return node{}, errMalformedPage
	}
	size := 2 * uint16At(n.header, pageCellCount)
	if size > len(n.cellOffsets) {
		return node{}, errMalformedPage
	}
	n.cellOffsets = n.cellOffsets[:size]
	return n, nil
}

func (n *node) isInterior() bool     { return n.kind == interiorTablePage || n.kind == interiorIndexPage }
func (n *node) hasRowIDs() bool      { return n.kind == interiorTablePage || n.kind == leafTablePage }
func (n *node) cellCount() int       { return len(n.cellOffsets) / 2 }
func (n *node) cellOffset(i int) int { return uint16At(n.cellOffsets, 2*i) }

// headerEnd returns the offset at which the page's header and its list of cell offsets end.
func (n *node) headerEnd() int {
	headerStart := len(n.data) - len(n.header)
	if n.isInterior() {
		return headerStart + interiorHeaderSize + len(n.cellOffsets)
	}
	return headerStart + leafHeaderSize + len(n.cellOffsets)
}

// A cell is one entry of a page: a row, a link to a child page, or in an index both.
type cell struct {
	// offset and end say where the cell lies in its page.
	offset, end int
	child       uint32
	rowID       int64
	// rowSize is the size of the whole row. Its first bytes are in local, and any others start on overflowPage.
	rowSize      uint64
	local        []byte
	overflowPage uint32
}

// parseCell parses cell number i into c. It reports false if the cell does not lie within the page.
func (n *node) parseCell(i int, c *cell) bool {
	*c = cell{offset: n.cellOffset(i)}
	if c.offset < leafHeaderSize+len(n.cellOffsets) || c.offset+minCellSize > len(n.data) {
		return false
	}
	at := c.offset
	if n.isInterior() {
		c.child = uint32At(n.data, at)
		at += pageNumberSize
	}
	if n.kind != interiorTablePage {
		c.rowSize, at = varint(n.data, at)
	}
	if n.hasRowIDs() {
		var rowID uint64
		rowID, at = varint(n.data, at)
		c.rowID = int64(rowID)
	}
	localSize := n.localSize(c.rowSize)
	c.end = at + localSize
	overflows := uint64(localSize) < c.rowSize
	if overflows {
		c.end += pageNumberSize
	}
	if c.end > len(n.data) {
		return false
	}
	c.local = n.data[at : at+localSize]
	if overflows {
		c.overflowPage = uint32At(n.data, at+localSize)
	}
	c.end = max(c.end, c.offset+minCellSize)
	return true
}

// localSize returns how many bytes of a row are stored in its cell, and not on overflow pages.
// The formulas and their numbers are fixed by SQLite's file format.
func (n *node) localSize(rowSize uint64) int {
	usable := uint64(len(n.data))
	most := usable - 35
	if n.kind != leafTablePage {
		most = (usable-12)*64/255 - 23
	}
	if rowSize <= most {
		return int(rowSize)
	}
	least := (usable-12)*32/255 - 23
	// If there is room, the cell holds just enough bytes for the rest of the row to fill whole overflow pages.
	remainder := least + (rowSize-least)%(usable-pageNumberSize)
	if remainder <= most {
		return int(remainder)
	}
	return int(least)
}

// A byteRange is a start and an end offset in a page. Packed into one integer, ranges sort quickly by start.
type byteRange uint64

func newByteRange(start, end int) byteRange { return byteRange(start)<<32 | byteRange(end) }
func (r byteRange) start() int              { return int(r >> 32) }
func (r byteRange) end() int                { return int(uint32(r)) }

// accountsForAllBytes reports whether each byte of the page's content area belongs to exactly one cell, one free
// block, or the small gaps that the page's header counts. Damage that loses a cell or changes a length breaks that.
// It reorders the slice cells.
func (n *node) accountsForAllBytes(cells []byteRange) bool {
	// SQLite fills a page from its end backwards, so reversing the cells usually sorts them.
	slices.Reverse(cells)
	ranges, ok := n.appendFreeBlocks(cells)
	if !ok {
		return false
	}
	if !slices.IsSorted(ranges) {
		slices.Sort(ranges)
	}
	checkedTo := uint16At(n.header, pageContentStart)
	if checkedTo == 0 {
		checkedTo = maxPageSize
	}
	if checkedTo < n.headerEnd() {
		return false
	}
	gapBytes := 0
	for _, r := range ranges {
		if r.start() < checkedTo {
			return false
		}
		gapBytes += r.start() - checkedTo
		checkedTo = r.end()
	}
	gapBytes += len(n.data) - checkedTo
	return checkedTo <= len(n.data) && gapBytes == int(n.header[pageGapBytes])
}

// appendFreeBlocks appends the page's free blocks to ranges, and reports false if their chain is broken.
// A free block starts with the offset of the next one and its own size, in two bytes each.
func (n *node) appendFreeBlocks(ranges []byteRange) ([]byteRange, bool) {
	for at := uint16At(n.header, pageFirstFreeBlock); at != 0; {
		if at+minCellSize > len(n.data) {
			return nil, false
		}
		next := uint16At(n.data, at)
		end := at + uint16At(n.data, at+2)
		if end < at+minCellSize || next != 0 && next < end {
			return nil, false
		}
		ranges = append(ranges, newByteRange(at, end))
		at = next
	}
	return ranges, true
}

// varint reads one of SQLite's variable-length integers at an offset, and returns it with the offset after it.
// Each byte gives 7 bits, highest first, except that a ninth byte gives all 8.
// If data ends in the middle of the integer, next is greater than len(data).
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
