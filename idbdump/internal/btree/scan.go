package btree

import (
	"math"
	"slices"
	"sync/atomic"

	"recached/idbdump"
	"recached/internal/parallel"
)

// A pageSet has one flag for each page number. Several goroutines may use it at once.
type pageSet []atomic.Bool

// newPageSet returns an empty set with room for every page that the two files can hold.
func (f *File) newPageSet() pageSet { return make(pageSet, int(f.mainPages)+len(f.frames)+2) }

// A Tree is a table or an index that is ready to be scanned once. Different trees can be scanned at the same time.
type Tree struct {
	file    *File
	name    string
	root    uint32
	columns []Type
	// visited holds the pages that this scan has read, so that a loop in a damaged tree cannot make it run forever.
	visited pageSet
	// usedPages, unless nil, is shared by all trees. It reveals a page that two trees use, or that none does.
	usedPages pageSet
}

// Scan visits the rows in the order of the tree, and returns the damage that it finds.
func (t Tree) Scan(visit func(*Record)) []idbdump.Damage {
	w := t.file.newWalker(t)
	w.visit = visit
	w.walk([]link{t.rootLink()})
	return w.damage
}

// A ChunkReader handles one chunk of a parallel scan. It must call scan once, which visits the chunk's rows.
type ChunkReader func(chunk int, scan func(visit func(*Record)))

// subtreesPerChunk is how many subtrees a chunk should get, so that the chunks have similar sizes.
const subtreesPerChunk = 8

// ScanParallel splits a tree into chunks, and scans several of them at a time. The chunks are numbered
// from 0 in the tree's order. Each goroutine calls newReader once, so a reader can own its buffers.
func (t Tree) ScanParallel(chunks int, newReader func() ChunkReader) []idbdump.Damage {
	splitter := t.file.newWalker(t)
	subtrees := []link{t.rootLink()}
	for depth := 0; len(subtrees) < subtreesPerChunk*chunks && depth < maxTreeDepth; depth++ {
		below, descended := splitter.descend(subtrees)
		if !descended {
			break
		}
		subtrees = below
	}
	damage := make([][]idbdump.Damage, chunks)
	parallel.Each(chunks, func() func(int) {
		w := t.file.newWalker(t)
		read := newReader()
		return func(chunk int) {
			read(chunk, func(visit func(*Record)) {
				w.visit = visit
				w.walk(subtrees[len(subtrees)*chunk/chunks : len(subtrees)*(chunk+1)/chunks])
			})
			damage[chunk] = w.damage
			w.damage = nil
		}
	})
	return append(splitter.damage, slices.Concat(damage...)...)
}

// A link is a parent page's pointer to a child page of a B-tree: the child's page number, and what the child must
// look like if it is intact.
type link struct {
	page  uint32
	depth int
	// storedAt is where in the file the child's page number is stored, for reports of damage.
	storedAt  position
	hasRowIDs bool
	// Every rowid in the page must be greater than low, and at most high.
	low, high int64
	// row is set in a link that leads to no page. In an index, each interior cell also holds a row, which sorts after
	// the rows of that cell's child. storedAt is then the start of the cell's page.
	row *cell
}

func (t Tree) rootLink() link {
	return link{page: t.root, storedAt: t.file.locate(1), low: math.MinInt64, high: math.MaxInt64}
}
