package cmd_test

import (
	"strings"
	"testing"

	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const outOfOrder = "wal 0,A,0 SET a 1\nwal 1,A,1 SET a 2\nwal 2,A,2 DEL b\nout A,2 A:2 DEL b\nout B,0 A:0 SET a 1\nout B,1 A:1 SET a 2"

func TestAChangeOfTheOutboxWaitsForOpenTabs(t *testing.T) {
	u, db := newUser(t), sim.Parse(outOfOrder)
	b, tab := u.browserWith(db, rig.LevelDB)
	for _, args := range [][]string{
		{"repair"}, {"repair", "--drop=4294967298"}, {"clear"}, {"clear", "--outbox"}, {"restore", "--from", u.dump(sim.Empty()), "--discard-newer"},
	} {
		u.run(5, append(args, b.cdp(), "--yes")...).says("1 tab", "from memory", "Close the tab")
		u.run(0, append(args, b.cdp(), "--dry-run")...).says("It cannot run yet")
		u.sameRows(tab.rows(replay.Name), db)
	}

	u.shell(u.change("compact", b.cdp()).Undo + " --yes").says("Done.")
	u.sameRows(tab.rows(replay.Name), db)
	u.change("clear", "--wal", b.cdp())

	tab.close()
	u.change("repair", b.cdp(), appOrigin)
	u.run(0, "check", b.cdp(), appOrigin)
}

func TestWideRowsAreNarrowedBesideAnOpenTab(t *testing.T) {
	u := newUser(t)
	db := sim.Parse("wal 0,A,0 SET a 1\nout A,0 A:0 SET a 1")
	db.Rows(replay.Outbox)[0].Value.Buffer = 100_000
	b, _ := u.browserWith(db, rig.LevelDB)
	u.run(3, "check", b.cdp(), simAt).says("wide-rows")
	u.change("repair", b.cdp(), simAt)
	u.run(0, "check", b.cdp(), simAt)
}

// holdOpen is what the SDK does: it keeps its connection, and ignores versionchange.
const holdOpen = `answer(indexedDB.open("recached")).then((db) => { globalThis.held = db; })`

func (u *user) patchWaitsForTheApp(app, console tab, origin string) {
	db := sim.Parse(outOfOrder)
	db.Origin = origin
	app.load(db)
	app.eval(holdOpen)
	console.eval(u.run(0, "clear", "--wal", u.dump(db), "--script").out)
	db = db.With(replay.WAL, nil)

	patch := u.run(0, "repair", u.dump(db), "--script").says("close every tab").out
	if _, err := console.Eval(u.Context(), patch); err == nil || !strings.Contains(err.Error(), "has the database open") {
		u.Errorf("beside the app, the patch gave %v", err)
	}
	app.eval("held.close()")
	u.sameRows(console.rows(replay.Name), db)

	console.eval(patch)
	mended := u.dump(db)
	u.change("repair", mended)
	u.sameRows(console.rows(replay.Name), readDump(mended))
}

func TestAPatchWaitsForTheAppInChromium(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		b := u.startBrowser(u.TempDir(), format)
		u.ok(b.Download(u.Context(), u.TempDir()))
		u.patchWaitsForTheApp(b.open(sim.Origin), b.open(sim.Origin), sim.Origin)
	})
}

func TestAPatchWaitsForTheAppInFirefox(t *testing.T) {
	u := newUser(t)
	page, origin, _, _ := u.startFirefox()
	u.patchWaitsForTheApp(page, page, origin)
}
