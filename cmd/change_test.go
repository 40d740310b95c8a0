package cmd_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// A target holds a database, and has a second way to read it back.
type target struct {
	args []string
	read func() *idbdump.Database
}

// changeAndUndo runs each command and its undo. What a dump becomes is what every target must become.
func (u *user) changeAndUndo(db *idbdump.Database, to target, lowersVersion bool) {
	for _, command := range []string{"compact", "repair", "clear", "migrate"} {
		expected := u.dump(db)
		u.change(command, expected, simAt)
		report := u.change(append([]string{command, simAt}, to.args...)...)
		if u.sameRows(to.read(), readDump(expected)); !report.Changed {
			u.Fatalf("%s changed nothing", command)
		}
		if again := u.change(append([]string{command, simAt}, to.args...)...); again.Changed || again.Backup != "" {
			u.Errorf("a second %s changed something", command)
		}
		if mode := must(os.Stat(report.Backup)).Mode().Perm(); mode != 0o600 {
			u.Errorf("the backup has mode %v", mode)
		}
		u.shell(report.Undo + " --yes").says("Done.")
		if command == "migrate" && !lowersVersion {
			db = db.With(replay.Meta, nil)
			db.Version = 3
		}
		u.sameRows(u.export(to.args...), db)
	}
	u.sameRows(to.read(), db)
}

func schema2() *idbdump.Database { return readDump(recorded + "profiles/sdk-schema2.dump.json") }

func TestChangesToADump(t *testing.T) {
	u := newUser(t)
	dump := u.dump(schema2())
	u.changeAndUndo(schema2(), target{[]string{dump}, func() *idbdump.Database { return readDump(dump) }}, true)
}

func TestChangesToARunningBrowser(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := schema2()
		b, tab := u.browserWith(db, format)
		tab.close()
		u.changeAndUndo(db, target{[]string{b.cdp(), "--origin", db.Origin}, func() *idbdump.Database {
			reader := b.open(db.Origin)
			defer reader.close()
			return reader.rows(replay.Name)
		}}, false)
	})
}

func TestChangesToAClosedProfile(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		db, neighbour := schema2(), seeded(2, 90)
		neighbour.Origin, neighbour.Name = db.Origin, "neighbour"
		profile := u.profileWith(format, neighbour, db)
		u.changeAndUndo(db, target{[]string{"--profile", profile}, func() *idbdump.Database { return u.browserReads(profile, format, db.Origin, replay.Name) }}, true)
		u.sameRows(u.browserReads(profile, format, db.Origin, "neighbour"), neighbour)
		u.run(0, "list", profile).says("Chromium " + string(format))
	})
}

// Most of many rows stay here, so the copy is edited and not rebuilt.
func TestASmallChangeToALargeProfile(t *testing.T) {
	t.Parallel()
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Large(10_000, 20)
		profile := u.profileWith(format, db)
		u.change("clear", "--outbox", profile)
		u.sameRows(u.browserReads(profile, format, db.Origin, replay.Name), db.With(replay.Outbox, nil))

		before := files.StampOf(filepath.Join(profile, "Default/IndexedDB")).Bytes
		u.change("compact", profile)
		if after := files.StampOf(filepath.Join(profile, "Default/IndexedDB")).Bytes; after*10 > before {
			u.Errorf("compaction took the store from %d to %d bytes", before, after)
		}
	})
}

func TestMigrateNarrowsWideRows(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile := u.copyOf(recorded + "profiles/wide-rows")
	before := files.StampOf(profile).Bytes
	u.change("migrate", profile)
	if after := files.StampOf(profile).Bytes; after*20 > before {
		t.Errorf("the store went from %d to %d bytes", before, after)
	}
	u.run(0, "export", profile).omits("views")
	u.replaysTo(recorded+"profiles/wide-rows.state.json", profile)
	for _, file := range must(filepath.Glob(profile + "/Default/IndexedDB/*/*")) {
		if strings.Contains(string(must(os.ReadFile(file))), "OUTSIDE-THE-VIEW") {
			t.Errorf("%s still holds what lay outside a view", file)
		}
	}
	defer u.frozen(profile)()
	u.run(0, "migrate", profile).says("Nothing to change")
}

func TestRestoreLoadsACustomersDump(t *testing.T) {
	t.Parallel()
	u, dump := newUser(t), recorded+"profiles/two-tabs.dump.json"
	u.needsChromium()
	profile := u.TempDir()
	u.change("restore", profile, "--from", dump, "--origin=http://localhost:5173")
	u.sameRows(u.browserReads(profile, rig.LevelDB, "http://localhost:5173", replay.Name), readDump(dump))

	b := u.startBrowser(u.TempDir(), rig.SQLite)
	u.change("restore", b.cdp(), "--from", dump)
	u.sameRows(b.open(sim.Origin).rows(replay.Name), readDump(dump))
}

func TestConsentAndBackup(t *testing.T) {
	u := newUser(t)
	dump := u.copyOf(recorded + "profiles/two-tabs.dump.json")
	unchanged, noState := u.frozen(filepath.Dir(dump)), u.frozen(u.home)
	u.run(2, "clear", dump).says("5 pending writes will never be sent", "--yes")
	u.run(0, "clear", dump, "--dry-run", "--yes").says("Dry run")
	u.run(2, "clear", dump, "--yes", "--backup", dump).says("never overwritten")
	u.run(1, "clear", dump, "--yes", "--backup", filepath.Join(u.home, "no", "such.json")).says("save the backup")
	u.run(2, "clear", dump, "--yes", "--backup", dump+".x", "-o", dump+".x").says("the same file")
	u.run(2, "repair", dump, "--yes", "--fix=nonsense").says("frame-refused")
	output := filepath.Join(u.TempDir(), "out.json")
	u.change("clear", "--wal", dump, "-o", output, "--no-backup")
	unchanged()
	noState()
	u.sameRows(readDump(output), readDump(dump).With(replay.WAL, nil))

	u.run(0, "export", dump, "-o", output).says("is kept as")
	u.sameRows(readDump(output+".~1~"), readDump(dump).With(replay.WAL, nil))
}

func TestRestoreProtectsNewerWrites(t *testing.T) {
	u, w := newUser(t), sim.NewWorld(1)
	tab := w.Load()
	tab.Write("SET", "draft", "old")
	old := u.dump(w.DB())
	tab.Write("SET", "draft", "acknowledged")
	tab.Sync(2)
	tab.Write("INCRBY", "edits", "1")
	current := u.dump(w.DB())
	for range 2 { // the second time, a snapshot holds the newer writes
		u.run(2, "restore", current, "--from", old, "--yes").says("--discard-newer", "pending write INCRBY edits 1", "SET draft acknowledged")
		u.change("compact", current)
	}
	u.change("restore", current, "--from", old, "--discard-newer")
	u.sameRows(readDump(current), readDump(old))
}

func TestPlansSayWhatToDoFirst(t *testing.T) {
	u := newUser(t)
	u.run(0, "compact", "-n", recorded+"findings/outbox-tab-order.json").says("first, while the log still shows what happened", "order across 2 tabs")
	u.run(0, "compact", "-n", recorded+"profiles/sdk-0.2.1").says("time to live of 1 key")
	u.run(3, "check", recorded+"profiles/sdk-0.2.1-after-reload").says("Search for deleted rows first")
	for _, command := range []string{"compact", "migrate", "repair", "clear"} {
		u.run(0, command, "-n", recorded+"profiles/sdk-0.2.1-after-reload").says("Search for deleted rows before")
		u.run(0, command, "-n", recorded+"profiles/sdk-0.2.1-before-reload").omits("recached recover")
	}
}

func frames(db *idbdump.Database) (all []string) {
	for _, row := range db.Rows(replay.Outbox) {
		all = append(all, row.Value.Data)
	}
	return all
}

func (u *user) recovers(want *idbdump.Database, args ...string) string {
	u.Helper()
	output := filepath.Join(u.TempDir(), "recovered.json")
	u.run(0, append([]string{"recover", "-o", output}, args...)...).says("runs twice", "outbox\t")
	if got := frames(readDump(output)); !slices.Equal(got, frames(want)) {
		u.Fatalf("recovered %d writes, want %d in the order in which they were made", len(got), len(frames(want)))
	}
	return output
}

func TestRecoverAfterAnOldReload(t *testing.T) {
	t.Parallel()
	u, want := newUser(t), readDump(recorded+"profiles/sdk-0.2.1-before-reload.dump.json")
	profile := u.copyOf(recorded + "profiles/sdk-0.2.1-after-reload")
	u.recovers(want, profile)
	u.run(2, "recover", recorded+"profiles/two-tabs.dump.json").says("only in a browser's own files")

	u.needsChromium()
	kept := u.change("compact", profile).Kept
	u.recovers(want, kept)
	newUser(t).recovers(want, profile, "--kept", kept)
	u.change("restore", profile, "--from", u.recovers(want, profile))
	if got := frames(u.browserReads(profile, rig.LevelDB, want.Origin, replay.Name)); !slices.Equal(got, frames(want)) {
		t.Errorf("the browser reads %d writes", len(got))
	}
}

func TestRecoverAfterClearPersistence(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Large(300, 40)
		b, tab := u.browserWith(db, format)
		tab.eval(`globalThis.held = answer(indexedDB.open("recached"))`) // SQLite drops its -wal file once nobody does
		tab.load(db)
		tab.eval(`within("recached", "readwrite", (store) => { store("wal").clear(); store("outbox").clear(); })`)
		u.sameRows(u.export(b.userData), sim.Empty())
		u.run(0, "diff", u.recovers(db, b.userData), u.dump(db))
	})
}

func TestDiff(t *testing.T) {
	u := newUser(t)
	a := u.dump(sim.Parse("wal 0 SET gone 1\nwal 1 SET changed 1\nwal 2 SET same 1\nout 0 A:0 SET same 1\nout 1 A:1 SET gone 1"))
	b := u.dump(sim.Parse("wal 0 SET new 1\nwal 1 SET changed 2\nwal 2 SET same 1\nout B,0 A:0 SET same 1\nout B,1 A:2 SET new 1"))
	u.run(3, "diff", a, b).says("added\tnew", "removed\tgone", "changed\tchanged\t1\t2", "1 pending write appeared and 1 went").omits("same")
	u.run(3, "diff", "--profile="+b, a).says("added\tgone")
	rekeyed := u.copyOf(a)
	u.change("migrate", rekeyed)
	u.run(0, "diff", a, rekeyed, "--json").says(`"same":true`)
}

func TestBooleanFlagsAreReadByTheirValue(t *testing.T) {
	u, db := newUser(t), sim.Large(20, 5)
	noLog, noOutbox := db.With(replay.WAL, nil), db.With(replay.Outbox, nil)
	for flags, want := range map[string]*idbdump.Database{
		"": noLog.With(replay.Outbox, nil), "--wal --outbox": noLog.With(replay.Outbox, nil),
		"--outbox=false": noLog, "--wal": noLog, "--wal=true --outbox=0": noLog,
		"--wal=false": noOutbox, "--outbox": noOutbox, "--wal=false --outbox": noOutbox,
	} {
		dump := u.dump(db)
		u.change(append([]string{"clear", dump}, strings.Fields(flags)...)...)
		u.sameRows(readDump(dump), want)
	}
	dump := u.dump(db)
	defer u.frozen(dump)()
	u.run(2, "clear", dump, "--yes", "--wal=false", "--outbox=false").says("nothing to clear")
	u.run(2, "clear", dump, "--yes=false").says("give --yes")
	u.run(2, "clear", "--nonsense", "--json=true").says(`"exit_code":2`)
	u.run(2, "clear", "--nonsense", "--json", "--json=false").omits("exit_code")
}
