package cmd_test

import (
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// An open tab sends its pending writes from memory, so a change of the stored outbox would not stop it.
func TestAChangeOfTheOutboxIsRefusedWhileATabIsOpen(t *testing.T) {
	u := newUser(t)
	db := sim.Parse(outOfOrder)
	b, page := u.browserWith(db, rig.LevelDB)
	for _, args := range [][]string{
		{"repair"},
		{"repair", "--drop=4294967298"},
		{"clear"},
		{"clear", "--outbox"},
		{"restore", "--from", u.dump(sim.Empty()), "--discard-newer"},
	} {
		u.run(5, append(args, b.cdp(), "--yes")...).says("1 tab", "memory", "Close the tab")
		u.run(0, append(args, b.cdp(), "--dry-run")...).says("cannot be made yet")
		u.sameRows(page.rows(replay.Name), db)
	}

	// A change of the log alone is allowed.
	u.runSuggested(u.change("compact", b.cdp()).Undo)
	u.sameRows(page.rows(replay.Name), db)
	u.change("clear", "--wal", b.cdp())

	page.close()
	u.change("repair", b.cdp(), appOrigin)
	u.run(0, "check", b.cdp(), appOrigin)
}

func TestAnOldSchemaIsNotChangedWhileATabIsOpen(t *testing.T) {
	u := newUser(t)
	db := schema2()
	b, page := u.browserWith(db, rig.LevelDB)
	u.run(5, "migrate", b.cdp(), "--yes").says("1 tab", "Close the tab")
	u.run(5, "repair", b.cdp(), "--yes").says("1 tab", "number")
	u.sameRows(page.rows(replay.Name), db)
}

func TestWideRowsAreRepairedWhileATabIsOpen(t *testing.T) {
	u := newUser(t)
	db := sim.Parse("wal 0,A,0 SET a 1\nout A,0 A:0 SET a 1")
	db.Rows(replay.Outbox)[0].Value.Buffer = 100_000
	b, _ := u.browserWith(db, rig.LevelDB)
	u.run(3, "check", b.cdp(), simAt).says("wide-rows")
	u.change("repair", b.cdp(), simAt)
	u.run(0, "check", b.cdp(), simAt)
}

// A tab of an old SDK numbers its log rows itself, and overwrites whatever row has that number.
func TestAnOldSDKsTabCannotOverwriteASnapshot(t *testing.T) {
	u := newUser(t)
	b, page := u.browserWith(sim.Parse("wal 0 SET a 1\nwal 1 SET b 1\nwal 2 SET c 1\nwal 3 SET n 5"), rig.LevelDB)
	u.change("compact", b.cdp())
	// These are the next numbers of two tabs that loaded at different times.
	page.write(sim.Parse("wal 1 INCRBY n 1\nwal 4 INCRBY n 1"))
	u.run(0, "replay", b.cdp()).says("4 keys", "n\tstring\t7")
	for _, row := range page.rows(replay.Name).Rows(replay.WAL) {
		if row.Key >= idbdump.ArrayKey() {
			t.Errorf("the key %s is an array, which an old SDK does not expect", row.Key)
		}
	}
}

// A service worker is not listed among the tabs, so only the upgrade itself finds out that it is blocked.
func TestAnUpgradeThatAServiceWorkerBlocksChangesNothing(t *testing.T) {
	u := newUser(t)
	db := schema2()
	db.Origin = sim.Origin
	b, page := u.browserWith(db, rig.LevelDB)
	page.eval(registerWorker + `.then((worker) => new Promise((resolve) => {
		navigator.serviceWorker.onmessage = resolve;
		worker.active.postMessage("hold");
	}))`)
	page.close()
	u.run(5, "migrate", b.cdp(), appOrigin, "--yes").says("blocks the upgrade")

	reader := b.open(sim.Origin)
	reader.eval(`navigator.serviceWorker.ready.then((worker) => worker.active.postMessage("release"))`)
	u.sameRows(reader.rows(replay.Name), db)
}
