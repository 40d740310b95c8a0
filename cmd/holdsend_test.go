package cmd_test

import (
	"slices"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

const (
	holdSendProfile = "../fixtures/holdsend"
	// holdSendName is what the app of sim.Outbox calls its database.
	holdSendName = "comments-outbox"
)

// itemFields returns the JSON of each field of an item in a HoldSend outbox.
func itemFields(db *idbdump.Database, key string) map[string]string {
	value, _ := db.Get("items", idbdump.StringKey(key))
	return value.Fields()
}

func TestTheHoldSendFixtureHoldsTheItemsThatWereWritten(t *testing.T) {
	u := newUser(t)
	u.sameRows(u.export(holdSendProfile), sim.HoldSend())
}

func TestHoldSendRepairInAClosedProfile(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	expected := u.dump(sim.HoldSend())
	u.change("repair", expected, simAt)

	profile := u.copyOf(holdSendProfile)
	report := u.change("repair", profile, simAt)
	u.sameRows(u.browserReads(profile, rig.SQLite, sim.Origin, holdSendName), readDump(expected))
	u.runSuggested(report.Undo)
	u.sameRows(u.export(profile), sim.HoldSend())
}

func TestHoldSendInARunningBrowser(t *testing.T) {
	u := newUser(t)
	b, page := u.browserWith(sim.HoldSend(), rig.LevelDB)
	u.run(0, "inspect", b.cdp()).says("holds the lock", "no background sync", "not persistent").omits("tab-7")

	page.eval(`localStorage.setItem("holdsend-sender.holder",
		JSON.stringify({ holder: "tab-7", until: Date.now() + 24 * 3600 * 1000 }))`)
	u.run(3, "check", b.cdp()).says("lease-ahead")
	u.run(0, "inspect", b.cdp()).says("lease", "tab-7")

	page.eval(`new Promise((granted) => navigator.locks.request("holdsend-sender", () => {
		granted();
		return new Promise(() => {}); // The lock is never released.
	}))`)
	page.eval(registerWorker + `.then((worker) => worker.sync.register("holdsend"))`)
	u.run(0, "inspect", b.cdp()).says("Web Lock is held", "background sync is registered")

	// HoldSend leaves undefined in a field, which JSON cannot hold.
	page.eval(`within("comments-outbox", "readwrite", async (store) => {
		store("items").put({ ...(await answer(store("items").get("order-0042"))), claimedAt: undefined, $extra: 1 });
	})`)
	u.change("repair", b.cdp(), simAt)
	item := itemFields(page.rows(holdSendName), "order-0042")
	if item["state"] != `"waiting"` || item["$extra"] != "1" {
		t.Errorf("the repair, while another tab held the lock, left %v", item)
	}
	if page.eval(`localStorage.length`) != "0" {
		t.Error("the repair left the lease")
	}

	// recover brings back an item that was cancelled, and not the one that was delivered.
	page.eval(`within("comments-outbox", "readwrite", (store) => { store("items").delete("comment-0010"); })`)
	recovered := readDump(u.file("recovered.json", []byte(u.run(0, "recover", b.userData).out)))
	if len(itemFields(recovered, "comment-0010")) == 0 || len(itemFields(recovered, "comment-0007")) > 0 {
		t.Errorf("recover gave %v", recovered.Rows("items"))
	}
}

// A repair removes the last proper item of each of these outboxes. Nothing then shows that they are HoldSend's.
func TestTheUndoOfAHoldSendRepairWorksOnAnEmptiedOutbox(t *testing.T) {
	t.Parallel()
	sent := sim.Item("comment-0007", 0, `"state":"sent"`)
	malformed := idbdump.Row{
		Key:   idbdump.StringKey("odd"),
		Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"key":"odd"}`},
	}
	noMeta := sim.Outbox(sent)
	noMeta.Stores = slices.DeleteFunc(noMeta.Stores, func(store idbdump.Store) bool { return store.Name == "meta" })
	noKeyPath := sim.Outbox(sent)
	noKeyPath.Store("items").Schema = idbdump.Schema{}

	for name, db := range map[string]*idbdump.Database{
		"a malformed row": sim.Outbox(sent, malformed),
		"no meta":         noMeta,
		"no key path":     noKeyPath,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			repairAndUndo := func(target ...string) {
				t.Helper()
				u.runSuggested(u.change(append([]string{"repair", simAt}, target...)...).Undo)
				u.sameRows(u.export(target...), db)
			}
			repairAndUndo(u.dump(db))
			if db == noKeyPath || testing.Short() { // Only a dump can lack the key path.
				return
			}
			b, _ := u.browserWith(db, rig.LevelDB)
			repairAndUndo(b.cdp(), "--database", db.Name)
			b.quit()
			repairAndUndo(b.userData, "--database", db.Name)
		})
	}
}
