package leveldb

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func randomBlocks(random *rand.Rand) (blocks [][]write) {
	var seq uint64
	for range 1 + random.IntN(8) {
		var block []write
		for range 1 + random.IntN(20) {
			seq++
			value := strings.Repeat(fmt.Sprint(random.Uint32()), random.IntN(30))
			block = append(block, write{seq, fmt.Sprintf("key %04d", seq), value})
		}
		blocks = append(blocks, block)
	}
	return blocks
}

func TestATableWithoutItsIndexLosesOnlyTheDamagedBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for run := range 100 {
		blocks := randomBlocks(random)
		table, offsets := encodeTable(blocks...)
		var want []write
		for i, block := range blocks {
			if random.IntN(3) == 0 {
				table = flipBit(table, offsets[i]+random.IntN(20))
			} else {
				want = append(want, block...)
			}
		}
		readTable(t, table[:len(table)-1], AllKeys).expect(t, fmt.Sprint("run ", run), want, "no footer")
	}
}

// At every third byte, this file starts a block that would run to its end.
func TestASearchForBlocksTakesLinearTime(t *testing.T) {
	data := bytes.Repeat([]byte{0, 9, 0, 0, 9, 0}, 1<<16)
	search := blockSearch{}
	search.blockAt(data)
	if search.steps < len(data)/20 {
		t.Fatalf("one attempt takes only %d steps, so the file shows nothing", search.steps)
	}
	if steps := eachDataBlock(data, func(blockHandle, []byte) bool { return true }); steps > 2*searchEffort*len(data) {
		t.Errorf("%d steps for %d bytes", steps, len(data))
	}
}

func TestASearchOfALargeFileTakesFewStepsForEachByte(t *testing.T) {
	const size = 48 << 20
	if steps := maxSearchSteps(size); steps < size || steps > 8*size {
		t.Errorf("%d steps for %d bytes", steps, size)
	}
}

func TestFilesAreKnownByTheirContent(t *testing.T) {
	writes := []write{{1, "a", "first"}, {2, "b", "second"}}
	table, _ := encodeTable(writes[:1], writes[1:])
	for name, c := range map[string]struct {
		data []byte
		keys int
	}{
		"log":                    {encodeLog(writes...), 2},
		"log without its start":  {encodeLog(writes...)[10:], 1},
		"table":                  {table, 2},
		"table without its end":  {table[:len(table)-60], 2},
		"table with a bad start": {flipBit(table, 0), 1},
		"manifest.log":           {encodeRecords(appendString([]byte{1}, "idb_cmp1"), setLog(3, 0)), 0},
		"text.log":               {[]byte("10:15 started\n"), 0},
		"zeros.ldb":              {make([]byte, 5000), 0},
	} {
		dir := folder{name: c.data}.write(t)
		if keys := FirstKeysAt(filepath.Join(dir, name)); len(keys) != c.keys {
			t.Errorf("%s: got the keys %q", name, keys)
		}
	}
}

func TestARenamedFileStandsInForTheOneThatIsMissing(t *testing.T) {
	first, second := write{1, "a", "first"}, write{2, "b", "second"}
	got := read(t, folder{"000003 (1).log": encodeLog(first), "000003.log.txt": encodeLog(first, second)}.
		write(t, setLog(3, 0)))
	got.expect(t, "by its number", []write{first, second})
	if !slices.EqualFunc(got.caveats, []string{"000003.log.txt was read", "(1).log was not read"}, strings.Contains) {
		t.Errorf("got the caveats %q", got.caveats)
	}

	table, _ := encodeTable([]write{first})
	files := folder{"000004.ldb": table, "ours": encodeLog(second), "theirs": encodeLog(write{1, "a", "other"})}
	read(t, files.write(t, append(setLog(5, 1), addTable(0, 4, table)...))).
		expect(t, "by its content", []write{first, second}, "000005.log: ", "ours: ")
}

func TestARenamedLogFileIsReadOnlyIfItFollowsTheStoresOwn(t *testing.T) {
	own, next := write{1, "a", "own"}, write{2, "b", "next"}
	for _, foreign := range []write{{1, "a", "other"}, {70, "b", "other"}} {
		dir := folder{"000003.log": encodeLog(own), "000006 (1).log": encodeLog(foreign)}.write(t, setLog(3, 0))
		read(t, dir).expect(t, "another store's", []write{own})
	}
	dir := folder{"000003.log": encodeLog(own), "000006 (1).log": encodeLog(next)}.write(t, setLog(3, 0))
	read(t, dir).expect(t, "its own", []write{own, next})
}

func TestAFolderOfGzippedFilesIsNotCalledDamaged(t *testing.T) {
	dir := folder{"000003.log.gz": nil}.write(t)
	if err := os.Rename(filepath.Join(dir, "CURRENT"), filepath.Join(dir, "CURRENT.gz")); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(dir, "MANIFEST-000002")); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "compressed with gzip") {
		t.Errorf("got %v", err)
	}
}

func TestASearchForBlocksSkipsMostNoise(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	if steps := eachDataBlock(noise, func(blockHandle, []byte) bool { return true }); steps > len(noise)/4 {
		t.Errorf("took %d steps for %d bytes", steps, len(noise))
	}
}

func TestTheManifestIsFoundWithoutCURRENT(t *testing.T) {
	live := write{2, "a", ""}
	dir := folder{"000001.log": encodeLog(write{1, "a", "old"}), "000003.log": encodeLog(live)}.write(t, setLog(3, 1))
	if err := os.Remove(filepath.Join(dir, "CURRENT")); err != nil {
		t.Fatal(err)
	}
	read(t, dir).expect(t, "no CURRENT", []write{live}, "MANIFEST-000002 was used instead")
}

func TestFilesOfDifferentLevelDBsAreNotGrouped(t *testing.T) {
	table, _ := encodeTable([]write{{1, "k", "a"}, {2, "l", "a"}})
	either, _ := encodeTable([]write{{90, "k", "?"}})
	files := folder{
		"a table":     table,
		"a log":       encodeLog(write{3, "k", "a"}),
		"a later log": encodeLog(write{3, "k", "a"}, write{4, "k", "a"}),
		"b log":       encodeLog(write{1, "k", "b"}),
		"either":      either,
		"c log":       encodeLog(write{50, "k", "c"}),
	}
	dir := files.write(t)
	at := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	got := Group(at("either", "a log", "a table", "b log", "a later log"))
	want := [][]string{at("a table", "a log", "a later log"), at("b log"), at("either")}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	if got := Group(at("b log", "c log")); len(got) != 2 {
		t.Errorf("two log files with a gap between them gave %q", got)
	}
}

// FuzzBlockSearch checks that no bytes before a table hide its blocks, and that recognising a file never panics.
func FuzzBlockSearch(f *testing.F) {
	table, _ := encodeTable([]write{{1, "a", "plain"}}, []write{{2, "b", strings.Repeat("compressed", 50)}})
	f.Add(table[3:])
	f.Add([]byte("\x10\xf0\xff\x01\x02\x03\x00\x09\x00"))
	f.Fuzz(func(t *testing.T, before []byte) {
		hasBatchHeader(before)
		startsBlock(before)
		found := 0
		data := slices.Concat(before, table)
		steps := eachDataBlock(data, func(handle blockHandle, _ []byte) bool {
			if handle.offset >= uint64(len(before)) {
				found++
			}
			return true
		})
		if found != 2 && steps < searchEffort*len(data) {
			t.Errorf("found %d blocks", found)
		}
	})
}
