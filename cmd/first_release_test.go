//go:build linux

package cmd_test

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// These tests open files that the first release really wrote. fixtures/README.md says how they were made.

const firstRelease = recorded + "first-release/"

func TestADumpOfTheFirstReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	compacted := func(dump []byte) string {
		text := jsontext.Value(dump)
		u.ok(text.Compact(jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true)))
		return string(text)
	}
	for name, has := range map[string]string{
		"every-value.json": `"unreadable"`, "recovered.json": `"left_out"`, "damaged.json": `"damage"`,
	} {
		got := u.run(0, "export", firstRelease+name).says(has).out
		if want := must(os.ReadFile(firstRelease + name)); compacted([]byte(got)) != compacted(want) {
			t.Errorf("%s is exported as\n%.3000s", name, got)
		}
	}
	u.run(0, "inspect", firstRelease+"every-value.json").says("1 pending write", "incomplete", `row "map"`)
}

// The same text could stand for another value, so a browser says what the dump's values are.
func TestADumpOfTheFirstReleaseGivesABrowserTheSameValues(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	b, _ := u.browserWith(sim.Empty(), rig.LevelDB)
	const origin = "https://other.example.test"
	restore := []string{"restore", b.cdp(), "--origin", origin, "--from", firstRelease + "every-value.json"}
	u.run(2, append(restore, "--yes")...).says("--drop-unreadable")
	u.change(append(restore, "--drop-unreadable")...)
	wrong := b.open(origin).eval(`within("recached", "readonly", async (store) => {
		const get = (key) => answer(store("values").get(key));
		const [json, nested, numbers] = [await get("json"), await get("nested"), await get("numbers")];
		const keys = [-Infinity, -1.5, 0, 2 ** 53, Infinity, new Date(7), "", "z", "\ud800", new Uint8Array([0, 1]), [],
			[1, ["a", new Date(0)]]];
		const storedKeys = await answer(store("keys").getAllKeys());
		const checks = {
			rows: await answer(store("values").count()) === 9,
			text: await get("text") === "é歯😀\n\0" && await get("half") === "a\ud800b",
			bytes: (await get("bytes")).join() === "0,255,13" && (await get("empty")).byteLength === 0,
			json: JSON.stringify(json) === '{"b":[1,2.5,null,true,"x",1e+21],"a":{},"$n":1,"\\udc00":1}',
			numbers: [NaN, -0, Infinity, -Infinity].every((number, i) => Object.is(number, numbers[i])),
			date: (await get("date")).getTime() === 5,
			nested: nested.$date === "own" && "u" in nested && nested.b[0] === 1 && nested.buf instanceof ArrayBuffer,
			keys: keys.every((key, i) => indexedDB.cmp(key, storedKeys[i]) === 0),
			index: (await answer(store("items").index("by_tag").get("x"))).id === 1,
		};
		return Object.keys(checks).filter((name) => !checks[name]).join();
	})`)
	if wrong != "" {
		t.Errorf("the browser has other values for %s", wrong)
	}
}

// An oldHome is a home folder in which the first release compacted Chromium's cache, or was killed while it did.
type oldHome struct {
	compaction
	id string
}

func openOldHome(t *testing.T, format rig.Format, stage string) oldHome {
	u := newUser(t)
	u.home = files.Resolve(u.home)
	name := map[rig.Format]string{rig.LevelDB: "leveldb.zip", rig.SQLite: "sqlite.zip"}[format]
	archive := must(zip.OpenReader(firstRelease + name))
	defer archive.Close()
	u.ok(os.CopyFS(u.home, must(fs.Sub(archive, stage))))
	backup := must(filepath.Glob(filepath.Join(u.home, backupFolder, "*.json")))[0]
	c := compaction{user: u, format: format, userData: filepath.Join(u.home, ".config", "chromium"), backup: backup}
	c.before = readDump(backup)
	if len(c.before.Rows(replay.WAL)) != 31 || len(c.before.Rows(replay.Outbox)) != 7 || c.before.Problems() != nil {
		t.Fatalf("the backup is not read whole: %q", c.before.Problems())
	}
	return oldHome{compaction: c, id: strings.TrimSuffix(backup[strings.LastIndex(backup, "-")+1:], ".json")}
}

// noteKeptFolder writes the one file that cannot be recorded, since both its name and its text depend on the home
// folder's path. It does so as the first release did.
func (h oldHome) noteKeptFolder() {
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.store())))
	note := filepath.Join(h.home, backupFolder, "..", "kept", name)
	h.ok(os.MkdirAll(filepath.Dir(note), 0o700))
	h.ok(os.WriteFile(note, []byte(h.backup+".files\n"), 0o600))
}

// isCompacted checks a cache against the digest that the first release computed of its result.
func (h oldHome) isCompacted(db *idbdump.Database) {
	h.Helper()
	if db.Digest() != h.before.Undoes || !slices.Equal(pendingWrites(db), pendingWrites(h.before)) {
		h.Errorf("the cache is not the compacted one: it has %d log rows", len(db.Rows(replay.WAL)))
	}
}

func TestABackupOfTheFirstReleaseIsListedAndRestored(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		h := openOldHome(u.T, format, "finished")
		h.noteKeptFolder()
		h.isCompacted(h.export(h.userData))
		h.sameRows(h.export(h.backup+".files"), h.before)
		h.run(0, "backups", "--json").says(`"id":"`+h.id+`"`, `"action":"compact"`, `"pending":7`, `"complete":true`,
			`"target_known":true`, `"kept":"`+h.backup+`.files"`)
		h.runSuggested(h.run(0, "backups", h.id).suggested("recached restore"))
		h.sameRows(h.browserReads(h.userData, format, sim.Origin, replay.Name), h.before)
	})
}

func TestASwapThatTheFirstReleaseLeftIsFinishedOrUndone(t *testing.T) {
	t.Parallel()
	// Each kill came just before the step that it is named after.
	undone := []string{"preparing-the-new-store", "writing-the-journal", "moving-the-store-out", "moving-the-store-in"}
	withBlobs := []string{"moving-the-blobs-out", "moving-the-blobs-in", "moving-the-store-back"}
	finished := []string{"removing-the-journal", "removing-the-old-store"}
	for format, stages := range map[rig.Format][]string{
		rig.LevelDB: slices.Concat(undone, withBlobs, finished),
		rig.SQLite:  slices.Concat(undone, finished),
	} {
		for _, stage := range stages {
			t.Run(string(format)+"/"+stage, func(t *testing.T) {
				h := openOldHome(t, format, stage)
				read := h.export(h.userData)
				if slices.Contains(finished, stage) {
					h.isCompacted(read)
				} else {
					h.sameRows(read, h.before)
				}

				// This change has nothing of its own to do, and so needs no browser.
				h.run(0, "repair", h.userData, simAt, "--yes", "--fix=doubled-list")
				if files.Exists(h.swapFolder()) {
					t.Error("the swap's folder is still there")
				}
				h.run(0, "list", h.userData).omits(interrupted)
				h.sameRows(h.export(h.userData), read)
			})
		}
	}
}

// The first release moved the blobs after the store, so a browser that starts in between deletes them. And its
// journal does not name the backup.
func TestAKillOfTheFirstReleaseLosesNoWrite(t *testing.T) {
	t.Parallel()
	for format, stage := range map[rig.Format]string{
		rig.LevelDB: "moving-the-blobs-out", rig.SQLite: "moving-the-store-in",
	} {
		t.Run(string(format), func(t *testing.T) {
			h := openOldHome(t, format, stage)
			if format == rig.SQLite {
				h.backup = "" // The old store is whole, so the warning need not find the backup.
			}
			h.useBrowser(opensTheDatabase)
			h.followTheWarning(false)
		})
	}
}
