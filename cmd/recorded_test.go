package cmd_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/files"
	"recached/replay"
)

// replaysTo compares the JSON itself, so that the test does not rest on the product's reading of it.
func (u *user) replaysTo(stateFile string, source ...string) {
	u.Helper()
	type replayed struct {
		State jsontext.Value `json:"state"`
	}
	var want replayed
	u.ok(json.Unmarshal(must(os.ReadFile(stateFile)), &want))
	got := decode[replayed](u.run(0, append([]string{"replay", "--json", recordedAt}, source...)...).says(`"complete":true`))
	if u.ok(got.State.Canonicalize()); want.State.Canonicalize() != nil || !bytes.Equal(got.State, want.State) {
		u.Errorf("%v replays to %.500s, want %.500s", source, got.State, want.State)
	}
}

func TestRecordedProfiles(t *testing.T) {
	dumps := must(filepath.Glob(recorded + "profiles/*.dump.json"))
	if len(dumps) != 14 {
		t.Fatalf("found %d recorded profiles, want 14", len(dumps))
	}
	for _, dump := range dumps {
		profile := strings.TrimSuffix(dump, ".dump.json")
		t.Run(filepath.Base(profile), func(t *testing.T) {
			u, want := newUser(t), readDump(dump)
			defer u.frozen(profile)()
			origin := "--origin=" + want.Origin
			u.sameRows(u.export("--profile", profile, origin), want)
			u.replaysTo(profile+".state.json", "--profile="+profile, origin)
			u.replaysTo(profile+".state.json", dump)
			for _, command := range [][]string{{"list"}, {"inspect", "--wal", "--sessions"}, {"explain"}, {"recover"}, {"diff", dump}} {
				u.run(0, append(command, profile, origin, recordedAt)...).omits("OUTSIDE-THE-VIEW")
			}
		})
	}
}

func TestRecordedFindings(t *testing.T) {
	u, dumps := newUser(t), must(filepath.Glob(recorded+"findings/*.json"))
	if len(dumps) != 10 {
		t.Fatalf("found %d recorded findings, want 10", len(dumps))
	}
	for _, original := range dumps {
		id, dump := strings.TrimSuffix(filepath.Base(original), ".json"), u.copyOf(original)
		if found := u.findings(dump); !slices.Equal(found, []string{id}) {
			t.Errorf("%s has the findings %v", id, found)
		}
		fix := decode[struct {
			Findings []struct {
				Fix string `json:"fix"`
			} `json:"findings"`
		}](u.run(3, "check", "--json", dump)).Findings[0].Fix
		u.shell(fix + " --yes").says("Done.")
		u.run(0, "check", dump)
		unchanged := u.frozen(dump)
		u.shell(fix + " --yes").says("Nothing to change.")
		unchanged()
	}
}

func TestInspectJSON(t *testing.T) {
	u := newUser(t)
	u.run(0, "inspect", "--json", recordedAt, recorded+"profiles/two-tabs").says(`"version":3`, `"wal_rows":22`, `"complete":true`,
		`"key":["3f9c2a71-5d0e-4b8a-9c47-e1a20b6d8f35",4],"client":"3f9c2a71-5d0e-4b8a-9c47-e1a20b6d8f35","wire_id":"4294967300","command":["DEL","todo:1"]`,
		`["SET","avatar",{"base64":"iVBORw0KGgoA/w=="}]`)
	u.run(0, "inspect", "--json", recorded+"profiles/sdk-schema2").says(`"client":null,"wire_id":null`)
	u.run(0, "inspect", recordedAt, recorded+"profiles/two-tabs", "--key", "st*:?dits").says("stats:edits\t1").omits("draft")
	u.run(0, "inspect", recordedAt, recorded+"profiles/two-tabs", "--wal", "--key", "rank").says("ZADD", "PEXPIREAT").omits("draft")
	u.run(0, "replay", recordedAt, recorded+"profiles/two-tabs", "--key", "todo:*").says("2 keys", "歯医者").omits("draft")
}

func TestExplainNamesTheSkippedWrites(t *testing.T) {
	u := newUser(t)
	dump := u.copyOf(recorded + "profiles/two-tabs.dump.json")
	u.run(0, "explain", dump, recordedAt).says("2 are skipped as +DUP", "SET draft Dear team, the launch moves to Monday\tskipped", "INCRBY stats:edits 1\tskipped", "room for 9,995")
	u.run(0, "explain", dump, recordedAt, "--key=otp").says("it expired at 2027-01-15T07:05:09Z")
	u.run(0, "explain", dump, recordedAt, "--key=todo:1").says("deleted by the DEL in tab 3f9c2a71 at 2027-01-15T07:03:10Z", "applied, pending")
	u.run(0, "explain", dump, recordedAt, "--key=never").says("no log row names it")
	u.change("repair", dump, recordedAt)
	u.run(0, "explain", dump, recordedAt, "--outbox-cap=5").says("5 run.", "room for 0").omits("skipped as")
}

// The recorded profiles show what a real reload did, so they judge the forecast.
func TestExplainForetellsAnOldReload(t *testing.T) {
	u, before := newUser(t), recorded+"profiles/sdk-0.2.1-before-reload"
	if r := u.run(0, "explain", before); !strings.HasPrefix(r.out, "A reload would delete 505 of 1,010 pending writes") {
		t.Errorf("the danger does not come first: %.300s", r.out)
	}
	u.run(0, "explain", before, "--sdk=0.5").omits("A reload would delete")
	db, survivors := readDump(before+".dump.json"), map[string]bool{}
	for _, row := range readDump(recorded + "profiles/sdk-0.2.1-after-reload.dump.json").Rows(replay.Outbox) {
		survivors[row.Value.Data] = true
	}
	dropped := decode[struct {
		StartUp replay.StartUp `json:"startup"`
	}](u.run(0, "explain", before, "--json")).StartUp.Dropped
	for _, row := range db.Rows(replay.Outbox) {
		if slices.Contains(dropped, row.Key) == survivors[row.Value.Data] {
			t.Fatalf("row %s: the forecast and the real reload disagree", row.Key)
		}
	}
}

func TestEveryPathToAStore(t *testing.T) {
	u, want := newUser(t), readDump(recorded+"profiles/leveldb-mixed.dump.json")
	root := filepath.Join(u.TempDir(), "My App ünï", "Partitions", "a", "b")
	u.ok(files.Copy(recorded+"profiles/leveldb-mixed/Default", filepath.Join(root, "Profile 1")))
	link := filepath.Join(u.TempDir(), "link")
	u.ok(os.Symlink(root, link))
	u.ok(os.Symlink(root, filepath.Join(root, "loop")))
	u.ok(filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		u.Cleanup(func() { u.ok(os.Chmod(path, 0o700)) })
		return os.Chmod(path, map[bool]fs.FileMode{true: 0o500, false: 0o400}[entry.IsDir() || entry.Type() == fs.ModeSymlink])
	}))
	store := filepath.Join(root, "Profile 1", "IndexedDB", "https_app.example.test_0.indexeddb")
	for _, path := range []string{filepath.Join(root, "../../.."), root, link, filepath.Dir(store), store + ".leveldb/", store + ".blob"} {
		u.sameRows(u.export(path, "--origin", "HTTPS://App.Example.test:443/todos"), want)
	}
}

func TestInstalledBrowsersAreSearched(t *testing.T) {
	u := newUser(t)
	u.run(4, "inspect").says("installed browsers", "--profile")
	u.ok(files.Copy(recorded+"profiles/two-tabs", filepath.Join(u.home, ".var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser")))
	u.run(0, "inspect", "--profile", recordedAt).says("5 pending writes")
	u.run(2, "clear", "--yes").says("name the cache")
	u.ok(files.Copy(recorded+"profiles/sdk-0.2.1", filepath.Join(u.home, "snap/chromium/common/chromium")))
	u.ok(files.Copy(recorded+"profiles/firefox-mixed", filepath.Join(u.home, ".mozilla/firefox/x.default")))
	u.run(0, "list").says("Brave Browser (Flatpak)", "Chromium (Snap)", "Firefox\t", "http://localhost:5173\trecached", "\t14\n")
	u.run(2, "inspect").says("there are 4 caches", "--origin", "http://localhost:45173")
}

func TestOtherDatabasesExport(t *testing.T) {
	u := newUser(t)
	for _, profile := range []string{"leveldb-mixed", "sqlite-mixed", "sqlite-migrated"} {
		if db := u.export(recorded+"profiles/"+profile, "--database=keyval-store"); db.Name != "keyval-store" || len(db.Stores) == 0 || len(db.Problems()) > 0 {
			t.Errorf("%s: got %+v", profile, db)
		}
	}
}

func TestPlaywrightState(t *testing.T) {
	u, state := newUser(t), recorded+"playwright-storage-state.json"
	u.run(2, "inspect", state).says("there are 2 caches")
	for _, name := range []string{"two-tabs", "sdk-0.2.1"} {
		want := readDump(recorded + "profiles/" + name + ".dump.json")
		u.sameRows(u.export(state, "--origin", want.Origin), want)
		u.replaysTo(recorded+"profiles/"+name+".state.json", state, "--origin", want.Origin)
	}
	u.run(2, "repair", state, "--origin=app.example.test", "--yes").says("--script")
	u.run(4, "inspect", u.file("state.json", []byte(`{"cookies":[],"origins":[]}`))).says("indexedDB: true")
}

func (u *user) zipOf(dir string, rename func(string) string, extra ...*zip.FileHeader) string {
	var archive bytes.Buffer
	out := zip.NewWriter(&archive)
	u.ok(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			must(must(out.Create(rename(name))).Write(must(os.ReadFile(filepath.Join(dir, name)))))
			must(must(out.Create("__MACOSX/" + name)).Write([]byte("clutter")))
		}
		return err
	}))
	for _, header := range extra {
		must(out.CreateRaw(header))
	}
	u.ok(out.Close())
	return u.file("profile.zip", archive.Bytes())
}

func TestZips(t *testing.T) {
	u, profile := newUser(t), recorded+"profiles/leveldb-mixed"
	want, same := readDump(profile+".dump.json"), func(name string) string { return name }
	for _, rename := range []func(string) string{same, func(name string) string { return strings.ReplaceAll("User Data/"+name, "/", `\`) }} {
		archive := u.zipOf(profile, rename)
		u.sameRows(u.export(archive, "--origin", want.Origin), want)
		u.replaysTo(profile+".state.json", archive, "--origin", want.Origin)
		u.run(2, "compact", archive, "--origin", want.Origin, "--yes").says("a zip is never changed")
	}
	flat := u.zipOf(recorded+"profiles/sdk-0.2.1/Default/IndexedDB", filepath.Base)
	u.sameRows(u.export(flat), readDump(recorded+"profiles/sdk-0.2.1.dump.json"))

	// An entry that escaped would land in the temporary folder, which every run checks.
	u.run(0, "list", u.zipOf(profile, same, &zip.FileHeader{Name: "../escaped"}, &zip.FileHeader{Name: `a\..\..\escaped`})).says("points outside the zip")
	u.run(1, "list", u.zipOf(profile, same, &zip.FileHeader{Name: "huge", UncompressedSize64: 5 << 30})).says("limit of 4 GiB")
}
