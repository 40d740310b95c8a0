package cmd_test

import (
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

func fieldsOf(db *idbdump.Database, key string) map[string]string {
	value, _ := db.Get("items", idbdump.StringKey(key))
	return value.Fields()
}

func TestHoldSendIsReadByItsShape(t *testing.T) {
	u, profile := newUser(t), "../fixtures/holdsend"
	u.sameRows(u.export(profile), sim.HoldSend())
	u.run(0, "list", profile).says("comments-outbox")
	u.run(0, "inspect", profile, simAt).says("order-0042\torder\t\t2025-03-14T09:00:00Z\t5\tstuck\tattempts_exhausted", "fell back to memory")
	u.run(0, "explain", profile, simAt, "--max-attempts=9", "--key=comment-0010").says("attempt 1 of 9").omits("order-0042")
	if found := u.findings(profile, simAt); !slices.Equal(found, []string{"item-stuck", "item-key-conflict", "item-needs-confirmation"}) {
		t.Errorf("found %v", found)
	}
	for _, command := range []string{"replay", "compact", "migrate", "clear"} {
		u.run(2, command, profile).says("does not apply to a HoldSend outbox")
	}
	redacted := u.run(0, "export", profile, "--redact", simAt).omits("noon", "order", "comment", "example", "draftOf", "503", "warning")
	u.run(3, "check", u.file("redacted.json", []byte(redacted.out)), simAt).says("item-stuck", "item-key-conflict")

	lookalike := sim.Outbox(idbdump.Row{Key: idbdump.StringKey("a"), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"key":"a","price":1}`}})
	u.run(4, "inspect", u.dump(lookalike))
}

func TestHoldSendRepairs(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.HoldSend())
	report := u.change("repair", dump, simAt)
	retried := fieldsOf(readDump(dump), "order-0042")
	if retried["state"] != `"waiting"` || retried["attempts"] != "0" || retried["touched"] != "true" || retried["draftOf"] != "7" || retried["stuckReason"]+retried["lastError"] != "" {
		t.Errorf("the retried item is %v", retried)
	}
	u.run(3, "diff", report.Backup, dump).says("removed\tcomment-0007", "changed\torder-0042")
	u.change("repair", dump, simAt, "--fix=item-key-conflict,item-needs-confirmation")
	u.run(0, "check", dump, simAt)
	u.run(0, "inspect", dump, simAt).says("4 items wait").omits("comment-0008")
	u.run(2, "restore", dump, "--from", report.Backup, "--yes").says("--discard-newer")
	u.run(0, "repair", dump, simAt, "--drop=order-0042", "--yes").says("The server may already have")

	claimed := u.dump(sim.Outbox(sim.Item("claimed-01", 0, `"state":"sending","claimedAt":1741946390000`)))
	u.run(5, "repair", claimed, simAt, "--drop=claimed-01", "--yes").says("a tab has claimed")
}

func TestHoldSendInAClosedProfile(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile, expected := u.copyOf("../fixtures/holdsend"), u.dump(sim.HoldSend())
	u.change("repair", expected, simAt)
	report := u.change("repair", profile, simAt)
	u.sameRows(u.browserReads(profile, rig.SQLite, sim.Origin, "comments-outbox"), readDump(expected))
	u.shell(report.Undo + " --yes")
	u.sameRows(u.export(profile), sim.HoldSend())
}

func TestHoldSendInARunningBrowser(t *testing.T) {
	u := newUser(t)
	b, tab := u.browserWith(sim.HoldSend(), rig.LevelDB)
	u.run(0, "inspect", b.cdp()).says("nobody holds the lock", "no background sync", "not persistent")
	tab.eval(`localStorage.setItem("holdsend-sender.holder", JSON.stringify({ holder: "tab-7", until: Date.now() + 864e5 }))`)
	u.run(3, "check", b.cdp()).says("lease-ahead")
	u.run(0, "inspect", b.cdp()).says("lease is held by tab-7")
	tab.eval(`new Promise((resolve) => navigator.locks.request("holdsend-sender", () => (resolve(), new Promise(() => {}))))`)
	tab.eval(`navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready).then((ready) => ready.sync.register("holdsend"))`)
	u.run(0, "inspect", b.cdp()).says("Web Lock is held", "a background sync is registered")

	// The library leaves undefined in a field, which JSON cannot hold.
	tab.eval(`within("comments-outbox", "readwrite", async (store) => {
		store("items").put({ ...(await answer(store("items").get("order-0042"))), claimedAt: undefined, $extra: 1 });
	})`)
	u.change("repair", b.cdp(), simAt)
	if item := fieldsOf(tab.rows("comments-outbox"), "order-0042"); item["state"] != `"waiting"` || item["$extra"] != "1" || tab.eval(`localStorage.length`) != "0" {
		t.Errorf("the repair, under another tab's lock, left %v", item)
	}

	tab.eval(`within("comments-outbox", "readwrite", (store) => { store("items").delete("comment-0010"); })`)
	if r := u.run(0, "recover", b.userData); !strings.Contains(r.out, "comment-0010") || strings.Contains(r.out, "comment-0007") {
		t.Errorf("recover must bring back what was cancelled, and not what was delivered: %s", r.out)
	}
}
