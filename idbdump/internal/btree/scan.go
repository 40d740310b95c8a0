package btree

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"recached/idbdump"
	"recached/internal/parallel"
)

// Types of page.
const (
	interiorPage      = 5
	leafPage          = 13
	interiorIndexPage = 2 // the tree of a table without a rowid
	leafIndexPage     = 10

	maxTreeDepth = 20
)

var errMalformedPage = errors.New("a page is malformed")

// scan visits the rows of the table at root, in rowid order if it has rowids.
func (f *File) scan(root uint32, visit func(*Record)) []idbdump.Damage {
	w := f.newWalker(f.newSeen())
	w.walk(root, 0, visit)
	return w.damage
}

// ScanParallel visits a table's rows in runs that are in rowid order, several runs at a time.
// Each worker calls start once, for the function that takes a run's number and its rows.
func (f *File) ScanParallel(root uint32, runs int, start func() func(run int, each func(func(*Record)))) []idbdump.Damage {
	pages := []uint32{root}
	top := f.newWalker(nil)
	for depth := 0; len(pages) < 8*runs && depth < maxTreeDepth; depth++ {
		pages = top.expand(pages)
	}
	seen, damage := f.newSeen(), make([][]idbdump.Damage, runs)
	parallel.Each(runs, func() func(int) {
		w, take := f.newWalker(seen), start()
		return func(run int) {
			take(run, func(visit func(*Record)) {
				for _, page := range pages[len(pages)*run/runs : len(pages)*(run+1)/runs] {
					w.walk(page, 0, visit)
				}
			})
			damage[run], w.damage = w.damage, nil
		}
	})
	return slices.Concat(damage...)
}

// newSeen returns a mark for each page, so that a loop in a damaged tree ends.
func (f *File) newSeen() []atomic.Bool { return make([]atomic.Bool, int(f.mainPages)+len(f.frames)+1) }

// A walker is the working memory of one goroutine.
type walker struct {
	*File
	// find locates the pages that continue a long row.
	find                    func(page uint32) spot
	seen                    []atomic.Bool
	page, overflow, payload []byte
	record                  Record
	damage                  []idbdump.Damage
}

func (f *File) newWalker(seen []atomic.Bool) *walker {
	return &walker{File: f, find: f.locate, seen: seen, page: make([]byte, f.pageSize), overflow: make([]byte, f.pageSize)}
}

// expand replaces each interior page with its children. Damage is left for walk to report.
func (w *walker) expand(pages []uint32) (below []uint32) {
	for _, page := range pages {
		if node, err := w.load(page, w.locate(page)); err == nil && node.kind == interiorPage {
			below = append(below, node.children()...)
		} else {
			below = append(below, page)
		}
	}
	return below
}

func (w *walker) walk(page uint32, depth int, visit func(*Record)) {
	at := w.locate(page)
	node, err := w.load(page, at)
	if err == nil && (depth > maxTreeDepth || int(page) >= len(w.seen) || w.seen[page].Swap(true)) {
		err = errors.New("the table's pages form a loop")
	}
	switch {
	case err != nil:
		w.damage = append(w.damage, at.damage(err))
		return
	case node.kind != interiorPage:
		w.visitCells(node, at, visit)
	}
	if node.kind == interiorPage || node.kind == interiorIndexPage {
		for _, child := range node.children() {
			w.walk(child, depth+1, visit)
		}
	}
}

func (w *walker) visitCells(n node, at spot, visit func(*Record)) {
	for i := range n.cells() {
		cell := spot{at.file, at.offset + int64(n.cellOffset(i))}
		if err := w.readRecord(n.kind, n.cell(i)); err != nil {
			w.damage = append(w.damage, cell.damage(err))
			continue
		}
		w.record.at = cell
		visit(&w.record)
	}
}

// A node is a page of a table's tree.
type node struct {
	kind           byte
	data, pointers []byte
	rightmost      uint32
}

func (w *walker) load(page uint32, at spot) (node, error) {
	if err := at.read(w.page); err != nil {
		return node{}, err
	}
	n := node{data: w.page[:w.usable]}
	header := n.data
	if page == 1 {
		header = header[headerSize:]
	}
	switch n.kind = header[0]; n.kind {
	case leafPage, leafIndexPage:
		n.pointers = header[8:]
	case interiorPage, interiorIndexPage:
		n.pointers, n.rightmost = header[12:], binary.BigEndian.Uint32(header[8:])
	default:
		return node{}, errMalformedPage
	}
	size := 2 * int(binary.BigEndian.Uint16(header[3:]))
	if size > len(n.pointers) {
		return node{}, errMalformedPage
	}
	n.pointers = n.pointers[:size]
	for i := range n.cells() {
		if offset := n.cellOffset(i); offset < size+8 || offset+4 > len(n.data) {
			return node{}, errMalformedPage
		}
	}
	return n, nil
}

func (n node) cells() int           { return len(n.pointers) / 2 }
func (n node) cellOffset(i int) int { return int(binary.BigEndian.Uint16(n.pointers[2*i:])) }
func (n node) cell(i int) []byte    { return n.data[n.cellOffset(i):] }

func (n node) children() []uint32 {
	pages := make([]uint32, 0, n.cells()+1)
	for i := range n.cells() {
		pages = append(pages, binary.BigEndian.Uint32(n.cell(i)))
	}
	return append(pages, n.rightmost)
}
