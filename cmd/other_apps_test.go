package cmd_test

import (
	"testing"

	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// makeQueue writes another app's database, whose three object stores generate their keys.
// It deletes the last row of each, so that the next key, 6, cannot be worked out from the rows that are left.
const makeQueue = `(async () => {
	const opening = indexedDB.open("queue", 7);
	opening.onupgradeneeded = () => {
		const db = opening.result;
		const outbox = db.createObjectStore("outbox", { keyPath: "id", autoIncrement: true });
		outbox.createIndex("byName", "n", { unique: true });
		db.createObjectStore("nested", { keyPath: "at.id", autoIncrement: true });
		db.createObjectStore("plain", { autoIncrement: true });
	};
	(await answer(opening)).close();
	await within("queue", "readwrite", (store, db) => {
		for (const name of db.objectStoreNames) {
			for (const n of "abcde") store(name).add({ n });
			for (const key of [1, 3, 5]) store(name).delete(key);
		}
	});
})()`

// addToEachStore adds a row to each object store of that database, and gives the new keys.
const addToEachStore = `within("queue", "readwrite", (store, db) =>
	Promise.all([...db.objectStoreNames].map((name) => answer(store(name).add({ n: "new" })))))`

func TestARestoredObjectStoreGeneratesTheSameNextKey(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		const otherOrigin = "https://other.example.test"
		b := u.startBrowser(u.TempDir(), format)
		original := b.open(sim.Origin)
		original.eval(makeQueue)
		want := original.rows("queue")
		checkRestored := func(page tab) {
			u.Helper()
			u.sameRows(page.rows("queue"), want)
			keys := page.eval(addToEachStore)
			if keys != "6,6,6" {
				u.Errorf("the next keys are %s", keys)
			}
		}
		dump := u.dump(u.export(b.cdp(), "--database=queue"))
		u.run(4, "clear", b.cdp(), "--database=queue", "--yes")

		// From a running browser, into another origin of it.
		undo := u.change("restore", b.cdp(), "--from", dump, "--origin", otherOrigin).Undo
		restored := b.open(otherOrigin)
		checkRestored(restored)
		u.run(2, "restore", b.cdp(), "--from", dump, "--origin", otherOrigin, "--yes").
			says("row 6 of outbox", "--discard-newer")
		u.runSuggested(undo + " --discard-newer")
		rows, _ := restored.rows("queue").Size()
		if rows > 0 {
			u.Errorf("the undo left %d rows", rows)
		}

		// From the files, into a closed profile in which the origin already has another database.
		b.quit()
		fromFiles := u.dump(u.export(b.userData, "--database=queue", appOrigin))
		profile := u.profileWith(format, sim.Large(5, 5))
		u.change("restore", profile, "--from", fromFiles)
		u.changesNothing("restore", profile, "--from", fromFiles)
		checkRestored(u.startBrowser(profile, format).open(sim.Origin))
	})
}

// The first release of recached exported Chromium's values without their generated keys.
func TestRestorePutsGeneratedKeysIntoTheValuesOfAnOldDump(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	dump := u.file("dump.json", []byte(`{
		"format": "idbdump/1", "origin": "https://app.example.test", "database": "queue", "version": 1,
		"schemas": {"jobs": {"key_path": "at.id", "auto_increment": true}},
		"stores": {"jobs": [
			{"key": 2, "value": {"json": {"n":"b"}}},
			{"key": 4, "value": {"json": {"at":{"x":1}}}}]}}`))
	profile := u.TempDir()
	undo := u.change("restore", profile, "--from", dump).Undo
	got := u.browserReads(profile, rig.LevelDB, sim.Origin, "queue").Rows("jobs")
	if len(got) != 2 || got[0].Value.Data != `{"n":"b","at":{"id":2}}` || got[1].Value.Data != `{"at":{"x":1,"id":4}}` {
		t.Errorf("the browser reads %v", got)
	}
	u.runSuggested(undo)
	rows, _ := u.export(profile, "--database=queue").Size()
	if rows > 0 {
		t.Errorf("the undo left %d rows", rows)
	}
}
