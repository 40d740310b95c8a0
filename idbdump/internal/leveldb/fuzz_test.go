package leveldb

import (
	"slices"
	"testing"
)

// FuzzRecords reaches what checksums keep a damaged file from reaching.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x01\x01k\x01v\x00\x01k"))
	f.Add([]byte("\x00\x09\x01k\x01\x01\x00\x00\x00\x00\x00\x00v\x00\x00\x00\x00\x01\x00\x00\x00"))
	f.Add([]byte("\x01\x03cmp\x02\x03\x07\x00\x05\x09\x01a\x01z\x06\x00\x05"))
	f.Fuzz(func(t *testing.T, data []byte) {
		within := func(entry Entry) {
			if len(entry.Value) > len(data) {
				t.Fatalf("a value of %d bytes from %d", len(entry.Value), len(data))
			}
		}
		(&Log{batches: []record{{data: data}}}).Scan(nil, nil, within)
		_ = eachEntry(data, new([]byte), within) // most input is malformed
		(&manifest{tables: map[uint64]listedTable{}}).apply(data)
		readRecords("", slices.Clone(data))
	})
}
