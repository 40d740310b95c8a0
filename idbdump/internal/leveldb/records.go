package leveldb

import (
	"bytes"
	"encoding/binary"
	"slices"

	"recached/idbdump"
)

// Log files and the manifest are both lists of records. The file is divided into blocks of 32 KiB, and a
// record is split into fragments so that none crosses the end of a block. A fragment has a checksum of its
// type and data (4 bytes), the length of its data (2), its type (1), and its data.
const (
	logBlockSize = 32 << 10

	fragmentLengthOffset = 4
	fragmentTypeOffset   = 6
	fragmentHeaderSize   = 7
)

// Types of fragment, which say what part of a record the fragment holds.
const (
	fragmentWhole  = 1
	fragmentFirst  = 2
	fragmentMiddle = 3
	fragmentLast   = 4
)

const (
	problemCutShort = "the file ends in the middle of a record, so its last write is lost; " +
		"if the browser was running, copy the files again"
	problemZeroed = "a stretch of the file was overwritten with zeros, as after a power cut, " +
		"so the writes in it are lost"
	problemChecksum       = "a record has a bad checksum, so the writes in it are lost"
	problemNoStart        = "a record lacks its start, so the writes in it are lost"
	problemNoEnd          = "a record lacks its end, so the writes in it are lost"
	problemMalformedBatch = "a write batch is malformed, so some of its writes may be lost"
)

type record struct {
	data []byte
	// offset is where the record's first fragment starts in the file.
	offset int64
}

// A recordReader joins the fragments of one file into records.
type recordReader struct {
	path    string
	records []record
	damage  []idbdump.Damage
	// unfinished is the record whose last fragment is still to come, or nil.
	unfinished *record
	// skipping is set from a report of damage until the next record starts, so that one loss is reported once.
	skipping bool
}

// readRecords returns the intact records in a file's data, and the damage between them.
// It overwrites data, because it joins fragments by moving them together within it.
func readRecords(path string, data []byte) ([]record, []idbdump.Damage) {
	r := recordReader{path: path}
	for at := 0; at < len(data); {
		blockEnd := (at/logBlockSize + 1) * logBlockSize
		if blockEnd-at < fragmentHeaderSize { // the rest of the block is padding
			at = blockEnd
			continue
		}
		blockEnd = min(blockEnd, len(data))
		kind, fragment, ok := parseFragment(data[at:blockEnd])
		if !ok {
			next := findFragment(data[:blockEnd], at+1)
			r.report(int64(at), describeDamage(data, at, next))
			at = next
			continue
		}
		r.addFragment(kind, fragment, int64(at))
		at += fragmentHeaderSize + len(fragment)
	}
	if r.unfinished != nil {
		r.report(r.unfinished.offset, problemCutShort)
	}
	return r.records, r.damage
}

func (r *recordReader) addFragment(kind byte, fragment []byte, offset int64) {
	switch {
	case kind == fragmentWhole || kind == fragmentFirst:
		// Old versions of LevelDB could leave an empty first fragment behind, which loses nothing.
		if r.unfinished != nil && len(r.unfinished.data) > 0 {
			r.report(r.unfinished.offset, problemNoEnd)
		}
		r.unfinished = &record{data: fragment, offset: offset}
		r.skipping = false
	case r.unfinished == nil:
		r.report(offset, problemNoStart)
		return
	default:
		r.unfinished.data = append(r.unfinished.data, fragment...)
	}
	if kind == fragmentWhole || kind == fragmentLast {
		r.records = append(r.records, *r.unfinished)
		r.unfinished = nil
	}
}

// report notes damage, and drops the record that it belongs to.
func (r *recordReader) report(offset int64, problem string) {
	if !r.skipping {
		r.damage = append(r.damage, idbdump.Damage{File: r.path, Offset: offset, Problem: problem})
	}
	r.unfinished = nil
	r.skipping = true
}

// parseFragment returns the fragment that block starts with, and reports whether it is intact.
func parseFragment(block []byte) (kind byte, data []byte, ok bool) {
	if len(block) < fragmentHeaderSize {
		return 0, nil, false
	}
	kind = block[fragmentTypeOffset]
	end := fragmentSize(block)
	if !isFragmentType(kind) || end > len(block) {
		return 0, nil, false
	}
	if !checksumMatches(block[fragmentTypeOffset:end], binary.LittleEndian.Uint32(block)) {
		return 0, nil, false
	}
	return kind, block[fragmentHeaderSize:end], true
}

func isFragmentType(kind byte) bool { return kind >= fragmentWhole && kind <= fragmentLast }

// fragmentSize returns the size that a fragment's header claims, including the header itself.
func fragmentSize(header []byte) int {
	return fragmentHeaderSize + int(binary.LittleEndian.Uint16(header[fragmentLengthOffset:]))
}

// findFragment returns the offset of the first intact fragment at or after from, or len(data) if there is none.
func findFragment(data []byte, from int) int {
	for at := from; at < len(data); at++ {
		if _, _, ok := parseFragment(data[at:]); ok {
			return at
		}
	}
	return len(data)
}

// zeroedSector is what a disk sector holds if the power failed before it was written.
var zeroedSector = make([]byte, 512)

// describeDamage says what is most likely wrong with the unreadable bytes from start to end.
func describeDamage(data []byte, start, end int) string {
	rest := data[start:]
	hasHeader := len(rest) >= fragmentHeaderSize
	if hasHeader && (allZero(rest[:fragmentHeaderSize]) || bytes.Contains(data[start:end], zeroedSector)) {
		return problemZeroed
	}
	if end == len(data) && (!hasHeader || fragmentSize(rest) > len(rest)) {
		return problemCutShort
	}
	return problemChecksum
}

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// endsAfterFragmentHeader reports whether a file ends exactly between a fragment's header and its data.
// LevelDB writes the two separately, so a copy of a file that is in use can end there.
func endsAfterFragmentHeader(data []byte) bool {
	lastBlockStart := len(data) / logBlockSize * logBlockSize
	rest := data[lastBlockStart:]
	for len(rest) > fragmentHeaderSize {
		_, fragment, ok := parseFragment(rest)
		if !ok {
			return false
		}
		rest = rest[fragmentHeaderSize+len(fragment):]
	}
	return len(rest) == fragmentHeaderSize && isFragmentType(rest[fragmentTypeOffset])
}
