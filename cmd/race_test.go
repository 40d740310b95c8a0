package cmd_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// race runs a loop in each of two tabs, and calls change until both have finished. Each loop makes
// at least that many rounds, and goes on until change has run often enough. It returns the rounds made.
func race(b *browser, loop string, rounds, changes int, change func()) (total int) {
	tabs := []tab{b.open(sim.Origin), b.open(sim.Origin)}
	for _, t := range tabs {
		t.eval(fmt.Sprintf(`globalThis.work = (async () => {
			const session = crypto.randomUUID();
			for (globalThis.n = 0; n < %d || !globalThis.enough; n++) await (%s)(session, n);
			return n;
		})(); 0`, rounds, loop))
	}
	for range changes {
		change()
	}
	for _, t := range tabs {
		total += must(strconv.Atoi(t.eval("globalThis.enough = true; work")))
	}
	return total
}

// replaceAll is the apply that the product must not be: it overwrites a store with what was planned, in a later transaction.
func replaceAll(t tab, store string, planned *idbdump.Database) {
	time.Sleep(30 * time.Millisecond)
	t.eval(fmt.Sprintf(`within(%q, "readwrite", (store) => { if (!store(%[2]q).keyPath) store(%[2]q).clear(); })`, planned.Name, store))
	t.load(planned)
}

const increment = `async (session, n) => {
	const key = [Date.now(), session, n];
	await new Promise((resolve) => setTimeout(resolve, 3)); // keyed earlier than it commits
	await within("recached", "readwrite", (store) => { store("wal").put(new TextEncoder().encode("*3\r\n$6\r\nINCRBY\r\n$1\r\nn\r\n$1\r\n1\r\n"), key); });
}`

func counter(t tab) int {
	return must(strconv.Atoi(replay.Load(t.rows(replay.Name), time.Now()).Lookup("n").Text))
}

func TestCompactBesideWritingTabs(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		const runs = 15
		b, reader := u.browserWith(sim.Parse("wal 0,A,0 SET n 0"), format)
		compacted := 0
		increments := race(b, increment, 100, runs, func() {
			if r := u.try("compact", b.cdp(), "--yes", "--no-backup"); r.code == 0 && strings.Contains(r.out, "Done.") {
				compacted++
			} else if r.code != 0 && r.code != 5 {
				u.Fatal(r.err)
			}
		})
		if got := counter(reader); got != increments || compacted <= runs/2 {
			u.Errorf("%d increments replay to %d, after %d of %d compactions", increments, got, compacted, runs)
		}
	})
}

func TestTheCompactionRaceCatchesANonAtomicApply(t *testing.T) {
	u := newUser(t)
	b, reader := u.browserWith(sim.Parse("wal 0,A,0 SET n 0"), rig.LevelDB)
	increments := race(b, increment, 100, 15, func() {
		replaceAll(reader, replay.WAL, must(migrate.Compact(u.export(b.cdp()), migrate.Options{At: time.Now()})).After)
	})
	if got := counter(reader); got == increments {
		t.Errorf("all %d increments survived, so the race proves nothing", got)
	}
}

// An old tab takes the next number itself, and puts without looking.
func TestCompactBesideAnOldTab(t *testing.T) {
	u := newUser(t)
	b, old := u.browserWith(sim.Parse("wal 0 SET a 1\nwal 1 SET b 1\nwal 2 SET c 1\nwal 3 SET n 5"), rig.LevelDB)
	u.change("compact", b.cdp())
	old.load(sim.Parse("wal 1 INCRBY n 1\nwal 4 INCRBY n 1")) // as two tabs that loaded at different times would
	u.run(0, "replay", b.cdp()).says("4 keys", "n\tstring\t7")
	if slices.ContainsFunc(old.rows(replay.Name).Rows(replay.WAL), func(r idbdump.Row) bool { return r.Key >= idbdump.ArrayKey() }) {
		t.Error("the keys are no longer numbers")
	}
}

func TestOpenTabsStopWhatTheyWouldUndo(t *testing.T) {
	u, db := newUser(t), schema2()
	b, tab := u.browserWith(db, rig.LevelDB)
	u.run(5, "migrate", b.cdp(), "--yes").says("1 tab", "Close the tab")
	u.run(5, "repair", b.cdp(), "--yes").says("by its number")
	u.sameRows(tab.rows(replay.Name), db)
}

// A service worker is no tab, so only the browser can tell that it blocks the upgrade.
func TestABlockedUpgradeChangesNothing(t *testing.T) {
	u, db := newUser(t), schema2()
	db.Origin = sim.Origin
	b, tab := u.browserWith(db, rig.LevelDB)
	tab.eval(`navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready)
		.then((ready) => new Promise((resolve) => { navigator.serviceWorker.onmessage = resolve; ready.active.postMessage("hold"); }))`)
	tab.close()
	u.run(5, "migrate", b.cdp(), appOrigin, "--yes").says("blocks the upgrade")
	reader := b.open(sim.Origin)
	reader.eval(`navigator.serviceWorker.ready.then((ready) => ready.active.postMessage("release"))`)
	u.sameRows(reader.rows(replay.Name), db)
}

// edit is a tab's read-modify-write of one field. It also leaves the item stuck again, as work for the next repair.
const edit = `async (session, n) => {
	await new Promise((resolve) => setTimeout(resolve, 15));
	if (n < 40) await within("comments-outbox", "readwrite", async (store) => {
		const item = await answer(store("items").get("order-0042"));
		store("items").put({ ...item, edits: (item.edits ?? 0) + 1, ...(n % 4 ? {} : { state: "stuck", stuckReason: "refused" }) });
	});
}`

func edits(t tab) string {
	value, _ := t.rows("comments-outbox").Get("items", idbdump.StringKey("order-0042"))
	return value.Fields()["edits"]
}

func TestHoldSendRepairBesideWritingTabs(t *testing.T) {
	u := newUser(t)
	b, reader := u.browserWith(sim.HoldSend(), rig.LevelDB)
	repaired := 0
	race(b, edit, 40, 10, func() {
		if r := u.try("repair", b.cdp(), simAt, "--yes", "--no-backup"); r.code == 0 && strings.Contains(r.out, "Done.") {
			repaired++
		} else if r.code != 0 && r.code != 5 {
			t.Fatal(r.err)
		}
	})
	if got := edits(reader); got != "80" || repaired < 2 {
		t.Errorf("80 updates left %s, beside %d repairs", got, repaired)
	}
}

func TestTheHoldSendRaceCatchesANonAtomicApply(t *testing.T) {
	u := newUser(t)
	b, reader := u.browserWith(sim.HoldSend(), rig.LevelDB)
	race(b, edit, 40, 10, func() {
		dump := u.dump(u.export(b.cdp()))
		u.change("repair", dump, simAt)
		replaceAll(reader, "items", readDump(dump))
	})
	if edits(reader) == "80" {
		t.Error("all updates survived, so the race proves nothing")
	}
}
