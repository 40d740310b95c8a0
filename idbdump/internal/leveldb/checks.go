package leveldb

import (
	"encoding/binary"
	"fmt"
)

// checkTableSizes reports each table file whose size differs from what the manifest says.
func (db *DB) checkTableSizes(live *manifest) {
	for _, t := range db.tables {
		listed, isListed := live.tables[t.number]
		if isListed && listed.size != t.size && !t.indexLost { // a lost index has been reported already
			problem := fmt.Sprintf("the table has %d bytes, and the manifest says %d", t.size, listed.size)
			db.report(t.Path(), int64(min(listed.size, t.size)), problem)
		}
	}
}

// checkForMissingWrites finds writes that have vanished without leaving a bad checksum, as when a file is
// cut between two records. Sequence numbers run through the live log files without gaps, and they must
// reach the last one that the manifest recorded.
func (db *DB) checkForMissingWrites(live *manifest) {
	nextSeq := db.checkForGaps(live)
	if len(db.logs) == 0 || len(db.Damage) > 0 {
		return
	}
	if nextSeq == 0 {
		nextSeq = db.lastFlushedSeq(live) + 1
	}
	if nextSeq <= live.lastSeq {
		newest := db.logs[len(db.logs)-1]
		db.report(newest.path, newest.size,
			"the log file is cut short: it ends before the last write that the manifest knows of")
	}
}

// checkForGaps reports each batch in the log files that does not continue the numbering of the one before.
// It returns the sequence number that would come next, or 0 if the log files are empty.
func (db *DB) checkForGaps(live *manifest) (nextSeq uint64) {
	var previousLog *logFile // the file that holds the batch before
	for _, log := range db.logs {
		for _, batch := range log.batches {
			if len(batch.data) < batchHeaderSize {
				continue // a scan reports it as malformed
			}
			firstSeq := binary.LittleEndian.Uint64(batch.data)
			count := binary.LittleEndian.Uint32(batch.data[8:])
			switch {
			case log.damaged || previousLog != nil && previousLog.damaged: // any gap has been reported already
			case nextSeq == 0 && firstSeq > live.seqAtLogSwitch+1:
				db.report(db.logs[0].path, 0, "the log file's first writes are missing")
			case nextSeq != 0 && firstSeq > nextSeq && previousLog != log:
				db.report(previousLog.path, previousLog.size,
					"the writes between this log file and the next are missing")
			case nextSeq != 0 && firstSeq > nextSeq:
				db.report(log.path, batch.offset, "the writes before this record are missing")
			case firstSeq < nextSeq:
				db.report(log.path, batch.offset,
					"this record is older than the one before it, so it may have replaced newer writes")
			}
			nextSeq = firstSeq + uint64(count)
			previousLog = log
		}
	}
	return nextSeq
}

// lastFlushedSeq returns the sequence number of the last write before the live log files. If that cannot be
// read from a table file, it returns a number that may be too high, so that no damage is reported wrongly.
func (db *DB) lastFlushedSeq(live *manifest) uint64 {
	for _, t := range db.tables {
		if t.number != live.flushedTable {
			continue
		}
		var highest uint64
		damage := t.Scan(AllKeys, new(Buffers), func(entry Entry) { highest = max(highest, entry.Seq) })
		if len(damage) == 0 {
			return highest
		}
	}
	return live.seqAtLogSwitch
}
