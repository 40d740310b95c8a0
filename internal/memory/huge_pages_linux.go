package memory

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// UseHugePages asks Linux to back about that many bytes of the heap with pages of 2 MB. Asking for too many costs
// little, since a page is only taken once it is used.
//
// A run is short and touches most of its memory only once, so faults on 4 kB pages take a quarter of its time. Many
// systems give huge pages only on request, and Go makes none. So this marks a block without touching it, and frees
// it for the heap to use.
func UseHugePages(size int64) {
	const worthwhile, most = 16 << 20, 512 << 20
	size = min(size, most, Usable()/10)
	if size < worthwhile {
		return
	}
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // Without huge pages, the run is only slower.
	runtime.GC()
}
