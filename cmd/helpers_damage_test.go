package cmd_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Sizes in the recorded files, in bytes.
const (
	sqlitePageSize = 4096
	// sqliteFrameSize is that of a frame in a -wal file: a header, and a page.
	sqliteFrameSize = 24 + sqlitePageSize
	// levelDBHeaderSize is that of a record's header: a 4-byte checksum, a 2-byte length and a type.
	levelDBHeaderSize = 7
)

// A damage turns a file's bytes into damaged ones. It may change them in place.
type damage = func(data []byte) []byte

// damagedCopy returns a copy of a recorded folder in which one file is damaged. A nil damage removes the file.
func (u *user) damagedCopy(folder, file string, how damage) string {
	u.Helper()
	copied := u.copyOf(recorded + folder)
	if how == nil {
		u.ok(os.RemoveAll(filepath.Join(copied, file)))
	} else {
		u.rewrite(filepath.Join(copied, file), how)
	}
	return copied
}

// xor flips bits of one byte. A negative offset counts from the end of the file.
func xor(offset int, bits byte) damage {
	return func(data []byte) []byte {
		data[(len(data)+offset)%len(data)] ^= bits
		return data
	}
}

// xorAtText flips bits of the byte at an offset from where a text first starts.
func xorAtText(text string, offset int, bits byte) damage {
	return func(data []byte) []byte {
		start := bytes.Index(data, []byte(text))
		if start < 0 {
			panic(fmt.Sprintf("the file lacks %q", text))
		}
		return xor(start+offset, bits)(data)
	}
}

// invertAtPercent inverts the byte that lies so far into the file.
func invertAtPercent(percent int) damage {
	return func(data []byte) []byte { return xor(len(data)*percent/100, 0xFF)(data) }
}

// zeroFromPercent overwrites the file with zeros, from so far into it.
func zeroFromPercent(percent int) damage {
	return func(data []byte) []byte { return zeroLast(len(data) - len(data)*percent/100)(data) }
}

func zeroLast(length int) damage {
	return func(data []byte) []byte {
		clear(data[len(data)-length:])
		return data
	}
}

func cutLast(length int) damage {
	return func(data []byte) []byte { return data[:len(data)-length] }
}

func repeatFile(data []byte) []byte { return slices.Concat(data, data) }

// endOfRecords returns the offset after the first records of a LevelDB log. They must lie in its first block.
func endOfRecords(data []byte, records int) (offset int) {
	for range records {
		offset += levelDBHeaderSize + int(binary.LittleEndian.Uint16(data[offset+4:]))
	}
	return offset
}

func zeroAfterRecords(records int) damage {
	return func(data []byte) []byte { return zeroLast(len(data) - endOfRecords(data, records))(data) }
}

func cutAfterRecords(records int) damage {
	return func(data []byte) []byte { return data[:endOfRecords(data, records)] }
}

// removeRecords takes the records from first up to end out of a LevelDB log. The first record is number 0.
func removeRecords(first, end int) damage {
	return func(data []byte) []byte {
		return slices.Delete(data, endOfRecords(data, first), endOfRecords(data, end))
	}
}
