package cmd_test

import (
	"fmt"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

func (u *user) dumpOf(name string, version int, rest string) string {
	return u.file("dump.json", fmt.Appendf(nil, `{"format":"idbdump/1","origin":%q,"database":%q,"version":%d,%s}`, sim.Origin, name, version, rest))
}

func TestAnotherAppsDatabaseIsOnlyExportedOrRestored(t *testing.T) {
	u := newUser(t)
	const mail = `[{"key":1,"value":{"json":{"id":1,"to":"a"}}}]`
	for _, dump := range []string{
		u.dumpOf("mail", 1, `"stores":{"outbox":`+mail+`}`),
		u.dumpOf("mail", 3, `"stores":{"outbox":`+mail+`,"wal":[],"meta":[]}`),
		u.dumpOf("mail", 1, `"stores":{"outbox":[],"inbox":`+mail+`}`),
		u.dumpOf("journal", 1, `"stores":{"wal":[{"key":0,"value":{"text":"entry"}},{"key":1,"value":{"base64":"AAE="}}]}`),
		u.dumpOf("prefs", 3, `"stores":{"outbox":[],"wal":[],"meta":[{"key":"theme","value":{"text":"dark"}}]}`),
		u.dumpOf("bare", 1, `"stores":{}`),
		u.dumpOf("recached", 1, `"stores":{"notes":`+mail+`}`),
		u.dumpOf("recached", 2, `"schemas":{"outbox":{"key_path":"id"}},"stores":{"wal":[],"outbox":`+mail+`}`),
	} {
		unchanged := u.frozen(dump)
		for _, command := range []string{"clear", "migrate", "compact", "repair"} {
			u.run(4, command, dump, "--yes").says("no Recached cache", "export")
		}
		u.run(4, "inspect", dump)
		u.sameRows(u.export(dump), readDump(dump))
		u.run(0, "restore", dump, "--from", dump).says("Nothing to change")
		unchanged()
	}

	// With no rows, nothing shows whose it is.
	u.run(2, "migrate", u.dumpOf("journal", 1, `"stores":{"wal":[]}`), "--yes").says("no row shows")

	cache := u.dump(sim.Large(5, 5))
	u.run(2, "restore", cache, "--database=recached", "--from", u.dumpOf("mail", 1, `"stores":{"outbox":`+mail+`}`), "--yes", "--discard-newer").says("another app's")
}

func TestARenamedCacheIsStillACache(t *testing.T) {
	u, db := newUser(t), schema2()
	db.Name = "my-cache"
	dump := u.dump(db)
	u.change("migrate", dump)
	migrated := readDump(dump)
	undo := u.change("clear", dump, "--database=my-cache").Undo
	u.run(0, "inspect", dump).says("0 pending writes")
	u.shell(undo + " --yes")
	u.sameRows(readDump(dump), migrated)
}

// makeQueue leaves each counter above the highest key, since the last row is deleted.
const makeQueue = `(async () => {
	const opening = indexedDB.open("queue", 7);
	opening.onupgradeneeded = () => {
		opening.result.createObjectStore("outbox", { keyPath: "id", autoIncrement: true }).createIndex("byName", "n", { unique: true });
		opening.result.createObjectStore("nested", { keyPath: "at.id", autoIncrement: true });
		opening.result.createObjectStore("plain", { autoIncrement: true });
	};
	(await answer(opening)).close();
	await within("queue", "readwrite", (store, db) => {
		for (const name of db.objectStoreNames) {
			for (const n of "abcde") store(name).add({ n });
			for (const key of [1, 3, 5]) store(name).delete(key);
		}
	});
})()`

const nextKeys = `within("queue", "readwrite", (store, db) => Promise.all([...db.objectStoreNames].map((name) => answer(store(name).add({ n: "new" })))))`

func TestARestoredStoreKeepsItsCounter(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		const elsewhere = "https://other.example.test"
		b := u.startBrowser(u.TempDir(), format)
		page := b.open(sim.Origin)
		page.eval(makeQueue)
		want := page.rows("queue")
		isRestored := func(page tab) {
			u.Helper()
			u.sameRows(page.rows("queue"), want)
			if keys := page.eval(nextKeys); keys != "6,6,6" {
				u.Errorf("the next keys are %s", keys)
			}
		}
		dump := u.dump(u.export(b.cdp(), "--database=queue"))
		u.run(4, "clear", b.cdp(), "--database=queue", "--yes")

		undo := u.change("restore", b.cdp(), "--from", dump, "--origin", elsewhere).Undo
		restored := b.open(elsewhere)
		isRestored(restored)
		u.run(2, "restore", b.cdp(), "--from", dump, "--origin", elsewhere, "--yes").says("row 6 of outbox", "--discard-newer")
		u.shell(undo + " --yes --discard-newer").says("Done.")
		if rows, _ := restored.rows("queue").Size(); rows > 0 {
			u.Errorf("the undo left %d rows", rows)
		}

		// From the files into a closed profile, beside the database that the origin already has.
		u.ok(b.Quit(u.Context()))
		fromFiles := u.dump(u.export(b.userData, "--database=queue", appOrigin))
		profile := u.profileWith(format, sim.Large(5, 5))
		u.change("restore", profile, "--from", fromFiles)
		u.run(0, "restore", profile, "--from", fromFiles).says("Nothing to change")
		isRestored(u.startBrowser(profile, format).open(sim.Origin))
	})
}

// The first release exported Chromium's values without their generated keys.
func TestADumpWithoutItsGeneratedKeysRestores(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile := u.TempDir()
	undo := u.change("restore", profile, "--from", u.dumpOf("queue", 1,
		`"schemas":{"jobs":{"key_path":"at.id","auto_increment":true}},"stores":{"jobs":[{"key":2,"value":{"json":{"n":"b"}}},{"key":4,"value":{"json":{"at":{"x":1}}}}]}`)).Undo
	got := u.browserReads(profile, rig.LevelDB, sim.Origin, "queue").Rows("jobs")
	if len(got) != 2 || got[0].Value.Data != `{"n":"b","at":{"id":2}}` || got[1].Value.Data != `{"at":{"x":1,"id":4}}` {
		t.Errorf("the browser reads %v", got)
	}
	u.shell(undo + " --yes").says("Done.")
	if rows, _ := u.export(profile, "--database=queue").Size(); rows > 0 {
		t.Errorf("the undo left %d rows", rows)
	}
}

// lastItems are outboxes of which a repair leaves nothing that shows them to be HoldSend's.
func lastItems() map[string]*idbdump.Database {
	sent := sim.Item("comment-0007", 0, `"state":"sent"`)
	malformed := idbdump.Row{Key: idbdump.StringKey("odd"), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"key":"odd"}`}}
	noMeta, noSchemas := sim.Outbox(sent), sim.Outbox(sent)
	noMeta.Stores = noMeta.Stores[:1]
	noSchemas.Stores[0].Schema = idbdump.Schema{}
	return map[string]*idbdump.Database{"a malformed row": sim.Outbox(sent, malformed), "no meta": noMeta, "no schemas": noSchemas}
}

func TestTheUndoOfAHoldSendRepairWorks(t *testing.T) {
	t.Parallel()
	for name, db := range lastItems() {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			undoes := func(target ...string) {
				t.Helper()
				u.shell(u.change(append([]string{"repair", simAt}, target...)...).Undo + " --yes").says("Done.")
				u.sameRows(u.export(target...), db)
			}
			undoes(u.dump(db))
			if name == "no schemas" { // only a dump can lack them
				return
			}
			b, _ := u.browserWith(db, rig.LevelDB)
			undoes(b.cdp(), "--database", db.Name)
			u.ok(b.Quit(u.Context()))
			undoes(b.userData, "--database", db.Name)
		})
	}
}

func TestTheUndoOfARestoreIntoNothingWorks(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile := u.TempDir()
	u.shell(u.change("restore", profile, "--from", u.dump(sim.Large(5, 5))).Undo + " --yes").says("Done.")
	u.sameRows(u.browserReads(profile, rig.LevelDB, sim.Origin, replay.Name), sim.Empty())
}
