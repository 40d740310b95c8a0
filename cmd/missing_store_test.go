package cmd_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestAMissingStoreIsFoundAndAdded(t *testing.T) {
	u := newUser(t)
	profile := u.TempDir()
	u.ok(files.Copy(recorded+"missing-store", filepath.Join(profile, "Default")))
	before := u.export(profile)
	u.run(0, "inspect", profile).omits("No problems")
	u.run(3, "check", profile).says("store-missing", `lacks the object store "outbox"`, "NotFoundError", "recached repair")

	u.needsChromium()
	undo := u.change("repair", profile, recordedAt).Undo
	u.sameRows(u.browserReads(profile, rig.SQLite, sim.Origin, replay.Name), before.With(replay.Outbox, nil))
	u.run(0, "check", profile, recordedAt)
	u.shell(undo + " --yes")
	u.sameRows(u.export(profile), before)
}

// A page can add a store only by raising the version, which the SDK would then fail to open.
func TestAMissingStoreInARunningBrowserGetsAdvice(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 0,A,0 SET k v")
	db.Stores = slices.Delete(db.Stores, 1, 2)
	b, tab := u.browserWith(db, rig.LevelDB)
	u.run(3, "check", b.cdp()).says("store-missing", "close the browser").omits("recached repair")
	u.run(0, "repair", b.cdp(), "--yes").says("Nothing to change", "close the browser")
	u.run(2, "repair", b.cdp(), "--yes", "--fix=store-missing")
	u.sameRows(tab.rows(replay.Name), db)
}

func TestAStoreWhoseNameWasDamagedIsNotReplacedByAnEmptyOne(t *testing.T) {
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/two-tabs")
	u.rewrite(filepath.Join(profile, mixedSQLite), func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("o\x00u\x00t\x00b\x00o\x00x\x00"), []byte("o\x00u\x00t\x00b\x00n\x00x\x00"))
	})
	u.run(0, "inspect", profile, recordedAt, "--json").says(`"complete":false`, "store-missing")
	u.run(3, "check", profile, recordedAt).says(`The rows in "outbnx" look like the missing ones`)
	u.run(0, "repair", profile, recordedAt, "--yes").says("Nothing to change", "it has no repair")
}
