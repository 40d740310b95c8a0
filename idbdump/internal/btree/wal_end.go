package btree

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// highestPage is above any page number of a database within the limits, and below nearly all noise.
const highestPage = 1 << 24

// A walEnd judges the frames that follow the last sound one. These are normal there:
//
//   - frames with an older salt, left from before a restart;
//   - frames of a transaction that is open or was rolled back. Their checksums can be wrong and their
//     salt zero, since SQLite fills those in at the commit, but none of them commits.
type walEnd struct {
	// found is set once frame is the first that is not sound.
	found bool
	frame int
	// pastCurrent is set once a frame from before the restart was met. Nothing behind it is needed.
	pastCurrent bool

	lostCommit, overwritten, torn bool
	// blank is set if the latest frame is the first bad one, and is only zeros after its page number.
	blank bool
	// midWrite is set if the file ends where a writer pauses, between a frame's header and its page.
	midWrite bool
}

// start takes the first bad frame, and the checksum of all that precedes it.
func (e *walEnd) start(i int, data []byte, bad frame, before checksum) {
	e.found, e.frame = true, i
	e.follow(bad)
	e.blank = allZero(data[4:])
	// An open transaction leaves the salt and the checksum zero together, and only before its commit.
	if allZero(data[16:frameHeaderSize]) && (bad.salt != 0 || bad.commits) {
		e.overwritten = true
	}
	sum := before
	sum.addFrame(data)
	// The checksum leaves out the salt, so if it is right, the salt is what changed.
	if sum.matches(data[16:]) || bad.current && !bad.commits && lostCommitMark(data, before) {
		e.lostCommit = true
	}
}

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// lostCommitMark reports whether the frame would be a sound commit but for one flipped bit.
func lostCommitMark(data []byte, before checksum) bool {
	data = bytes.Clone(data)
	for bit := range 32 {
		binary.BigEndian.PutUint32(data[4:], 1<<bit)
		sum := before
		sum.addFrame(data)
		if sum.matches(data[16:]) {
			return true
		}
	}
	return false
}

// follow takes a frame at or after the first bad one.
func (e *walEnd) follow(next frame) {
	e.blank = false
	switch {
	case next.current && next.commits:
		e.lostCommit = true
	case next.page == 0 || next.page > highestPage:
		e.overwritten = e.overwritten || !e.pastCurrent
	case !next.current && next.salt != 0:
		e.pastCurrent = true
	}
}

// partial takes what is left after the last whole frame.
func (e *walEnd) partial(i int, data []byte, next frame) {
	if e.found || len(data) == 0 {
		return
	}
	e.frame = i
	switch {
	case len(data) < frameHeaderSize:
		e.torn = true
	case next.page == 0:
		e.overwritten = true
	case next.current && len(data) == frameHeaderSize:
		e.midWrite = true
	case next.current:
		e.torn = true
	}
}

func (e *walEnd) problem() string {
	switch {
	case e.overwritten || e.blank:
		return "pages were overwritten with zeros or noise, as after a power cut, so the writes from there on are lost"
	case e.lostCommit:
		return "a page has a bad checksum, so the writes from there on are lost"
	case e.torn:
		return "the file ends in the middle of a page, so its last write is lost; if the browser was running, copy the files again"
	}
	return ""
}
