package btree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	// newestReadVersion is the highest version of the file format that SQLite reads.
	newestReadVersion = 2
	// fixedFractions is what every file has at headerFractions.
	fixedFractions = "\x40\x20\x20"
	// lockByteOffset is the offset of the bytes that SQLite uses for file locks. It never uses the page there.
	lockByteOffset = 1 << 30
	// pointerMapEntrySize is how many bytes a pointer map has for each page.
	pointerMapEntrySize = 5
)

// The free list is a chain of trunk pages. Each holds the number of the next trunk page, a count, and
// the numbers of that many other free pages. These are the offsets of the three.
const (
	trunkNext  = 0
	trunkCount = 4
	trunkPages = 8
)

var (
	errFileHeader   = errors.New("the header is damaged, so a browser would refuse the file")
	errFreeList     = errors.New("the list of free pages is damaged, so a later write could overwrite rows")
	errUnlinkedPage = errors.New("nothing in the file points to this page, so any rows on it are lost")
	errForeignPage  = errors.New("this page is in use but is reserved or past the database's end, so rows may be wrong")
)

// Verify checks the parts of the file that the scans so far have not covered, and adds any damage to d.DB.
// Those are the file header, the other trees and the free list. It also checks that every page is used
// exactly once, because a page that nothing links to may hold rows that no scan can reach.
func (d *Database) Verify() {
	at := d.locate(1)
	header, err := new(pageBuffer).read(at, d.pageSize, 1)
	if err != nil {
		return // this was reported when the tables were listed
	}
	if !isValidHeader(header) {
		d.Report(at.damage(errFileHeader))
	}
	w := d.newWalker(Tree{file: d.File, visited: d.usedPages})
	for _, name := range slices.Sorted(maps.Keys(d.Roots)) {
		if !d.scanned[name] {
			w.tree.root = d.Roots[name]
			w.walk([]link{w.tree.rootLink()})
		}
	}
	w.walkFreeList(header)
	d.Report(w.damage...)

	pageCount := d.checkPageCount(header)
	// Damage that was already found explains any unreachable pages, so they would add nothing to the report.
	if len(d.DB.Damage) == 0 {
		d.checkAllPagesUsed(pageCount, uint32At(header, headerLargestRoot) != 0)
	}
}

func isValidHeader(header []byte) bool {
	return bytes.HasPrefix(header, []byte(Magic)) &&
		header[headerReadVersion] <= newestReadVersion &&
		bytes.HasPrefix(header[headerFractions:], []byte(fixedFractions))
}

// walkFreeList marks the free pages as visited, and checks their number against the file header.
func (w *walker) walkFreeList(header []byte) {
	at := w.locate(1).plus(headerFirstTrunk)
	maxPerTrunk := uint32((w.usableSize - trunkPages) / pageNumberSize)
	freePages := uint32(0)
	for trunk := uint32At(header, headerFirstTrunk); trunk != 0; {
		if w.markVisited(trunk) != nil {
			w.report(at, errFreeList)
			return
		}
		at = w.locate(trunk)
		page, err := w.pages.read(at, w.pageSize, 1)
		if err != nil || uint32At(page, trunkCount) > maxPerTrunk {
			w.report(at, errFreeList)
			return
		}
		count := uint32At(page, trunkCount)
		for i := range int(count) {
			if w.markVisited(uint32At(page, trunkPages+pageNumberSize*i)) != nil {
				w.report(at, errFreeList)
				return
			}
		}
		freePages += 1 + count
		trunk = uint32At(page, trunkNext)
	}
	if freePages != uint32At(header, headerFreePages) {
		w.report(at, errFreeList)
	}
}

// checkPageCount returns the number of pages that the database should have, and reports damage if the
// files hold fewer. They may hold more, because browsers grow the main file in large steps.
func (d *Database) checkPageCount(header []byte) uint32 {
	stored := cmp.Or(d.committedPages, d.mainPages)
	declared := uint32At(header, headerPageCount)
	if declared == 0 || uint32At(header, headerChangeCount) != uint32At(header, headerPageCountAsOf) {
		return stored // the header's count is out of date, and SQLite ignores it too
	}
	if declared > stored {
		problem := fmt.Errorf("the file is cut short: it has %d of its %d pages", stored, declared)
		d.Report(d.locateInMain(stored + 1).damage(problem))
	}
	return declared
}

// checkAllPagesUsed reports the first page that should be in a tree or on the free list and is not,
// or that is in one and should not be.
func (d *Database) checkAllPagesUsed(pageCount uint32, autoVacuum bool) {
	for page := uint32(1); int(page) < len(d.usedPages); page++ {
		isSetAside := page == d.lockPage() || autoVacuum && d.isPointerMap(page)
		shouldBeUsed := page <= pageCount && !isSetAside
		used := d.usedPages[page].Load()
		switch {
		case shouldBeUsed && !used:
			d.Report(d.locate(page).damage(errUnlinkedPage))
			return
		case used && !shouldBeUsed:
			d.Report(d.locate(page).damage(errForeignPage))
			return
		}
	}
}

func (f *File) lockPage() uint32 { return uint32(lockByteOffset/f.pageSize) + 1 }

// isPointerMap reports whether a page is a pointer map in a file with auto_vacuum. A pointer map records
// the parent of each page between itself and the next pointer map. The first one is page 2.
func (f *File) isPointerMap(page uint32) bool {
	const firstPointerMap = 2
	if page < firstPointerMap {
		return false
	}
	interval := uint32(f.usableSize/pointerMapEntrySize) + 1
	nearest := (page-firstPointerMap)/interval*interval + firstPointerMap
	if nearest == f.lockPage() {
		nearest++
	}
	return page == nearest
}
