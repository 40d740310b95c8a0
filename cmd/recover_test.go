package cmd_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// recoversWritesOf runs recover, checks that its dump has the pending writes of want, and returns the dump's path.
func (u *user) recoversWritesOf(want *idbdump.Database, args ...string) string {
	u.Helper()
	output := filepath.Join(u.TempDir(), "recovered.json")
	u.run(0, append([]string{"recover", "-o", output}, args...)...).says("twice", "outbox\t")
	u.samePendingWrites(readDump(output), want)
	return output
}

// samePendingWrites compares the outboxes' values and their order, and ignores the keys of the rows.
func (u *user) samePendingWrites(got, want *idbdump.Database) {
	u.Helper()
	if !slices.Equal(pendingWrites(got), pendingWrites(want)) {
		u.Fatalf("the %d pending writes are not the %d that were made, in the order in which they were made",
			len(pendingWrites(got)), len(pendingWrites(want)))
	}
}

const afterOldReload = recorded + "profiles/sdk-0.2.1-after-reload"

func beforeOldReload() *idbdump.Database {
	return readDump(recorded + "profiles/sdk-0.2.1-before-reload.dump.json")
}

func TestRecoverFindsTheWritesThatAnOldSDKsReloadDropped(t *testing.T) {
	newUser(t).recoversWritesOf(beforeOldReload(), afterOldReload)
}

func TestRecoverSearchesTheFilesThatAChangeKept(t *testing.T) {
	t.Parallel()
	rig.RequireChromium(t)
	u := newUser(t)
	want := beforeOldReload()
	profile := u.copyOf(afterOldReload)
	kept := u.change("compact", profile).Kept
	u.recoversWritesOf(want, kept)
	// Another user has no note of where the files were kept, and has to name them.
	newUser(t).recoversWritesOf(want, profile, "--kept", kept)

	u.change("restore", profile, "--from", u.recoversWritesOf(want, profile))
	u.samePendingWrites(u.browserReads(profile, rig.LevelDB, want.Origin, replay.Name), want)
}

func TestTheKeptFilesOfAnotherProfileAtTheSamePathAreNotSearched(t *testing.T) {
	t.Parallel()
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/two-tabs")
	kept := u.change("compact", profile).Kept
	recovered := filepath.Join(u.TempDir(), "recovered.json")
	leftOut := func(args ...string) (rows int) {
		u.run(0, append([]string{"recover", profile, "--origin", sim.Origin, "-o", recovered}, args...)...)
		for _, store := range readDump(recovered).LeftOut {
			rows += len(store.Rows)
		}
		return rows
	}
	ofFirst := leftOut()

	if err := errors.Join(os.RemoveAll(profile), files.Copy(recorded+"profiles/sqlite-mixed", profile)); err != nil {
		t.Fatal(err)
	}
	u.run(0, "recover", profile, "--origin", sim.Origin, "-o", recovered).says("another device's", kept)
	if ofSecond, named := leftOut(), leftOut("--kept", kept); ofFirst == 0 || ofSecond != 0 || named != ofFirst {
		t.Errorf("found %d old log rows, %d in the other profile, and %d with --kept", ofFirst, ofSecond, named)
	}
}

func TestRecoverAfterTheAppClearedItsCache(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Large(300, 40)
		b, page := u.browserWith(db, format)
		// SQLite removes its -wal file when the last connection closes, so the rows are written again with one open.
		page.eval(holdOpen)
		page.write(db)
		page.eval(`within("recached", "readwrite", (store) => { store("wal").clear(); store("outbox").clear(); })`)
		u.sameRows(u.export(b.userData), sim.Empty())
		u.run(0, "diff", u.recoversWritesOf(db, b.userData), u.dump(db))
	})
}

// sqlitePages returns every page of a SQLite file and of its -wal file, whether it is in use or not.
func sqlitePages(path string) [][]byte {
	const walHeaderSize, frameHeaderSize, pageSizeOffset = 32, 24, 16
	file := must(os.ReadFile(path))
	pageSize := int(binary.BigEndian.Uint16(file[pageSizeOffset:]))
	pages := slices.Collect(slices.Chunk(file, pageSize))
	wal, _ := os.ReadFile(path + "-wal") // There may be none.
	for start := walHeaderSize + frameHeaderSize; start+pageSize <= len(wal); start += frameHeaderSize + pageSize {
		pages = append(pages, wal[start:start+pageSize])
	}
	return pages
}

// listedRows returns the bytes of the rows that a page of a WITHOUT ROWID table lists, as SQLite's file format
// describes it. Deleting one row takes it off that list. Freeing a whole page leaves the list as it is.
func listedRows(page []byte) (rows []byte) {
	const interiorPage, leafPage = 0x02, 0x0A
	var headerSize, childPointerSize int
	switch page[0] {
	case interiorPage:
		headerSize, childPointerSize = 12, 4
	case leafPage:
		headerSize = 8
	default:
		return nil
	}
	for i := range int(binary.BigEndian.Uint16(page[3:])) {
		row := page[int(binary.BigEndian.Uint16(page[headerSize+2*i:]))+childPointerSize:]
		// A row starts with its length, which takes one or two bytes for rows as small as these.
		end := 1 + int(row[0])
		if row[0] >= 0x80 {
			end = 2 + int(row[0]&0x7F)<<7 + int(row[1])
		}
		rows = append(rows, row[:min(end, len(row))]...)
	}
	return rows
}

// After a clear(), Firefox's file still lists some of the deleted rows, on pages that were freed whole.
// Each write here holds random bytes, which compression leaves as they are. So the test can find out by itself
// which writes those pages list, and recover must give exactly those.
func TestRecoverFromFirefox(t *testing.T) {
	const writes = 2000
	u := newUser(t)
	random := rand.NewChaCha8([32]byte{})
	marks := make([][]byte, writes)
	outbox := make([]idbdump.Row, writes)
	for i := range outbox {
		marks[i] = make([]byte, 32)
		must(random.Read(marks[i]))
		write := sim.Envelope("A", i, "SET", fmt.Sprint("key", i), string(marks[i]))
		outbox[i] = idbdump.Row{Key: sim.OutboxKey("A", i), Value: write}
	}
	db := sim.Large(3000, 0).With(replay.Outbox, outbox)

	browser := u.startFirefox()
	browser.write(db)
	browser.eval(`within("recached", "readwrite", (store) => { store("outbox").clear(); })`)
	browser.close()
	u.sameRows(u.export(browser.profile, "--origin", browser.origin), db.With(replay.Outbox, nil))

	var stored []byte
	for _, path := range must(filepath.Glob(browser.profile + "/storage/default/http*/idb/*.sqlite")) {
		for _, page := range sqlitePages(path) {
			stored = append(stored, listedRows(page)...)
		}
	}
	var left []idbdump.Row
	for i, row := range outbox {
		if bytes.Contains(stored, marks[i]) {
			left = append(left, row)
		}
	}
	t.Logf("%d of %d deleted writes are still listed", len(left), writes)
	if len(left) < writes/10 {
		t.Fatal("that is too few to test recover on")
	}
	want := db.With(replay.Outbox, left)
	recovered := readDump(u.recoversWritesOf(want, browser.profile, "--origin", browser.origin))
	u.sameRows(recovered.With(replay.Outbox, nil), db.With(replay.Outbox, nil))
}
