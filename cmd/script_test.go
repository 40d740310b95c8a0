package cmd_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

const awkward = "\"'`${alert(1)}\\</script>\u2028\u2029😀"

// scrambled is a queue that needs repair, with text that would break out of a careless script.
func scrambled(origin string) *idbdump.Database {
	db := sim.Empty().With(replay.Outbox, []idbdump.Row{
		{Key: sim.OutboxKey(awkward, 0), Value: idbdump.Value{Kind: idbdump.Text, Data: sim.Envelope("A", 1, "SET", awkward, "second").Data}},
		{Key: sim.OutboxKey(awkward, 1), Value: sim.Envelope("A", 0, "SET", awkward, "first\xff")},
	})
	db.Origin = origin
	return db
}

// downloaded waits for the file that a script's outcome names.
func (u *user) downloaded(dir, outcome string) string {
	u.Helper()
	name := outcome[strings.Index(outcome, "recached-") : strings.Index(outcome, ".json")+len(".json")]
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); strings.HasSuffix(string(text), "\"}\n") {
			return filepath.Join(dir, name)
		}
	}
	u.Fatalf("%s was not downloaded", name)
	return ""
}

func (u *user) captureAndPatch(t tab, origin, downloads string) {
	db := scrambled(origin)
	t.load(db)
	dump := u.downloaded(downloads, t.eval(u.run(0, "export", "--script").out))
	u.sameRows(readDump(dump), db)

	unchanged := u.frozen(dump)
	patch := u.run(0, "repair", dump, "--script").omits("</script", "\u2028").out
	unchanged()
	u.sameRows(readDump(u.downloaded(downloads, t.eval(patch))), db)
	mended := u.copyOf(dump)
	u.change("repair", mended)
	u.sameRows(t.rows(replay.Name), readDump(mended))

	refuses := func(script, why string) {
		u.Helper()
		if _, err := t.Eval(u.Context(), script); err == nil || !strings.Contains(err.Error(), why) {
			u.Errorf("the patch gave %v, want a refusal because %q", err, why)
		}
		u.sameRows(t.rows(replay.Name), readDump(mended))
	}
	refuses(patch, "changed after it was read")
	refuses(u.run(0, "clear", u.dump(scrambled("https://other.test")), "--script").out, "this patch is for https://other.test")

	t.eval(u.run(0, "restore", mended, "--from", dump, "--script").out)
	u.sameRows(t.rows(replay.Name), db)
	t.eval(u.run(0, "clear", dump, "--script").out)
	u.sameRows(t.rows(replay.Name), sim.Empty())

	t.eval(`answer(indexedDB.deleteDatabase("recached"))`)
	old := schema2()
	old.Origin = origin
	t.load(old)
	for _, command := range []string{"compact", "migrate"} {
		t.eval(u.run(0, command, u.dump(t.rows(replay.Name)), "--script", simAt).out)
		u.run(0, "diff", u.dump(old), u.dump(t.rows(replay.Name)), simAt)
	}
	if version := t.rows(replay.Name).Version; version != 3 {
		u.Errorf("the migration left version %d", version)
	}
}

func TestScriptsInChromium(t *testing.T) {
	u := newUser(t)
	b, downloads := u.startBrowser(u.TempDir(), rig.LevelDB), u.TempDir()
	u.ok(b.Download(u.Context(), downloads))
	page := b.open(sim.Origin)
	b.site.Requests()
	u.captureAndPatch(page, sim.Origin, downloads)
	for _, request := range b.site.Requests() {
		if strings.Contains(request, "example.test") && request != "app.example.test/payload" {
			t.Errorf("a script asked for %s", request)
		}
	}
}

func (u *user) startFirefox() (_ tab, origin, profile, downloads string) {
	u.Helper()
	profile, downloads = u.TempDir(), u.TempDir()
	page, origin, err := rig.StartFirefox(u.site(), profile, downloads)
	u.installed(err)
	u.Cleanup(tab{page, u}.close)
	return tab{page, u}, origin, profile, downloads
}

func TestScriptsInFirefox(t *testing.T) {
	u := newUser(t)
	page, origin, _, downloads := u.startFirefox()
	u.captureAndPatch(page, origin, downloads)
}

func TestTheExportScriptOnlyReads(t *testing.T) {
	newUser(t).run(0, "export", "--script").says("readonly").omits("readwrite", ".put(", ".add(", ".delete", "fetch", "XMLHttpRequest", "sendBeacon", "WebSocket")
}

func TestFirefoxsOwnRowsComeBack(t *testing.T) {
	u := newUser(t)
	page, origin, profile, _ := u.startFirefox()
	page.load(seeded(3, 400))
	page.eval(deleteSome)
	page.eval(oddRows)
	u.sameRows(u.export(profile, "--origin", origin), page.rows(replay.Name))
	u.run(0, "export", profile, "--database=odd").says(oddDump...)
	if external := must(filepath.Glob(profile + "/storage/default/*/idb/*.files/[0-9]*")); len(external) == 0 {
		t.Error("no value was large enough for a file of its own")
	}
	u.run(2, "clear", profile, "--yes").says("--script")
}

// Firefox keeps deleted rows only on the pages that it freed whole.
func TestRecoverFromFirefox(t *testing.T) {
	u, db := newUser(t), sim.Large(3000, 2000)
	page, _, profile, _ := u.startFirefox()
	page.load(db)
	page.eval(`within("recached", "readwrite", (store) => { store("outbox").clear(); })`)
	got := frames(readDump(u.file("recovered.json", []byte(u.run(0, "recover", profile).out))))
	if want := slices.DeleteFunc(frames(db), func(frame string) bool { return !slices.Contains(got, frame) }); len(got) == 0 || len(got) != len(want) {
		t.Errorf("recovered %d frames, of which %d were written", len(got), len(want))
	}
}
