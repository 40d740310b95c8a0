package btree

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"recached/idbdump/internal/driver"
)

const (
	useWAL = "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;"
	// testFrameSize is the size of a frame in a database that was made with useWAL.
	testFrameSize = 24 + 512
)

// threeCommits returns a database with an empty table in the main file, and a -wal file with three
// frames. Each frame commits one row.
func threeCommits(t *testing.T) (main, wal []byte) {
	w := newWriter(t, useWAL+createItems+`PRAGMA wal_checkpoint(TRUNCATE);
		INSERT INTO items VALUES (1, 'a'); INSERT INTO items VALUES (2, 'b'); INSERT INTO items VALUES (3, 'c')`)
	return readFile(t, w.path), readFile(t, w.path+"-wal")
}

func TestADamagedWALFileGivesTheCommitsBeforeTheDamage(t *testing.T) {
	const second, third = 32 + testFrameSize, 32 + 2*testFrameSize
	main, intact := threeCommits(t)
	flip := func(offset int, bits byte) []byte {
		wal := bytes.Clone(intact)
		wal[offset] ^= bits
		return wal
	}
	for name, c := range map[string]struct {
		wal      []byte
		wantRows int
		want     string
	}{
		"intact":                  {intact, 3, ""},
		"empty":                   {[]byte{}, 0, ""},
		"ends after a commit":     {intact[:third], 2, ""},
		"ends in a frame header":  {intact[:third+10], 2, "in the middle of a page"},
		"ends in a page":          {intact[:third+100], 2, "in the middle of a page"},
		"bit flipped in a header": {flip(17, 1), 0, "the header is damaged"},
		"bit flipped in a page":   {flip(second+200, 1), 1, "bad checksum"},
		"bit flipped in a salt":   {flip(third+9, 1), 2, "bad checksum"},
		"commit marker cleared":   {flip(third+7, 2), 2, "bad checksum"}, // the database has 2 pages
		"last frame zeroed":       {slices.Concat(intact[:third], make([]byte, testFrameSize)), 2, "zeros or noise"},
	} {
		rows, damage := readItems(openDatabase(t, writeDatabase(t, main, c.wal)))
		expectRows(t, name, rows, []string{"1=a", "2=b", "3=c"}[:c.wantRows])
		if !strings.Contains(damage, c.want) || c.want == "" && damage != "" {
			t.Errorf("%s: got the damage %q, want %q", name, damage, c.want)
		}
	}
}

func TestAWALFileThatEndsAfterAFrameHeaderIsOnlyACaveat(t *testing.T) {
	main, wal := threeCommits(t)
	d := openDatabase(t, writeDatabase(t, main, wal[:len(wal)-512]))
	rows, damage := readItems(d)
	expectRows(t, "table", rows, []string{"1=a", "2=b"})
	if damage != "" || len(d.DB.Caveats) != 1 {
		t.Errorf("got the damage %q and the caveats %q", damage, d.DB.Caveats)
	}
}

func TestUncommittedAndLeftoverFramesAreNeitherRowsNorDamage(t *testing.T) {
	for name, script := range map[string]string{
		// A small cache makes SQLite write the pages of a transaction before it commits.
		"open transaction": `INSERT INTO items VALUES (1, 'kept'); PRAGMA cache_size = 1;
			BEGIN; DELETE FROM items; INSERT INTO items VALUES (2, zeroblob(50000)), (3, zeroblob(50000))`,
		"restarted file": `INSERT INTO items VALUES (2, zeroblob(50000)); DELETE FROM items;
			PRAGMA wal_checkpoint(RESTART); INSERT INTO items VALUES (1, 'kept')`,
	} {
		w := newWriter(t, useWAL+createItems+script)
		if len(readFile(t, w.path+"-wal")) < 50*testFrameSize {
			t.Fatalf("%s: SQLite did not write the frames that this test is about", name)
		}
		rows, damage := readItems(openDatabase(t, w.path))
		expectRows(t, name, rows, []string{"1=kept"})
		if damage != "" {
			t.Errorf("%s: got the damage %q", name, damage)
		}
	}
}

func TestACheckpointDuringAReadIsNoticed(t *testing.T) {
	w := newWriter(t, useWAL+createItems+"INSERT INTO items VALUES (1, 'a')")
	d := openDatabase(t, w.path)
	w.exec("INSERT INTO items VALUES (2, 'b')")
	rows, _ := readItems(d)
	expectRows(t, "as of opening", rows, []string{"1=a"})
	if d.CheckpointedSinceOpen() {
		t.Error("an appended frame was taken for a checkpoint")
	}
	w.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	if !d.CheckpointedSinceOpen() {
		t.Error("the checkpoint went unnoticed")
	}
}

func TestAFailureAfterACheckpointIsNotBlamedOnTheFile(t *testing.T) {
	w := newWriter(t, useWAL+createItems)
	undisturbed := openDatabase(t, w.path)
	err := undisturbed.CloseWith(undisturbed.Require("absent"))
	if err == nil || !strings.Contains(err.Error(), "lacks the table absent") {
		t.Errorf("with no checkpoint, got %v", err)
	}
	disturbed := openDatabase(t, w.path)
	w.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	err = disturbed.CloseWith(disturbed.Require("absent"))
	if !errors.Is(err, driver.ErrConcurrentWrite) {
		t.Errorf("after a checkpoint, got %v", err)
	}
}

func TestOldVersionsOfALongRowAreFoundWholeAndInOrder(t *testing.T) {
	w := newWriter(t, useWAL+createItems)
	var want []string
	for _, letter := range []string{"a", "b", "c"} { // each version reuses the same overflow pages
		text := strings.Repeat(letter, 2000)
		w.exec("INSERT INTO items VALUES (1, ?)", text)
		w.exec("DELETE FROM items")
		want = append(want, "1="+text)
	}
	var got []string
	openDatabase(t, w.path).ScanAllPages(func(r *Record) {
		if r.Len() == 2 { // and not a row of the list of tables
			got = append(got, formatRow(r.RowID, r.Blob(1)))
		}
	})
	expectRows(t, "old versions", got, want)
}
