package leveldb

import (
	"encoding/binary"
	"fmt"
)

// checkSizes compares each table with the size that the manifest gives it.
func (db *DB) checkSizes(live *manifest) {
	for _, t := range db.tables {
		if listed, isLive := live.tables[t.number]; isLive && listed.size != t.size && !t.indexLost {
			db.damaged(t.Path(), int64(min(listed.size, t.size)), fmt.Sprintf("the table has %d bytes, and the manifest says %d", t.size, listed.size))
		}
	}
}

// checkSequence finds writes that are gone without a bad checksum. Entries are numbered without gaps
// through all live logs, and the manifest records a number that they had reached.
func (db *DB) checkSequence(live *manifest) {
	var next uint64 // the number that the next batch must start with, or 0 before the first
	var previous *Log
	for _, log := range db.logs {
		for _, batch := range log.batches {
			if len(batch.data) < batchHeaderSize {
				continue // a scan reports it
			}
			first := binary.LittleEndian.Uint64(batch.data)
			switch {
			case log.damaged || previous != nil && previous.damaged: // the gap has been reported
			case next == 0 && first > live.switchSeq+1:
				db.damaged(db.logs[0].path, 0, "the log's first writes are missing")
			case next != 0 && first > next && previous != log:
				db.damaged(previous.path, previous.size, "the writes between this log and the next are missing")
			case next != 0 && first > next:
				db.damaged(log.path, batch.offset, "the writes before this record are missing")
			case first < next:
				db.damaged(log.path, batch.offset, "this record is older than the one before it, so it may have replaced newer writes")
			}
			next = first + uint64(binary.LittleEndian.Uint32(batch.data[8:]))
			previous = log
		}
	}
	if len(db.logs) == 0 || len(db.Damage) > 0 {
		return
	}
	if next == 0 {
		next = db.flushedSeq(live) + 1
	}
	if last := db.logs[len(db.logs)-1]; next <= live.lastSeq {
		db.damaged(last.path, last.size, "the log is cut short: the manifest records later writes than it holds")
	}
}

// flushedSeq returns the number of the last entry before the live logs, or a higher one if that is not known.
func (db *DB) flushedSeq(live *manifest) uint64 {
	for _, t := range db.tables {
		if t.number != live.flushed {
			continue
		}
		var highest uint64
		all := func(_, _ []byte) bool { return true }
		if damage := t.Scan(all, new(Buffers), func(entry Entry) { highest = max(highest, entry.Seq) }); len(damage) == 0 {
			return highest
		}
	}
	return live.switchSeq
}
