package btree

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Offsets in the file's header.
const (
	headerReadVersion  = 19
	headerFractions    = 21
	headerChanges      = 24
	headerPages        = 28
	headerFirstTrunk   = 32
	headerFreePages    = 36
	headerLargestRoot  = 52
	headerPagesValidAt = 92
)

// lockByte is the offset of the byte that SQLite locks. Its page is never used.
const lockByte = 1 << 30

// Verify checks what the scans so far have not: the header, the other trees, the list of free
// pages, and that every page is used exactly once. A page that nothing uses held rows that are now out of reach.
func (d *Database) Verify() {
	at := d.locate(1)
	header, err := new(window).read(at, d.pageSize, 1)
	if err != nil {
		return // listing the tables has reported it
	}
	if !bytes.HasPrefix(header, []byte(Magic)) || header[headerReadVersion] > 2 || string(header[headerFractions:headerChanges]) != "\x40\x20\x20" {
		d.Report(at.damage(errors.New("the header is damaged, so a browser would refuse the file")))
	}
	w := d.newWalker(Tree{file: d.File, seen: d.used})
	for _, name := range slices.Sorted(maps.Keys(d.Roots)) {
		if !d.scanned[name] {
			w.tree.root = d.Roots[name]
			w.walk([]link{w.tree.top()})
		}
	}
	w.walkFreeList(header)
	d.Report(w.damage...)
	d.accountForPages(header)
}

func uint32At(data []byte, offset int) uint32 { return binary.BigEndian.Uint32(data[offset:]) }

// walkFreeList claims the free pages. A trunk page holds the next trunk, a count, and that many pages.
func (w *walker) walkFreeList(header []byte) {
	problem := errors.New("the list of free pages is damaged, so a later write could overwrite rows")
	at, found := w.locate(1).plus(headerFirstTrunk), uint32(0)
	for trunk := uint32At(header, headerFirstTrunk); trunk != 0; {
		if w.claim(trunk) != nil {
			w.report(at, problem)
			return
		}
		at = w.locate(trunk)
		page, err := w.pages.read(at, w.pageSize, 1)
		if err != nil || uint32At(page, 4) > uint32(w.usable/4-2) {
			w.report(at, problem)
			return
		}
		leaves := uint32At(page, 4)
		for i := range int(leaves) {
			if w.claim(uint32At(page, 8+4*i)) != nil {
				w.report(at, problem)
				return
			}
		}
		found += 1 + leaves
		trunk = uint32At(page, 0)
	}
	if found != uint32At(header, headerFreePages) {
		w.report(at, problem)
	}
}

func (d *Database) accountForPages(header []byte) {
	// The main file can be longer than the database, since browsers grow it in steps.
	stored := cmp.Or(d.committedPages, d.mainPages)
	pages := uint32At(header, headerPages)
	if pages == 0 || uint32At(header, headerChanges) != uint32At(header, headerPagesValidAt) {
		pages = stored
	}
	if pages > stored {
		d.Report(d.mainSpot(stored + 1).damage(fmt.Errorf("the file is cut short: it has %d of its %d pages", stored, pages)))
	}
	if len(d.DB.Damage) > 0 {
		return // it explains any page that is out of reach
	}
	hasPointerMaps := uint32At(header, headerLargestRoot) != 0
	for page := uint32(1); int(page) < len(d.used); page++ {
		expected := page <= pages && page != d.lockPage() && (!hasPointerMaps || !d.isPointerMap(page))
		switch used := d.used[page].Load(); {
		case expected && !used:
			d.Report(d.locate(page).damage(errors.New("no link leads to this page, so any rows on it are lost")))
			return
		case used && !expected:
			d.Report(d.locate(page).damage(errors.New("a link leads to this page, which is no part of the database, so rows may be wrong")))
			return
		}
	}
}

func (f *File) lockPage() uint32 { return uint32(lockByte/f.pageSize) + 1 }

// isPointerMap reports whether a page is one of those that, in a file that vacuums itself, record
// the parents of the pages after them in 5 bytes each.
func (f *File) isPointerMap(page uint32) bool {
	if page < 2 {
		return false
	}
	group := uint32(f.usable/5) + 1
	first := (page-2)/group*group + 2
	if first == f.lockPage() {
		first++
	}
	return page == first
}
