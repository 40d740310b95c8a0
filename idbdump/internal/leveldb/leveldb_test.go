package leveldb

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A folder maps the names of a LevelDB's files to their contents.
type folder map[string][]byte

// write puts the files in a temporary folder, together with CURRENT and a manifest with these records.
func (f folder) write(t *testing.T, manifestRecords ...[]byte) (dir string) {
	t.Helper()
	dir = t.TempDir()
	defaults := folder{"CURRENT": []byte("MANIFEST-000002\n"), "MANIFEST-000002": encodeRecords(manifestRecords...)}
	for _, files := range []folder{defaults, f} {
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

// contents is everything that was read from a LevelDB.
type contents struct {
	writes          []write
	damage, caveats []string
}

func readWith(t *testing.T, open func(string) (*DB, error), dir string, want Filter) contents {
	t.Helper()
	db, err := open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	got := contents{caveats: db.Caveats}
	var buffers Buffers
	for _, file := range db.Files {
		damage := file.Scan(want, &buffers, func(entry Entry) {
			if entry.Deleted != (len(entry.Value) == 0) {
				t.Errorf("%q has the value %q, and Deleted is %v", entry.Key, entry.Value, entry.Deleted)
			}
			got.writes = append(got.writes, write{entry.Seq, string(entry.Key), string(entry.Value)})
		})
		db.Damage = append(db.Damage, damage...)
	}
	for _, damage := range db.Damage {
		got.damage = append(got.damage, damage.String())
	}
	return got
}

func read(t *testing.T, dir string) contents {
	t.Helper()
	return readWith(t, Open, dir, AllKeys)
}

// expect checks the writes, and that there is one report of damage for each phrase, containing that phrase.
func (c contents) expect(t *testing.T, what string, writes []write, phrases ...string) {
	t.Helper()
	if !slices.Equal(c.writes, writes) {
		t.Errorf("%s: got the writes %.12v, want %.12v", what, c.writes, writes)
	}
	if !slices.EqualFunc(c.damage, phrases, strings.Contains) {
		t.Errorf("%s: got the damage %q, want %q", what, c.damage, phrases)
	}
}

func readLog(t *testing.T, log []byte) contents {
	t.Helper()
	return read(t, folder{"000003.log": log}.write(t, setLog(3, 0)))
}

func readTable(t *testing.T, table []byte, want Filter) contents {
	t.Helper()
	dir := folder{"000004.ldb": table, "000005.log": nil}.write(t, append(setLog(5, 0), addTable(0, 4, table)...))
	return readWith(t, Open, dir, want)
}

func flipBit(data []byte, offset int) []byte {
	data = bytes.Clone(data)
	data[offset] ^= 1
	return data
}

func TestEachWriteOfABatchGetsItsOwnSequenceNumber(t *testing.T) {
	writes := []write{{1, "a", "first"}, {2, "a", ""}, {3, "", "empty key"}}
	readLog(t, encodeRecords(encodeBatch(writes...))).expect(t, "one batch", writes)
}

// These sizes end the first record a little before, at and a little after the end of the first block.
func TestRecordsThatCrossBlocksAreJoined(t *testing.T) {
	for size := 32730; size < 32750; size++ {
		writes := []write{
			{1, "a", strings.Repeat("a", size)},
			{2, "b", strings.Repeat("0123456789", 10000)},
			{3, "c", "last"},
		}
		readLog(t, encodeLog(writes...)).expect(t, fmt.Sprint(size, " bytes"), writes)
	}
}

func TestDamageInALogFileLosesOnlyTheRecordsThatItTouches(t *testing.T) {
	const block = 32768
	first, long, last := write{1, "a", "first"}, write{2, "b", strings.Repeat("b", 3*block)}, write{3, "c", "last"}
	log := encodeLog(first, long, last)
	zeroed := bytes.Clone(log)
	clear(zeroed[block : 2*block])
	malformed := encodeBatch(first)
	malformed[8] = 2 // the number of entries

	readLog(t, flipBit(log, 20)).expect(t, "first record", []write{long, last}, ".log: a record has a bad checksum")
	readLog(t, flipBit(log, block+99)).expect(t, "middle fragment", []write{first, last}, "offset 32768")
	readLog(t, zeroed).expect(t, "zeroed block", []write{first, last}, "overwritten with zeros")
	readLog(t, log[:len(log)-1]).expect(t, "cut in a fragment", []write{first, long}, "ends in the middle")
	readLog(t, log[:2*block]).expect(t, "cut between fragments", []write{first}, "ends in the middle")
	readLog(t, log[block:]).expect(t, "first block lost", []write{last}, "lacks its start")
	readLog(t, slices.Concat(log[:block], encodeLog(last))).expect(t, "end lost", []write{first, last}, "lacks its end")
	readLog(t, encodeRecords(malformed)).expect(t, "wrong count", []write{first}, "batch is malformed")
}

func TestNoFlippedBitInALogFileGoesUnreportedOrChangesAWrite(t *testing.T) {
	writes := []write{{1, "a", "first"}, {2, "b", ""}, {3, "c", "last"}}
	log := encodeLog(writes...)
	for offset := range log {
		got := readLog(t, flipBit(log, offset))
		unknown := slices.ContainsFunc(got.writes, func(w write) bool { return !slices.Contains(writes, w) })
		if len(got.damage) != 1 || len(got.writes) != 2 || unknown {
			t.Errorf("offset %d: got %+v", offset, got)
		}
	}
}

func TestALogFileThatEndsAfterAFragmentHeaderIsOnlyACaveat(t *testing.T) {
	first := write{1, "a", "first"}
	got := readLog(t, encodeLog(first, write{2, "b", "second"})[:len(encodeLog(first))+7])
	got.expect(t, "cut after a header", []write{first})
	if len(got.caveats) != 1 {
		t.Errorf("got the caveats %q", got.caveats)
	}
}

var tableBlocks = [][]write{
	{{7, "apple", "new"}, {2, "apple", "old"}, {3, "apricot", ""}},
	{{4, "banana", strings.Repeat("na", 100000)}, {1 << 50, "berry", "b"}},
	{{6, "cherry", strings.Repeat("c", 200000)}}, // larger than what is read ahead
}

func TestATableFileGivesEveryVersionOfEveryKey(t *testing.T) {
	table, _ := encodeTable(tableBlocks...)
	readTable(t, table, AllKeys).expect(t, "all keys", slices.Concat(tableBlocks...))

	wantsBanana := func(low, high []byte) bool { return string(low) <= "banana" && "banana" <= string(high) }
	readTable(t, table, wantsBanana).expect(t, "one key", tableBlocks[1])
}

func TestDamageInATableFileLosesOnlyTheBlockThatItTouches(t *testing.T) {
	table, offsets := encodeTable(tableBlocks...)
	all := slices.Concat(tableBlocks...)
	for name, c := range map[string]struct {
		table  []byte
		writes []write
		want   string
	}{
		"data block": {
			flipBit(table, offsets[1]+3), slices.Concat(tableBlocks[0], tableBlocks[2]),
			fmt.Sprintf("offset %d: a block has a bad checksum", offsets[1]),
		},
		"index":          {flipBit(table, offsets[3]+3), all, "index is unreadable"},
		"footer":         {flipBit(table, len(table)-1), all, "no footer"},
		"cut in a block": {table[:offsets[2]+10], slices.Concat(tableBlocks[:2]...), "no footer"},
		"empty":          {nil, nil, "no footer"},
	} {
		readTable(t, c.table, AllKeys).expect(t, name, c.writes, c.want)
	}
}

func TestOnlyTheFilesThatTheManifestListsAreRead(t *testing.T) {
	inOldLog, inOldTable := write{1, "a", "old log"}, write{2, "a", "old table"}
	inTable, inLog := write{3, "a", "table"}, write{4, "a", "log"}
	oldTable, _ := encodeTable([]write{inOldTable})
	table, _ := encodeTable([]write{inTable})
	files := folder{
		"000003.log": encodeLog(inOldLog),
		"000004.ldb": oldTable,
		"000005.ldb": table,
		"000006.log": encodeLog(inLog),
	}
	records := [][]byte{
		appendString([]byte{1}, "idb_cmp1"),
		slices.Concat(setLog(3, 0), addTable(0, 4, oldTable)),
		slices.Concat(setLog(6, 3), deleteTable(0, 4), addTable(0, 5, table)),
		slices.Concat(deleteTable(0, 5), addTable(1, 5, table)), // a move to the next level
	}
	live := []write{inTable, inLog}
	all := []write{inOldLog, inOldTable, inTable, inLog}

	dir := files.write(t, records...)
	read(t, dir).expect(t, "live files", live)
	readWith(t, OpenAll, dir, AllKeys).expect(t, "all files", all)
	if Comparator(dir) != "idb_cmp1" {
		t.Errorf("got the comparator %q", Comparator(dir))
	}

	read(t, files.write(t, records[0])).expect(t, "manifest cut short", all, "so deleted rows may show")
	read(t, files.write(t, append(records, addTable(1, 5, oldTable))...)).expect(t, "wrong size", live, "manifest says")

	delete(files, "000004.ldb")
	read(t, files.write(t, records[:2]...)).expect(t, "manifest out of date", []write{inOldLog, inTable, inLog},
		"000004.ldb: the manifest lists this file", "000005.ldb: the manifest does not list")

	delete(files, "000006.log")
	read(t, files.write(t, records...)).expect(t, "log file missing", []write{inTable}, "000006.log: ")
}

func TestAGapInTheSequenceNumbersIsReported(t *testing.T) {
	deletions := func(numbers []uint64) (writes []write) {
		for _, seq := range numbers {
			writes = append(writes, write{seq: seq, key: "k"})
		}
		return writes
	}
	for _, c := range []struct {
		older, newer []uint64
		want         []string
	}{
		{[]uint64{11, 12, 13}, []uint64{14}, nil},
		{[]uint64{11, 12}, nil, nil},
		{[]uint64{11, 12}, []uint64{14}, []string{"000003.log at offset 44: the writes between"}},
		{[]uint64{11, 13}, nil, []string{"000003.log at offset 22: the writes before"}},
		{[]uint64{11, 12, 11, 12}, nil, []string{"is older"}},
		{[]uint64{14}, nil, []string{"first writes"}},
		{[]uint64{11}, nil, []string{"cut short"}},
		{nil, nil, []string{"cut short"}},
	} {
		older, newer := deletions(c.older), deletions(c.newer)
		files := folder{"000003.log": encodeLog(older...), "000004.log": encodeLog(newer...)}
		// Log file 3 was started after write 10, and the manifest was last written to after write 12.
		dir := files.write(t, setLog(3, 10), setLog(3, 12))
		read(t, dir).expect(t, fmt.Sprint(c.older, c.newer), slices.Concat(older, newer), c.want...)
	}
}
