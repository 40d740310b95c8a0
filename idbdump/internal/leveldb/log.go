package leveldb

import (
	"bytes"
	"encoding/binary"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/cursor"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// A log is 32 KiB blocks of fragments: CRC (4 bytes), length (2), type (1), data.
const (
	logBlockSize  = 32 << 10
	logHeaderSize = 7

	fragmentWhole  = 1
	fragmentFirst  = 2
	fragmentMiddle = 3
	fragmentLast   = 4

	problemTorn   = "the file ends in the middle of a record, so its last write is lost; if the browser was running, copy the files again"
	problemZeroed = "a stretch of the file was overwritten with zeros, as after a power cut, so the writes in it are lost"

	// A batch starts with the sequence number of its first entry (8 bytes) and its number of entries (4).
	batchHeaderSize = 12
)

type record struct {
	data   []byte
	offset int64
}

// A Log is held in memory, because a running browser appends to it.
type Log struct {
	path    string
	batches []record
	size    int64
	// damaged is set if records were lost.
	damaged bool
}

func (db *DB) openLog(path string) error {
	data, err := files.ReadLimited(path, 2*arena.MaxValue, nil)
	if err != nil {
		return err
	}
	paused := endsAfterHeader(data) // readRecords overwrites data
	batches, damage := readRecords(path, data)
	if last := len(damage) - 1; last >= 0 && damage[last].Problem == problemTorn && paused {
		damage = damage[:last]
		db.Caveats = append(db.Caveats, driver.UnfinishedWriteCaveat(path))
	}
	log := &Log{path: path, batches: batches, size: int64(len(data)), damaged: len(damage) > 0}
	db.Files = append(db.Files, log)
	db.logs = append(db.logs, log)
	db.Damage = append(db.Damage, damage...)
	return nil
}

// Path returns the log's path.
func (l *Log) Path() string { return l.path }

// Scan visits every entry, in the order written.
func (l *Log) Scan(_ Filter, _ *Buffers, visit func(Entry)) []idbdump.Damage {
	var damage []idbdump.Damage
	for _, batch := range l.batches {
		in := cursor.Cursor{Rest: batch.data}
		entry := Entry{Seq: in.LittleEndian(8), Offset: batch.offset}
		for count := in.LittleEndian(4); count > 0 && !in.Failed; count-- {
			entry.Deleted, entry.Key, entry.Value = in.Byte() == 0, in.LengthPrefixed(), nil
			if !entry.Deleted {
				entry.Value = in.LengthPrefixed()
			}
			if !in.Failed {
				visit(entry)
			}
			entry.Seq++
		}
		if in.Failed {
			damage = append(damage, idbdump.Damage{File: l.path, Offset: batch.offset, Problem: "a write batch is malformed"})
		}
	}
	return damage
}

// readRecords joins fragments into records, in place, so it overwrites data.
func readRecords(path string, data []byte) (records []record, damage []idbdump.Damage) {
	var open *record
	lost := false // whether the fragments at hand continue a record that was already reported
	report := func(offset int, problem string) {
		if !lost {
			damage = append(damage, idbdump.Damage{File: path, Offset: int64(offset), Problem: problem})
		}
		open, lost = nil, true
	}
	for at := 0; at < len(data); {
		blockEnd := (at/logBlockSize + 1) * logBlockSize
		if blockEnd-at < logHeaderSize {
			at = blockEnd
			continue
		}
		kind, fragment, ok := readFragment(data[at:min(blockEnd, len(data))])
		if !ok {
			next, problem := resume(data, at, blockEnd)
			report(at, problem)
			at = next
			continue
		}
		switch {
		case kind == fragmentWhole || kind == fragmentFirst:
			if open != nil && len(open.data) > 0 {
				report(int(open.offset), "a record lacks its end")
			}
			open, lost = &record{fragment, int64(at)}, false
		case open == nil:
			report(at, "a record lacks its start")
		default:
			open.data = append(open.data, fragment...)
		}
		if open != nil && (kind == fragmentWhole || kind == fragmentLast) {
			records, open = append(records, *open), nil
		}
		at += logHeaderSize + len(fragment)
	}
	if open != nil {
		report(int(open.offset), problemTorn)
	}
	return records, damage
}

func readFragment(block []byte) (kind byte, data []byte, ok bool) {
	if len(block) < logHeaderSize {
		return 0, nil, false
	}
	kind, end := block[6], logHeaderSize+int(binary.LittleEndian.Uint16(block[4:]))
	if kind < fragmentWhole || kind > fragmentLast || end > len(block) || !checksumOK(block[6:end], binary.LittleEndian.Uint32(block)) {
		return 0, nil, false
	}
	return kind, block[logHeaderSize:end], true
}

// resume finds the next sound fragment after a bad one at offset bad, and says what was wrong.
func resume(data []byte, bad, blockEnd int) (next int, problem string) {
	end := min(blockEnd, len(data))
	for next = bad + 1; next < end; next++ {
		if _, _, ok := readFragment(data[next:end]); ok {
			break
		}
	}
	rest := data[bad:]
	if len(rest) >= logHeaderSize && (allZero(rest[:logHeaderSize]) || bytes.Contains(data[bad:next], zeroedSector)) {
		return next, problemZeroed
	}
	if next == len(data) && (len(rest) < logHeaderSize || logHeaderSize+int(binary.LittleEndian.Uint16(rest[4:])) > len(rest)) {
		return next, problemTorn
	}
	return next, "a record has a bad checksum"
}

var zeroedSector = make([]byte, 512)

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// endsAfterHeader reports whether a log ends right after a fragment's header. LevelDB writes the
// header and the fragment with a call each, so that is where a reader finds a write under way.
func endsAfterHeader(data []byte) bool {
	rest := data[len(data)/logBlockSize*logBlockSize:]
	for len(rest) > logHeaderSize {
		_, fragment, ok := readFragment(rest)
		if !ok {
			return false
		}
		rest = rest[logHeaderSize+len(fragment):]
	}
	return len(rest) == logHeaderSize && rest[6] >= fragmentWhole && rest[6] <= fragmentLast
}
