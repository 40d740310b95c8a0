// Package btree reads the tables of a SQLite file straight from its pages.
//
// SQLite itself cannot open a file that a browser has locked, creates files beside one that it
// only reads, and shows no page that has been superseded. This reader takes no lock, writes
// nothing, reads on past a damaged page, and can visit old pages for lost rows.
//
// Pages have no checksum, so damage shows only where the file contradicts itself. A scan checks
// each page that it reads, and [Database.Verify] the rest.
package btree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"recached/idbdump"
	"recached/internal/files"
)

// Magic starts every SQLite file.
const Magic = "SQLite format 3\x00"

const headerSize = 100

// A File is a SQLite database as of the last commit in its -wal file.
type File struct {
	// Damage is what opening found. Scans report their own.
	Damage []idbdump.Damage
	// Caveats are what opening could not rule out.
	Caveats []string

	main, wal        *os.File
	pageSize, usable int
	// mainPages counts the pages in the main file.
	mainPages uint32
	frames    []frame
	// committed maps a page to its newest committed frame.
	committed map[uint32]int
	// committedPages is the size of the database after the last commit in the -wal file, or 0.
	committedPages uint32
	opened         string
}

// A spot is where a page's bytes lie.
type spot struct {
	file   *os.File
	offset int64
}

func (s spot) plus(offset int) spot { return spot{s.file, s.offset + int64(offset)} }

func (s spot) damage(err error) idbdump.Damage {
	return idbdump.Damage{File: s.file.Name(), Offset: s.offset, Problem: err.Error()}
}

// Open opens a database and its -wal file.
func Open(path string) (*File, error) {
	opened := checkpointStamp(path)
	main, size, err := files.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	f := &File{main: main, opened: opened, committed: map[uint32]int{}}
	if err = f.readHeader(size); err == nil {
		err = f.readWAL(path + "-wal")
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) readHeader(size int64) error {
	header := make([]byte, headerSize)
	if _, err := f.main.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte(Magic)) {
		return errors.New("it has no SQLite header")
	}
	if f.pageSize = int(binary.BigEndian.Uint16(header[16:])); f.pageSize == 1 {
		f.pageSize = 1 << 16
	}
	if f.usable = f.pageSize - int(header[20]); f.usable < 480 || f.pageSize&(f.pageSize-1) != 0 {
		return fmt.Errorf("its header gives the impossible page size %d", f.pageSize)
	}
	f.mainPages = uint32(size / int64(f.pageSize))
	return nil
}

// Close releases the files.
func (f *File) Close() {
	f.main.Close()
	if f.wal != nil {
		f.wal.Close()
	}
}

// locate finds the current version of a page.
func (f *File) locate(page uint32) spot {
	if i, ok := f.committed[page]; ok {
		return f.frameSpot(i)
	}
	return f.mainSpot(page)
}

func (f *File) mainSpot(page uint32) spot {
	return spot{f.main, (int64(page) - 1) * int64(f.pageSize)}
}

// readAhead bounds the pages that one system call reads.
const readAhead = 32

var errOutside = errors.New("a page lies outside the file, which may be cut short")

// A window holds the stretch of a file that was read last.
type window struct {
	start spot
	data  []byte
}

// read returns the page at a spot, which is valid until the next call. If it has to read, it takes
// that many pages at once.
func (w *window) read(at spot, pageSize, pages int) ([]byte, error) {
	skip := at.offset - w.start.offset
	if at.file != w.start.file || skip < 0 || skip+int64(pageSize) > int64(len(w.data)) {
		w.data = slices.Grow(w.data[:0], pages*pageSize)
		size, _ := at.file.ReadAt(w.data[:pages*pageSize], at.offset) // the file may end after the first page
		w.start, w.data, skip = at, w.data[:size], 0
		if size < pageSize {
			return nil, errOutside
		}
	}
	return w.data[skip : skip+int64(pageSize)], nil
}
