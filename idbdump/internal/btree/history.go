package btree

import "slices"

// ScanHistory visits the rows of every page in the files, whatever its table and whether or not
// it is still in use: the main file, then old -wal frames, then current ones. Rows that do not
// decode are passed over, since most such pages never held rows.
func (f *File) ScanHistory(visit func(*Record)) {
	w := f.newWalker(Tree{})
	visitPage := func(page uint32, at spot) {
		data, err := w.pages.read(at, f.pageSize, readAhead)
		if err != nil {
			return
		}
		n, err := f.parseNode(page, data)
		if err != nil || n.kind == interiorPage {
			return
		}
		var c cell
		for i := range n.cells() {
			if n.parseCell(i, &c) && w.readRecord(&c, at.plus(c.offset)) == nil {
				visit(&w.record)
			}
		}
	}
	w.find = f.mainSpot
	for page := range f.mainPages {
		visitPage(page+1, f.mainSpot(page+1))
	}
	for _, run := range f.generations() {
		// A long row continues on pages as they were when its transaction ended.
		asOf := map[uint32]int{}
		w.find = func(page uint32) spot {
			if i, ok := asOf[page]; ok {
				return f.frameSpot(i)
			}
			if !f.frames[run[0]].current {
				return spot{f.main, -1} // the main file has moved on since, and could give wrong bytes
			}
			return f.mainSpot(page)
		}
		for start, i := run[0], run[0]; i < run[1]; i++ {
			asOf[f.frames[i].page] = i
			for ; start <= i && (f.frames[i].commits || i+1 == run[1]); start++ {
				visitPage(f.frames[start].page, f.frameSpot(start))
			}
		}
	}
}

// generations returns the ranges of frames that share a salt, oldest first.
// Each restart overwrites the file from its start, so older frames lie further back.
func (f *File) generations() (runs [][2]int) {
	for i, frame := range f.frames {
		if i == 0 || frame.salt != f.frames[i-1].salt {
			runs = append(runs, [2]int{i, i})
		}
		runs[len(runs)-1][1]++
	}
	slices.Reverse(runs)
	return runs
}
