package btree

import "slices"

// ScanAllPages visits the rows on every version of every page, whichever table it belongs to and whether
// or not it is still in use. That is how deleted rows are found. It reads the main file first, then the
// leftover frames of the -wal file, and then its current frames. Whatever does not parse is skipped
// without a report, because most such pages never held rows.
func (f *File) ScanAllPages(visit func(*Record)) {
	w := f.newWalker(Tree{})
	w.visit = visit
	w.locateOverflow = f.locateInMain
	for page := range f.mainPages {
		w.visitLoosePage(page+1, f.locateInMain(page+1))
	}
	for _, frames := range f.frameRangesBySalt() {
		w.visitFrames(frames)
	}
}

// visitLoosePage visits the rows on a page without asking whether a tree links to it.
func (w *walker) visitLoosePage(page uint32, at position) {
	data, err := w.pages.read(at, w.pageSize, maxReadAhead)
	if err != nil {
		return
	}
	n, err := w.parseNode(page, data)
	if err != nil || n.kind == interiorTablePage {
		return
	}
	var c cell
	for i := range n.cellCount() {
		if n.parseCell(i, &c) && w.readRecord(&c, at.plus(c.offset)) == nil {
			w.visit(&w.record)
		}
	}
}

// visitFrames visits the rows in a range of frames. It goes one transaction at a time, because a long
// row must be joined with its overflow pages as they were at the end of the transaction that wrote it.
func (w *walker) visitFrames(frames frameRange) {
	newestFrame := map[uint32]int{}
	w.locateOverflow = func(page uint32) position {
		if i, ok := newestFrame[page]; ok {
			return w.locateFrame(i)
		}
		if !w.frames[frames.start].current {
			// These frames are from before the last checkpoint, so the page in the main file could by now hold
			// another row's bytes. Return an impossible offset, so that the read fails and the row is skipped.
			return position{w.main, -1}
		}
		return w.locateInMain(page)
	}
	firstUnvisited := frames.start
	for i := frames.start; i < frames.end; i++ {
		newestFrame[w.frames[i].page] = i
		if !w.frames[i].commits && i+1 < frames.end {
			continue
		}
		for ; firstUnvisited <= i; firstUnvisited++ {
			w.visitLoosePage(w.frames[firstUnvisited].page, w.locateFrame(firstUnvisited))
		}
	}
}

// A frameRange is the frames from index start up to, but not including, index end.
type frameRange struct{ start, end int }

// frameRangesBySalt splits the frames into ranges that share a salt, and returns the oldest range first.
// Each restart overwrites the -wal file from its start, so the oldest frames are the last in the file.
func (f *File) frameRangesBySalt() (ranges []frameRange) {
	for i, frame := range f.frames {
		if i == 0 || frame.salt != f.frames[i-1].salt {
			ranges = append(ranges, frameRange{start: i})
		}
		ranges[len(ranges)-1].end = i + 1
	}
	slices.Reverse(ranges)
	return ranges
}
