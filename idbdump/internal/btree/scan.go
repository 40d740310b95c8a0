package btree

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"recached/idbdump"
	"recached/internal/parallel"
)

const maxTreeDepth = 20

var (
	errUsedTwice = errors.New("two links lead to one page, so the rows behind one of them are lost")
	errRowOrder  = errors.New("rows are out of order, so some may be missing or wrong")
)

// marks has a flag for each page.
type marks []atomic.Bool

func (f *File) newMarks() marks { return make(marks, int(f.mainPages)+len(f.frames)+2) }

// A Tree is a table or an index, for one scan. Several trees can be scanned at a time.
type Tree struct {
	file    *File
	name    string
	root    uint32
	columns []Type
	// seen marks the pages of this scan, so that a loop in a damaged tree ends.
	seen marks
	// used, if set, marks the pages of all trees.
	used marks
}

// Scan visits the rows in the tree's order.
func (t Tree) Scan(visit func(*Record)) []idbdump.Damage {
	w := t.file.newWalker(t)
	w.visit = visit
	w.walk([]link{t.top()})
	return w.damage
}

// ScanParallel visits the rows of a table with rowids in runs that are in rowid order, several runs
// at a time. Each worker calls start once, for the function that takes a run's number and its rows.
func (t Tree) ScanParallel(runs int, start func() func(run int, each func(func(*Record)))) []idbdump.Damage {
	links, top := []link{t.top()}, t.file.newWalker(t)
	for depth := 0; len(links) < 8*runs && depth < maxTreeDepth; depth++ {
		below, expanded := top.expand(links)
		if !expanded {
			break
		}
		links = below
	}
	damage := make([][]idbdump.Damage, runs)
	parallel.Each(runs, func() func(int) {
		w, take := t.file.newWalker(t), start()
		return func(run int) {
			take(run, func(visit func(*Record)) {
				w.visit = visit
				w.walk(links[len(links)*run/runs : len(links)*(run+1)/runs])
			})
			damage[run], w.damage = w.damage, nil
		}
	})
	return append(top.damage, slices.Concat(damage...)...)
}

// A link leads to a page, and says what its parent expects of it.
type link struct {
	page  uint32
	depth int
	// from is where the link is stored.
	from      spot
	hasRowIDs bool
	// Rowids lie above low, and at or below high.
	low, high int64
}

func (t Tree) top() link {
	return link{page: t.root, from: t.file.locate(1), low: math.MinInt64, high: math.MaxInt64}
}

// A walker is the working memory of one goroutine.
type walker struct {
	*File
	tree Tree
	// visit is nil if the pages are only checked.
	visit func(*Record)
	// find locates the pages that continue a long row.
	find            func(page uint32) spot
	pages, overflow window
	cells           []cell
	extents         []extent
	payload         []byte
	record          Record
	damage          []idbdump.Damage
}

func (f *File) newWalker(tree Tree) *walker { return &walker{File: f, tree: tree, find: f.locate} }

func (w *walker) report(at spot, err error) { w.damage = append(w.damage, at.damage(err)) }

// claim marks a page as part of the tree. It fails if the page must not be read.
func (w *walker) claim(page uint32) error {
	switch {
	case w.tree.seen == nil: // old pages belong to no tree
	case page == 0 || int64(page) >= int64(len(w.tree.seen)):
		return errOutside
	case w.tree.seen[page].Swap(true):
		return errUsedTwice
	case w.tree.used != nil && w.tree.used[page].Swap(true):
		w.report(w.locate(page), errUsedTwice) // either tree may be the page's true owner
	}
	return nil
}

// expand replaces each link to an interior page with the links in that page.
func (w *walker) expand(links []link) (below []link, expanded bool) {
	for _, l := range links {
		kind, err := w.pages.read(w.locate(l.page), w.pageSize, 1)
		if err != nil || kind[0] != interiorPage {
			if !expanded { // all leaves are at one depth
				return nil, false
			}
			below = append(below, l)
			continue
		}
		expanded = true
		if n, ok := w.enter(l, 1); ok {
			below = append(below, w.children(l, &n)...)
		}
	}
	return below, expanded
}

func (w *walker) walk(links []link) {
	for i := range links {
		w.walkPage(links[i], w.pagesAhead(links[i:]))
	}
}

// pagesAhead returns how many pages to read from the first link on, to cover the next ones too.
func (w *walker) pagesAhead(links []link) int {
	first, last := links[0].page, links[0].page
	for _, l := range links[1:] {
		// Copying more than a few pages for nothing costs more than another system call.
		if l.page <= last || l.page-last > 4 || l.page-first >= readAhead {
			break
		}
		last = l.page
	}
	return int(last-first) + 1
}

func (w *walker) walkPage(l link, pagesAhead int) {
	n, ok := w.enter(l, pagesAhead)
	if !ok {
		return
	}
	at := w.locate(l.page)
	switch n.kind {
	case interiorPage:
		w.walk(w.children(l, &n))
	case interiorIndexPage:
		// Each cell is also a row, which sorts after those of its child. The children reuse the buffers.
		children, cells := w.children(l, &n), slices.Clone(w.cells)
		for i := range cells {
			cells[i].local = slices.Clone(cells[i].local)
		}
		for i := range children {
			w.walkPage(children[i], w.pagesAhead(children[i:]))
			if i < len(cells) {
				w.visitCell(&cells[i], at)
			}
		}
	default:
		for i := range w.cells {
			w.visitCell(&w.cells[i], at)
		}
	}
}

// enter reads and checks the page behind a link, and leaves its readable cells in w.cells.
func (w *walker) enter(l link, pagesAhead int) (node, bool) {
	if err := w.claim(l.page); err != nil {
		w.report(l.from, err)
		return node{}, false
	}
	at := w.locate(l.page)
	data, err := w.pages.read(at, w.pageSize, pagesAhead)
	if err != nil {
		w.report(at, err)
		return node{}, false
	}
	n, err := w.parseNode(l.page, data)
	if err != nil || l.depth > maxTreeDepth || l.depth > 0 && (n.hasRowIDs() != l.hasRowIDs || n.cells() == 0) {
		w.report(at, errMalformedPage)
		return node{}, false
	}
	w.cells = slices.Grow(w.cells[:0], n.cells())[:n.cells()]
	w.extents = w.extents[:0]
	for i := range n.cells() {
		if c := &w.cells[len(w.extents)]; n.parseCell(i, c) {
			w.extents = append(w.extents, newExtent(c.offset, c.end))
		}
	}
	w.cells = w.cells[:len(w.extents)]
	if len(w.cells) < n.cells() || !n.fills(w.extents) {
		w.report(at, errLayout)
	} else if n.hasRowIDs() && !inOrder(w.cells, l) {
		w.report(at, errRowOrder)
	}
	return n, true
}

func inOrder(cells []cell, l link) bool {
	last := l.low
	for i := range cells {
		if cells[i].rowID <= last {
			return false
		}
		last = cells[i].rowID
	}
	return last <= l.high
}

// children returns the links in the interior page that was entered last.
func (w *walker) children(parent link, n *node) []link {
	at, links := w.locate(parent.page), make([]link, 0, len(w.cells)+1)
	next := link{depth: parent.depth + 1, hasRowIDs: n.hasRowIDs(), low: parent.low}
	for _, c := range w.cells {
		next.page, next.from, next.high = c.child, at.plus(c.offset), c.rowID
		links = append(links, next)
		next.low = c.rowID
	}
	next.page, next.from, next.high = n.rightmost, at, parent.high
	return append(links, next)
}

func (w *walker) visitCell(c *cell, page spot) {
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
	if !w.record.fits(w.tree.columns) {
		w.report(at, fmt.Errorf("a row of %s has a missing column, or one of the wrong type", w.tree.name))
	}
	w.visit(&w.record)
}
