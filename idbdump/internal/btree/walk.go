package btree

import (
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/internal/memory"
)

const (
	// maxTreeDepth is SQLite's own limit. A deeper tree is damaged.
	maxTreeDepth = 20
	// maxPageGap is how far apart the numbers of two pages may be for one system call to read both. The pages
	// between them are read for nothing, which beyond this costs more than a second call.
	maxPageGap = 4
)

var (
	errPageUsedTwice = errors.New("two parts of the file point to the same page, so the rows of one of them are lost")
	errRowOrder      = errors.New("rows are out of order, so some may be missing or wrong")
)

// A walker goes through the pages of a tree. It holds the buffers of one goroutine, and the damage that it found.
type walker struct {
	*File
	tree Tree
	// visit is called for each row. If it is nil, the pages are checked but the rows are not parsed.
	visit func(*Record)
	// locateOverflow says where to read an overflow page from.
	locateOverflow func(page uint32) position
	damage         []idbdump.Damage

	pages, overflowPages pageBuffer
	// cells and cellRanges describe the page that was loaded last.
	cells      []cell
	cellRanges []byteRange
	// longRow is where a row is joined with its overflow pages.
	longRow []byte
	record  Record
}

func (f *File) newWalker(tree Tree) *walker {
	return &walker{File: f, tree: tree, locateOverflow: f.locate}
}

func (w *walker) report(at position, problem error) { w.damage = append(w.damage, at.damage(problem)) }

// markVisited records that the tree uses a page. If it returns an error, the page must not be read.
func (w *walker) markVisited(page uint32) error {
	switch {
	case w.tree.visited == nil: // a search of old pages follows no tree
	case page == 0 || int64(page) >= int64(len(w.tree.visited)):
		return errOutsideFile
	case w.tree.visited[page].Swap(true):
		return errPageUsedTwice
	case w.tree.usedPages != nil && w.tree.usedPages[page].Swap(true):
		// Another tree uses the page too. It is still read, because it may really belong to this one.
		w.report(w.locate(page), errPageUsedTwice)
	}
	return nil
}

// descend goes one level down a tree: it replaces each link to an interior page with the links
// in that page. It reports false if the links already point to leaves.
func (w *walker) descend(links []link) (below []link, descended bool) {
	var replacements [][]link
	for _, parent := range links {
		if parent.row != nil {
			replacements = append(replacements, []link{parent})
			continue
		}
		data, err := w.pages.read(w.locate(parent.page), w.pageSize, 1)
		if err != nil || data[0] != interiorTablePage && data[0] != interiorIndexPage {
			if !descended { // all leaves are at the same depth, so if the first page is a leaf, all are
				return nil, false
			}
			replacements = append(replacements, []link{parent})
			continue
		}
		descended = true
		if n, ok := w.loadPage(parent, 1); ok {
			replacements = append(replacements, w.childLinks(parent, &n))
		}
	}
	return slices.Concat(replacements...), descended
}

// walk visits the rows under each link in turn.
func (w *walker) walk(links []link) {
	for i := range links {
		if links[i].row != nil {
			w.visitCell(links[i].row, links[i].storedAt)
		} else {
			w.walkPage(links[i], pagesToRead(links[i:]))
		}
	}
}

// pagesToRead returns how many consecutive pages of the file to read at once, starting at links[0].page. The pages
// that are needed next, links[1:], often come shortly after that one in the file, and one system call can then
// fetch them too.
func pagesToRead(links []link) int {
	first := links[0].page
	last := first
	for _, next := range links[1:] {
		if next.row != nil {
			continue
		}
		if next.page <= last || next.page-last > maxPageGap || next.page-first >= maxReadAhead {
			break
		}
		last = next.page
	}
	return int(last-first) + 1
}

// walkPage visits the rows on a page and on all pages under it.
func (w *walker) walkPage(target link, readAhead int) {
	n, ok := w.loadPage(target, readAhead)
	if !ok {
		return
	}
	if n.isInterior() {
		w.walk(w.childLinks(target, &n))
		return
	}
	at := w.locate(target.page)
	for i := range w.cells {
		w.visitCell(&w.cells[i], at)
	}
}

// loadPage reads and checks the page that a link points to, and puts its readable cells in w.cells.
// It reports any damage, and returns false if nothing on the page can be used.
func (w *walker) loadPage(target link, readAhead int) (node, bool) {
	if err := w.markVisited(target.page); err != nil {
		w.report(target.storedAt, err)
		return node{}, false
	}
	at := w.locate(target.page)
	data, err := w.pages.read(at, w.pageSize, readAhead)
	if err != nil {
		w.report(at, err)
		return node{}, false
	}
	n, err := w.parseNode(target.page, data)
	// A child is always the same kind of tree as its parent, and only a root can be empty.
	isBadChild := target.depth > 0 && (n.hasRowIDs() != target.hasRowIDs || n.cellCount() == 0)
	if err != nil || target.depth > maxTreeDepth || isBadChild {
		w.report(at, errMalformedPage)
		return node{}, false
	}
	w.parseCells(&n)
	if len(w.cells) < n.cellCount() || !n.accountsForAllBytes(w.cellRanges) {
		w.report(at, errPageLayout)
	} else if n.hasRowIDs() && !rowIDsInOrder(w.cells, target.low, target.high) {
		w.report(at, errRowOrder)
	}
	return n, true
}

// parseCells fills w.cells and w.cellRanges from a page, leaving out the cells that do not parse.
func (w *walker) parseCells(n *node) {
	w.cells = slices.Grow(w.cells[:0], n.cellCount())[:n.cellCount()]
	w.cellRanges = w.cellRanges[:0]
	for i := range n.cellCount() {
		c := &w.cells[len(w.cellRanges)]
		if n.parseCell(i, c) {
			w.cellRanges = append(w.cellRanges, newByteRange(c.offset, c.end))
		}
	}
	w.cells = w.cells[:len(w.cellRanges)]
}

// rowIDsInOrder reports whether the rowids rise, starting above low and ending no higher than high.
func rowIDsInOrder(cells []cell, low, high int64) bool {
	previous := low
	for i := range cells {
		if cells[i].rowID <= previous {
			return false
		}
		previous = cells[i].rowID
	}
	return previous <= high
}

// childLinks returns the links in the interior page that was loaded last.
func (w *walker) childLinks(parent link, n *node) []link {
	at := w.locate(parent.page)
	links := make([]link, 0, len(w.cells)+1)
	child := link{depth: parent.depth + 1, hasRowIDs: n.hasRowIDs(), low: parent.low}
	for _, c := range w.cells {
		child.page = c.child
		child.storedAt = at.plus(c.offset)
		child.high = c.rowID
		links = append(links, child)
		child.low = c.rowID
		if n.kind == interiorIndexPage {
			c.local = slices.Clone(c.local) // Walking the child overwrites the walker's buffers.
			links = append(links, link{row: new(c), storedAt: at})
		}
	}
	child.page = n.lastChild
	child.storedAt = at
	child.high = parent.high
	return append(links, child)
}

// visitCell passes a cell's row to w.visit, or reports why it cannot be read.
func (w *walker) visitCell(c *cell, page position) {
	at := page.plus(c.offset)
	if w.visit == nil {
		if err := w.followOverflow(c, func([]byte) {}); err != nil {
			w.report(at, err)
		}
		return
	}
	if err := w.readRecord(c, at); err != nil {
		w.report(at, err)
		return
	}
	if !w.record.hasTypes(w.tree.columns) {
		w.report(at, fmt.Errorf("a row of %s has a missing column, or one of the wrong type", w.tree.name))
	}
	w.visit(&w.record)
}

// readRecord parses a cell's row, with its overflow pages, into w.record.
func (w *walker) readRecord(c *cell, at position) error {
	row := c.local
	if uint64(len(row)) < c.rowSize {
		if c.rowSize > arena.MaxValue {
			// Still mark the row's pages as visited, so that they are not also reported as unreachable.
			_ = w.followOverflow(c, func([]byte) {})
			return arena.ErrValueTooLarge
		}
		w.longRow = append(w.longRow[:0], c.local...)
		addPart := func(part []byte) { w.longRow = append(memory.Grow(w.longRow, len(part)), part...) }
		if err := w.followOverflow(c, addPart); err != nil {
			return err
		}
		row = w.longRow
	}
	w.record.RowID = c.rowID
	w.record.at = at
	return w.record.parse(row)
}

// followOverflow visits the parts of a row that lie on overflow pages.
// Such a page holds the number of the next one, or 0 in the last, and then the row's bytes.
func (w *walker) followOverflow(c *cell, visit func(part []byte)) error {
	bytesPerPage := uint64(w.usableSize - pageNumberSize)
	bytesLeft := c.rowSize - uint64(len(c.local))
	if bytesLeft/bytesPerPage > uint64(w.mainPages)+uint64(len(w.frames)) {
		return errMalformedRow // it claims to be larger than the files
	}
	next := c.overflowPage
	for bytesLeft > 0 {
		if next == 0 {
			return errMalformedRow
		}
		if err := w.markVisited(next); err != nil {
			return err
		}
		// The pages of one row usually lie next to each other, so read them together.
		readAhead := int(min(bytesLeft/bytesPerPage+1, maxReadAhead))
		page, err := w.overflowPages.read(w.locateOverflow(next), w.pageSize, readAhead)
		if err != nil {
			return err
		}
		size := min(bytesLeft, bytesPerPage)
		visit(page[pageNumberSize : pageNumberSize+size])
		bytesLeft -= size
		next = uint32At(page, 0)
	}
	if next != 0 {
		return errMalformedRow
	}
	return nil
}
