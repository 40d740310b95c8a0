package leveldb

import (
	"slices"
	"testing"
)

// FuzzRecords feeds the parsers directly. Through a file, the checksums would stop nearly all random input.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x01\x01k\x01v\x00\x01k"))
	f.Add([]byte("\x00\x09\x01k\x01\x01\x00\x00\x00\x00\x00\x00v\x00\x00\x00\x00\x01\x00\x00\x00"))
	f.Add([]byte("\x01\x03cmp\x02\x03\x07\x00\x05\x09\x01a\x01z\x06\x00\x05"))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkSize := func(entry Entry) {
			if len(entry.Value) > len(data) {
				t.Fatalf("a value of %d bytes from %d", len(entry.Value), len(data))
			}
		}
		(&logFile{batches: []record{{data: data}}}).Scan(nil, nil, checkSize)
		_ = eachEntry(data, 0, new([]byte), checkSize) // most input is malformed
		(&manifest{tables: map[uint64]listedTable{}}).apply(data)
		readRecords("", slices.Clone(data))

		records, damage := readRecords("", encodeRecords(data))
		if len(damage) > 0 || len(records) != 1 || !slices.Equal(records[0].data, data) {
			t.Fatalf("%d bytes came back as %d records, with the damage %v", len(data), len(records), damage)
		}
	})
}
