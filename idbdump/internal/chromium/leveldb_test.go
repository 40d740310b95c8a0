package chromium

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"recached/idbdump"
)

// Among these profiles are one with an unfinished transaction, and one whose committed transaction left
// its undo entries behind.
func TestLevelDBGivesTheRowsThatChromiumReadBack(t *testing.T) {
	for _, profile := range []string{
		"leveldb-mixed", "leveldb-uncommitted", "leveldb-committed-scope", "wide-rows",
		"sdk-0.2.1", "sdk-0.2.1-before-reload", "sdk-0.2.1-after-reload", "sdk-schema1", "sdk-schema2",
	} {
		expectRecordedRows(t, profile, levelDBFormat{})
	}
}

func TestAGeneratedKeyIsPutBackIntoItsValue(t *testing.T) {
	store := recordedStore(t, "generated-key/https_app.example.test_0.indexeddb.leveldb", levelDBFormat{})
	jobs := readDatabaseNamed(t, store, "queue").Store("jobs")
	want := []idbdump.Row{
		{Key: idbdump.NumberKey(2), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"n":"b","id":2}`}},
		{Key: idbdump.NumberKey(4), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"n":"d","id":4}`}},
	}
	if !slices.Equal(jobs.Rows, want) || jobs.NextKey != 5 || !jobs.AutoIncrement {
		t.Errorf("got %+v", jobs)
	}
}

func TestAMissingBlobFileMakesOnlyItsRowUnreadable(t *testing.T) {
	store := recordedProfileStore(t, "wide-rows", levelDBFormat{})
	_, blobDir := store.levelDBFolders()
	if err := os.Remove(filepath.Join(blobDir, "1", "00", "a")); err != nil {
		t.Fatal(err)
	}
	expectOneProblem(t, readDatabaseNamed(t, store, "recached"), "its value is in the blob file")
}

// The SDK's reload deleted the log rows that the earlier profile has, and LevelDB had not yet dropped them.
func TestDeletedRowsAreFoundInLevelDB(t *testing.T) {
	store := recordedProfileStore(t, "sdk-0.2.1-after-reload", levelDBFormat{})
	deleted, err := store.DeletedRows("recached", func(store string, _ idbdump.Row) bool { return store != "wal" })
	if err != nil {
		t.Fatal(err)
	}
	found := map[idbdump.Row]bool{}
	for _, row := range deleted {
		found[row.Row] = true
		if row.Store != "wal" {
			t.Fatalf("a row of %s was not skipped", row.Store)
		}
	}
	for _, row := range recordedRows(t, "sdk-0.2.1-before-reload").Rows("wal") {
		if !found[row] {
			t.Fatalf("row %s was not found", row.Key)
		}
	}
}

func TestMergingRunsGivesWhatApplyingTheWritesInOrderGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		runs := make([]sortedRun, 1+random.IntN(6))
		current := map[idbdump.Key]idbdump.Row{}
		for seq := range uint64(random.IntN(60)) {
			key := idbdump.NumberKey(float64(random.IntN(15)))
			row := idbdump.Row{Key: key, Value: idbdump.Value{Data: fmt.Sprint(seq)}}
			version := rowVersion{Row: row, order: 2 * seq}
			current[key] = row
			if random.IntN(3) == 0 {
				version.order++
				delete(current, key)
			}
			run := random.IntN(len(runs))
			runs[run] = append(runs[run], version)
		}
		for _, run := range runs {
			slices.SortFunc(run, compareVersions)
		}
		var want []idbdump.Row
		for _, key := range slices.Sorted(maps.Keys(current)) {
			want = append(want, current[key])
		}
		got := mergeRuns(runs)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
