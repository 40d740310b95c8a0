package cmd_test

import (
	"bytes"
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

// A target is a cache that a test changes.
type target struct {
	// args name the cache on a command line.
	args []string
	// read returns the cache's rows without running recached.
	read func() *idbdump.Database
	// keepsNewVersion is set for a running browser, in which no undo can lower a database's version.
	keepsNewVersion bool
}

// changeAndUndo runs each changing command and then its undo, on a target that holds db.
// The target must end up with the same rows as a dump on which the same command ran.
func (u *user) changeAndUndo(db *idbdump.Database, cache target) {
	for _, command := range []string{"compact", "repair", "clear", "migrate"} {
		expected := u.dump(db)
		u.change(command, expected, simAt)
		args := append([]string{command, simAt}, cache.args...)
		report := u.change(args...)
		u.sameRows(cache.read(), readDump(expected))
		u.changesNothing(args...)

		mode := must(os.Stat(report.Backup)).Mode().Perm()
		if mode != 0o600 {
			u.Errorf("the backup has the mode %v, so others may read it", mode)
		}
		u.runSuggested(report.Undo)
		if command == "migrate" && cache.keepsNewVersion {
			db = db.With(replay.Meta, nil)
			db.Version = 3
		}
		u.sameRows(u.export(cache.args...), db)
	}
	u.sameRows(cache.read(), db)
}

func TestChangeAndUndoInADump(t *testing.T) {
	u := newUser(t)
	dump := u.dump(schema2())
	u.changeAndUndo(schema2(), target{
		args: []string{dump},
		read: func() *idbdump.Database { return readDump(dump) },
	})
}

func TestChangeAndUndoInARunningBrowser(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := schema2()
		b, page := u.browserWith(db, format)
		page.close()
		u.changeAndUndo(db, target{
			args: []string{b.cdp(), "--origin", db.Origin},
			read: func() *idbdump.Database {
				reader := b.open(db.Origin)
				defer reader.close()
				return reader.rows(replay.Name)
			},
			keepsNewVersion: true,
		})
	})
}

func TestChangeAndUndoInAClosedProfile(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		db := schema2()
		neighbour := variedRows(2, 90)
		neighbour.Origin = db.Origin
		neighbour.Name = "neighbour"
		profile := u.profileWith(format, neighbour, db)
		u.changeAndUndo(db, target{
			args: []string{"--profile", profile},
			read: func() *idbdump.Database { return u.browserReads(profile, format, db.Origin, replay.Name) },
		})
		u.sameRows(u.browserReads(profile, format, db.Origin, neighbour.Name), neighbour)
		u.run(0, "list", profile).says("Chromium " + string(format))
	})
}

// A change that keeps most of many rows edits a copy of the store. One that drops most of them writes a new store.
func TestALargeProfileIsEditedOrRebuilt(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Large(10_000, 20)
		profile := u.profileWith(format, db)
		u.change("clear", "--outbox", profile)
		u.sameRows(u.browserReads(profile, format, db.Origin, replay.Name), db.With(replay.Outbox, nil))

		before := files.StampOf(indexedDBOf(profile)).Bytes
		u.change("compact", profile)
		after := files.StampOf(indexedDBOf(profile)).Bytes
		if after*10 > before {
			u.Errorf("the compaction took the store from %d bytes only to %d", before, after)
		}
	})
}

// storeFilesWith returns the files of a profile's stores that contain a text.
func storeFilesWith(profile, text string) (paths []string) {
	for _, pattern := range []string{"*/*", "*/*/*/*"} { // The second is the depth of a blob file.
		for _, path := range must(filepath.Glob(filepath.Join(indexedDBOf(profile), pattern))) {
			content, _ := os.ReadFile(path) // A folder has no content.
			if bytes.Contains(content, []byte(text)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func TestMigrateDropsTheUnusedBytesOfWideRows(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/wide-rows")
	if len(storeFilesWith(profile, outsideTheView)) == 0 {
		t.Fatal("the search does not find the unused bytes even before the change")
	}
	before := files.StampOf(profile).Bytes
	u.change("migrate", profile)
	after := files.StampOf(profile).Bytes
	if after*20 > before {
		t.Errorf("the store went from %d bytes only to %d", before, after)
	}
	u.run(0, "export", profile).omits("views")
	u.replaysTo(recorded+"profiles/wide-rows.state.json", profile)
	left := storeFilesWith(profile, outsideTheView)
	if len(left) > 0 {
		t.Errorf("the unused bytes are still in %v", left)
	}
	defer u.staysUnchanged(profile)()
	u.changesNothing("migrate", profile)
}

func TestRestoreLoadsACustomersDump(t *testing.T) {
	t.Parallel()
	rig.RequireChromium(t)
	u := newUser(t)
	const localOrigin = "http://localhost:5173"
	profile := u.TempDir()
	u.change("restore", profile, "--from", twoTabsDump, "--origin", localOrigin)
	u.sameRows(u.browserReads(profile, rig.LevelDB, localOrigin, replay.Name), readDump(twoTabsDump))

	b := u.startBrowser(u.TempDir(), rig.SQLite)
	u.change("restore", b.cdp(), "--from", twoTabsDump)
	u.sameRows(b.open(sim.Origin).rows(replay.Name), readDump(twoTabsDump))
}

func TestTheUndoOfARestoreIntoAnEmptyProfileEmptiesTheCache(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.TempDir()
	u.runSuggested(u.change("restore", profile, "--from", u.dump(sim.Large(5, 5))).Undo)
	u.sameRows(u.browserReads(profile, rig.LevelDB, sim.Origin, replay.Name), sim.Empty())
}

func TestRepairAddsAMissingObjectStoreToAClosedProfile(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.TempDir()
	u.ok(files.Copy(recorded+"missing-store", filepath.Join(profile, "Default")))
	before := u.export(profile)

	undo := u.change("repair", profile, recordedAt).Undo
	u.sameRows(u.browserReads(profile, rig.SQLite, sim.Origin, replay.Name), before.With(replay.Outbox, nil))
	u.run(0, "check", profile, recordedAt)
	u.runSuggested(undo)
	u.sameRows(u.export(profile), before)
}

// A page can add an object store only by raising the database's version, and the SDK would then fail to open it.
func TestAMissingObjectStoreInARunningBrowserOnlyGetsAdvice(t *testing.T) {
	u := newUser(t)
	db := sim.Parse("wal 0,A,0 SET k v")
	db.Stores = slices.DeleteFunc(db.Stores, func(store idbdump.Store) bool { return store.Name == replay.Outbox })
	b, page := u.browserWith(db, rig.LevelDB)
	const advice = "close the browser"
	u.run(3, "check", b.cdp(), "--json").says("store-missing", advice).omits(`"fix":"recached`)
	u.run(0, "repair", b.cdp(), "--yes", "--json").says(advice).omits(changedJSON)
	u.run(2, "repair", b.cdp(), "--yes", "--fix=store-missing")
	u.sameRows(page.rows(replay.Name), db)
}
