package unpack

import (
	"context"
	"fmt"
	"io"
)

// These limits keep a huge or malicious archive from filling the disk or taking very long.
const (
	maxWrittenBytes = 4 << 30
	// maxStreamBytes is the larger, because a tar must be read through a file that is too large to keep.
	maxStreamBytes = 16 << 30
	maxEntries     = 500_000
	maxFolders     = 50_000
	maxArchives    = 10_000
	maxPathDepth   = 100
	// A file of more than largeFile bytes is more likely a video or a download than part of a store.
	largeFile = 256 << 20

	// A few megabytes can unpack to the limits above, which takes many seconds. Real files seldom shrink that much. So
	// beyond usualRatio times its size, an archive may only write and read this many more bytes.
	usualRatio        = 50
	maxSurplusWritten = 1 << 30
	maxSurplusStream  = 5 << 30
)

const packLess = "Pack only the folder that holds IndexedDB"

var (
	errTooLarge = fmt.Errorf("unpacking it would pass the limit of %d GiB. %s", maxWrittenBytes>>30, packLess)
	errTooLong  = fmt.Errorf("reading all of it would pass the limit of %d GiB. %s", maxStreamBytes>>30, packLess)
	errTooMany  = fmt.Errorf("it has more than the limit of %d files. %s", maxEntries, packLess)
	errTooDeep  = fmt.Errorf("a path in it is deeper than the limit of %d folders", maxPathDepth)

	errUnpacksTooMuch = surplusError("unpacking it", maxSurplusWritten)
	errStreamsTooMuch = surplusError("reading all of it", maxSurplusStream)

	errTooManyFolders  = fmt.Errorf("it has more than the limit of %d folders. %s", maxFolders, packLess)
	errTooManyArchives = fmt.Errorf("unpacking it would pass the limit of %d archives", maxArchives)
)

func surplusError(work string, surplus int64) error {
	return fmt.Errorf("%s would pass the limit of %d GiB plus %d times the archive's size. "+
		"Unpack the archive, and name the result", work, surplus>>30, usualRatio)
}

// A Budget is what may still be unpacked. An archive shares one with all the archives inside it.
type Budget struct {
	writtenBytes, streamBytes  int64
	entries, folders, archives int
	// surplusWritten and surplusStream are what is left for archives that unpack to more than is usual for their size.
	surplusWritten, surplusStream int64
}

// NewBudget returns a budget of which nothing has been spent.
func NewBudget() *Budget {
	return &Budget{
		writtenBytes: maxWrittenBytes, streamBytes: maxStreamBytes,
		entries: maxEntries, folders: maxFolders, archives: maxArchives,
		surplusWritten: maxSurplusWritten, surplusStream: maxSurplusStream,
	}
}

// allowUsual adds what an archive usually unpacks to. The function that it returns takes back what was not used.
func (b *Budget) allowUsual(archiveSize int64) (takeBack func()) {
	before := *b
	b.surplusWritten += usualRatio * archiveSize
	b.surplusStream += usualRatio * archiveSize
	return func() {
		b.surplusWritten = min(b.surplusWritten, before.surplusWritten)
		b.surplusStream = min(b.surplusStream, before.surplusStream)
	}
}

// A meteredReader charges what it reads to one figure of a [Budget]. It also stops when its context ends.
type meteredReader struct {
	ctx    context.Context
	source io.Reader
	left   *int64
	// pastLimit is the error for a source that is longer than *left.
	pastLimit error
}

func (r *meteredReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.source.Read(p)
	if int64(n) > *r.left {
		n = int(*r.left)
		err = r.pastLimit
	}
	*r.left -= int64(n)
	return n, err
}
