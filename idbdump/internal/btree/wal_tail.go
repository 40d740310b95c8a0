package btree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// maxPlausiblePage separates real page numbers from random bytes. No database within our size limit
// has this many pages, and four random bytes nearly always give a higher number.
const maxPlausiblePage = 1 << 24

var (
	errFramesOverwritten = errors.New(
		"pages were overwritten with zeros or noise, as after a power cut, so the writes from there on are lost")
	errFrameChecksum = errors.New("a page has a bad checksum, so the writes from there on are lost")
	errFrameCutShort = errors.New("the file ends in the middle of a page, so its last write is lost; " +
		"if the browser was running, copy the files again")
)

// A walTail examines the part of a -wal file that follows the last valid frame. SQLite ignores that
// part without an error, so this is where committed writes can vanish unnoticed.
//
// Two kinds of frame are normal there, and are not reported:
//
//   - Frames left over from before SQLite last began to overwrite the file from its start. They have an
//     older salt, which is the random number that SQLite chooses each time it does so.
//   - Frames of a transaction that is still open or was rolled back. Their checksum can be wrong and
//     their salt zero, because SQLite fills those in when it commits. None of them is marked as a commit.
type walTail struct {
	// started is set once an invalid frame has been found. firstFrame is its index.
	started    bool
	firstFrame int
	// reachedLeftovers is set once a frame from before the last checkpoint was seen, which has an older salt. No
	// current frames lie beyond it, so damage there loses nothing.
	reachedLeftovers bool

	// lostCommit means that a committed transaction is among the invalid frames.
	lostCommit bool
	// overwritten means that a frame's header holds what SQLite would never write there.
	overwritten bool
	// endsInZeros means that the only invalid frame is all zeros after its page number.
	endsInZeros bool
	// cutShort means that the file ends in the middle of a frame.
	cutShort bool
	// endsAfterHeader means that the file ends exactly between a frame's header and its page.
	// SQLite writes the two separately, so a copy of a file that is in use can end there.
	endsAfterHeader bool
}

// start examines the first invalid frame, which has index i. sumBefore is the checksum of all that precedes it.
func (t *walTail) start(i int, data []byte, invalid frame, sumBefore checksum) {
	t.started = true
	t.firstFrame = i
	t.addFrame(invalid)
	t.endsInZeros = allZero(data[framePageCount:])
	// In a frame of an open transaction, SQLite may leave both the salt and the checksum zero. A zero checksum with
	// a salt, or in a frame that commits, can only be damage.
	if allZero(data[frameChecksum:frameHeaderSize]) && (invalid.salt != 0 || invalid.commits) {
		t.overwritten = true
	}
	sum := sumBefore
	sum.addFrame(data)
	// The checksum does not cover the salt. So if the checksum is right, the frame is new and its salt is damaged.
	saltDamaged := sum.matches(data[frameChecksum:])
	if saltDamaged || invalid.current && !invalid.commits && wasCommitBeforeBitFlip(data, sumBefore) {
		t.lostCommit = true
	}
}

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// wasCommitBeforeBitFlip reports whether a frame whose page count is 0 becomes valid when one bit of that
// count is set. If so, the frame committed a transaction, and damage has cleared the bit.
func wasCommitBeforeBitFlip(data []byte, sumBefore checksum) bool {
	data = bytes.Clone(data)
	for bit := range 32 {
		binary.BigEndian.PutUint32(data[framePageCount:], 1<<bit)
		sum := sumBefore
		sum.addFrame(data)
		if sum.matches(data[frameChecksum:]) {
			return true
		}
	}
	return false
}

// addFrame examines the header of the first invalid frame, or of any frame after it.
func (t *walTail) addFrame(next frame) {
	t.endsInZeros = false
	switch {
	case next.current && next.commits:
		t.lostCommit = true
	case next.page == 0 || next.page > maxPlausiblePage:
		t.overwritten = t.overwritten || !t.reachedLeftovers
	case !next.current && next.salt != 0:
		t.reachedLeftovers = true
	}
}

// addIncompleteFrame examines the bytes after the last whole frame. They would have been the frame with index i.
func (t *walTail) addIncompleteFrame(i int, data []byte, next frame) {
	if t.started || len(data) == 0 {
		return
	}
	t.firstFrame = i
	switch {
	case len(data) < frameHeaderSize:
		t.cutShort = true
	case next.page == 0:
		t.overwritten = true
	case next.current && len(data) == frameHeaderSize:
		t.endsAfterHeader = true
	case next.current:
		t.cutShort = true
	}
}

// problem returns the damage that the tail shows, or nil if the tail is normal.
func (t *walTail) problem() error {
	switch {
	case t.overwritten || t.endsInZeros:
		return errFramesOverwritten
	case t.lostCommit:
		return errFrameChecksum
	case t.cutShort:
		return errFrameCutShort
	}
	return nil
}
