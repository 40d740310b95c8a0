package cmd_test

import (
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// These tests paste a patch after the app has started again, and has given its pending writes new keys.

// A lateCase is a patch that is made from one cache and pasted into another. Each is in sim's notation, with
// semicolons between the rows.
type lateCase struct {
	name          string
	captured, now string
	command       string
	// want is the cache after the patch. If refusal is set, the patch must fail with that text instead.
	want, refusal string
}

const (
	// In capturedOutbox, A's newest write is queued first. In movedOutbox, a new tab has taken over all three.
	capturedOutbox = "out A,2 A:2 DEL b; out B,0 A:0 SET a 1; out B,1 A:1 SET a 2;"
	movedOutbox    = "out 9,0 A:2 DEL b; out 9,1 A:0 SET a 1; out 9,2 A:1 SET a 2;"
	orderedOutbox  = "out !ordered,0 A:0 SET a 1; out !ordered,1 A:1 SET a 2; out !ordered,2 A:2 DEL b;"
	newerWrite     = "out 9,3 9:3 SET a 3; wal 9,9,0 SET a 3;"
	// An old SDK numbers its rows from 0 again when it starts.
	capturedNumbers = "out 5 A:1 SET a 2; out 6 A:0 SET a 1;"
	movedNumbers    = "out 0 A:1 SET a 2; out 1 A:0 SET a 1;"
)

var lateCases = []lateCase{
	{name: "new keys", captured: capturedOutbox, now: movedOutbox, command: "repair", want: orderedOutbox},
	{
		name: "a newer write", captured: capturedOutbox, now: movedOutbox + newerWrite, command: "repair",
		want: "out 9,0 A:0 SET a 1; out 9,1 A:1 SET a 2; out 9,2 A:2 DEL b;" + newerWrite,
	},
	{
		// Under their old keys, the writes that stay would be sent after the newer one.
		name: "a dropped write", captured: capturedOutbox, now: movedOutbox + newerWrite,
		command: "repair --drop=A:4294967298", want: "out 9,0 A:0 SET a 1; out 9,1 A:1 SET a 2;" + newerWrite,
	},
	{
		name: "a cleared outbox", captured: capturedOutbox, now: movedOutbox + newerWrite, command: "clear --outbox",
		want: newerWrite,
	},
	{
		name: "an old SDK", captured: capturedNumbers, now: movedNumbers + "out 2 A:7 DEL a", command: "repair",
		want: "out 0 A:0 SET a 1; out 1 A:1 SET a 2; out 2 A:7 DEL a",
	},
	{
		name: "a migration", captured: capturedNumbers, now: movedNumbers, command: "migrate",
		want: "out !migrated,0 A:0 SET a 1; out !migrated,1 A:1 SET a 2",
	},
	{
		name: "a migration and a newer write", captured: capturedNumbers, now: movedNumbers + "out 2 A:7 DEL a",
		command: "migrate", refusal: "cannot be fitted around them",
	},
	{
		name: "a sent write", captured: capturedOutbox, now: "out 9,1 A:0 SET a 1; out 9,2 A:1 SET a 2",
		command: "repair", refusal: "1 of the 3 pending writes is no longer queued",
	},
	{
		name: "other bytes", captured: capturedOutbox, now: strings.Replace(movedOutbox, "a 2", "a 3", 1),
		command: "repair", refusal: "no longer queued",
	},
	{
		name: "a newer write in front", captured: capturedOutbox, now: "out 1,3 A:3 DEL a;" + movedOutbox,
		command: "repair", refusal: "behind newer ones",
	},
	{
		// Fitting this patch would undo the repair.
		name: "another patch", captured: capturedOutbox, now: orderedOutbox, command: "repair --drop=A:4294967296",
		refusal: "in another order",
	},
	{name: "a second time", captured: capturedOutbox, now: orderedOutbox, command: "repair", refusal: "made before"},
	{
		name: "a copy", captured: capturedOutbox, now: movedOutbox + "out Z,0 A:2 DEL b",
		command: "repair --drop=A:4294967298", refusal: "queued again",
	},
	{
		name: "no wire ids", captured: "out 5 - INCRBY n 1", now: "out 0 - INCRBY n 1", command: "clear --outbox",
		refusal: "row 0 was added",
	},
	{
		// The outbox comes first in the transaction, and must be put back when the log is refused.
		name: "a newer log row", captured: capturedOutbox + "wal 0,A,0 SET a 1", command: "clear",
		now: movedOutbox + newerWrite + "wal 0,A,0 SET a 1", refusal: "wal row",
	},
}

func cacheAt(origin, rows string) *idbdump.Database {
	db := sim.Parse(strings.ReplaceAll(rows, ";", "\n"))
	db.Origin = origin
	return db
}

// replace makes a database the page's only cache.
func (t tab) replace(db *idbdump.Database) {
	t.eval(`answer(indexedDB.deleteDatabase("recached"))`)
	t.write(db)
}

func (u *user) patchLate(page tab, origin, downloads string) {
	for _, c := range lateCases {
		u.Log(c.name)
		patch := u.script(append(strings.Fields(c.command), u.dump(cacheAt(origin, c.captured)))...)
		page.replace(cacheAt(origin, c.now))
		if c.refusal != "" {
			page.refuses(patch, c.refusal)
			continue
		}
		page.eval(patch)
		u.sameRows(page.rows(replay.Name), cacheAt(origin, c.want))
	}
	u.patchAfterAnEmptyRowWasDeleted(page, origin)
	u.patchAgainFromTheRefusal(page, origin, downloads)
	u.patchMovedWritesBesideTheApp(page, origin)
}

func (u *user) patchAfterAnEmptyRowWasDeleted(page tab, origin string) {
	db := cacheAt(origin, capturedOutbox)
	db = db.With(replay.Outbox, append(db.Rows(replay.Outbox), idbdump.Row{Key: sim.OutboxKey("C", 0)}))
	page.replace(cacheAt(origin, movedOutbox))
	page.eval(u.script("repair", u.dump(db)))
	u.sameRows(page.rows(replay.Name), cacheAt(origin, orderedOutbox))
}

// patchAgainFromTheRefusal does what a refusal advises, for a patch that would put a write back.
func (u *user) patchAgainFromTheRefusal(page tab, origin, downloads string) {
	withLostWrite := u.dump(cacheAt(origin, capturedOutbox+"out B,2 A:3 DEL c"))
	patch := u.script("restore", u.dump(cacheAt(origin, capturedOutbox)), "--from", withLostWrite)
	now := cacheAt(origin, movedOutbox+newerWrite)
	page.replace(now)
	_, refusal := page.Eval(u.Context(), patch)
	if refusal == nil || !strings.Contains(refusal.Error(), "make a new patch from it") {
		u.Fatalf("the patch gave %v", refusal)
	}
	capture := u.downloaded(downloads, refusal.Error())
	u.sameRows(readDump(capture), now)
	page.eval(u.script("repair", capture))
	want := cacheAt(origin, orderedOutbox+"out !ordered,3 9:3 SET a 3; wal 9,9,0 SET a 3")
	u.sameRows(page.rows(replay.Name), want)
}

func (u *user) patchMovedWritesBesideTheApp(page tab, origin string) {
	moved := cacheAt(origin, movedOutbox)
	page.replace(moved)
	page.eval(holdOpen)
	_, err := page.Eval(u.Context(), u.script("repair", u.dump(cacheAt(origin, capturedOutbox))))
	if err == nil || !strings.Contains(err.Error(), "has the database open") {
		u.Errorf("beside the app, the patch gave %v", err)
	}
	page.eval("held.close()")
	u.sameRows(page.rows(replay.Name), moved)
}

func TestAPatchAfterTheAppHasStartedAgainInChromium(t *testing.T) {
	u := newUser(t)
	b := u.startBrowser(u.TempDir(), rig.LevelDB)
	downloads := u.TempDir()
	u.ok(b.Download(u.Context(), downloads))
	u.patchLate(b.open(sim.Origin), sim.Origin, downloads)
}

func TestAPatchAfterTheAppHasStartedAgainInFirefox(t *testing.T) {
	u := newUser(t)
	browser := u.startFirefox()
	u.patchLate(browser.tab, browser.origin, browser.downloads)
}
