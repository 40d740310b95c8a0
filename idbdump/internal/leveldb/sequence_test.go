package leveldb

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func whole(data ...byte) []byte {
	typed := append([]byte{fragmentWhole}, data...)
	header := binary.LittleEndian.AppendUint32(nil, masked(crc32.Checksum(typed, castagnoli)))
	return append(binary.LittleEndian.AppendUint16(header, uint16(len(data))), typed...)
}

// logOf returns a log with one deletion under each sequence number.
func logOf(numbers ...byte) (log []byte) {
	for _, seq := range numbers {
		log = append(log, whole(seq, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 'k')...)
	}
	return log
}

func TestWritesAreNumberedWithoutGaps(t *testing.T) {
	// Log 3 was started after write 10, and the manifest was last written to after write 12.
	manifest := slices.Concat(whole(fieldLog, 3, fieldLastSequence, 10), whole(fieldLog, 3, fieldLastSequence, 12))
	for _, c := range []struct {
		older, newer []byte
		says         string
	}{
		{logOf(11, 12, 13), logOf(14), ""},
		{logOf(11, 12), nil, ""},
		{logOf(11, 12), logOf(14), "000003.log at offset 44: the writes between"},
		{logOf(11, 13), nil, "000003.log at offset 22: the writes before"},
		{logOf(11, 12, 11, 12), nil, "is older"},
		{logOf(14), nil, "first writes"},
		{logOf(11), nil, "cut short"},
		{nil, nil, "cut short"},
	} {
		dir := t.TempDir()
		for name, data := range map[string][]byte{"CURRENT": []byte("MANIFEST-000002\n"), "MANIFEST-000002": manifest, "000003.log": c.older, "000004.log": c.newer} {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		db, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		db.Close()
		if len(db.Damage) != min(len(c.says), 1) || c.says != "" && !strings.Contains(db.Damage[0].String(), c.says) {
			t.Errorf("got the damage %q, want %q", db.Damage, c.says)
		}
	}
}
