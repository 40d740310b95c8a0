package cmd_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/cmd"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/inspect"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

func (u *user) find(query source.Query) *source.Cache {
	u.Helper()
	query.Name = replay.Name
	found := must(source.Find(u.Context(), query))
	u.Cleanup(found.Close)
	return must(found.One())
}

func TestRootExecutesEveryCommand(t *testing.T) {
	u := newUser(t)
	dump := u.dump(sim.Parse("wal 0,A,0 SET draft v"))
	for _, command := range cmd.Root().Commands() {
		args := map[string][]string{"diff": {dump, "-"}, "restore": {dump, "--from=-"}, "recover": {"../fixtures/lost-edit"}}[command.Name()]
		if args == nil {
			args = []string{"-"}
		}
		if command.GroupID == "change" {
			args = append(args, "--dry-run")
		}
		var out, complaints bytes.Buffer
		root := cmd.Root()
		root.SetArgs(append([]string{command.Name(), "--json"}, args...))
		root.SetIn(strings.NewReader(u.run(0, "export", dump).out))
		root.SetOut(&out)
		root.SetErr(&complaints)
		if err := root.Execute(); err != nil || !strings.HasPrefix(out.String(), "{") {
			t.Errorf("%s gave %v and printed %q", command.Name(), err, &out)
		}
	}
}

func TestStandardInputWithoutAReaderIsAnError(t *testing.T) {
	if _, err := source.Find(t.Context(), source.Query{Path: "-"}); !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("got %v", err)
	}
}

func TestRemnantsWithoutASkipAreAllRows(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"sdk-0.2.1", "two-tabs", "firefox-mixed"} {
		want := readDump(recorded + "profiles/" + name + ".dump.json")
		remnants := must(u.find(source.Query{Path: recorded + "profiles/" + name, Origin: want.Origin}).Remnants(u.Context(), nil))
		if rows, _ := want.Size(); len(remnants) < rows {
			t.Errorf("%s has %d rows, and %d remnants", name, rows, len(remnants))
		}
	}
}

func TestASnapshotOfAMobileCacheReplaysToItsKeys(t *testing.T) {
	u, at := newUser(t), time.UnixMilli(1800000000000)
	var rows []idbdump.Row
	for i, frame := range replay.Load(u.export(mobileFile), at).Snapshot() {
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: idbdump.Value{Data: frame}})
	}
	u.replaysTo(recorded+"mobile/recached.state.json", u.dump(sim.Empty().With(replay.WAL, rows)))
}

func TestReadGivesTheRowsAfterApply(t *testing.T) {
	u := newUser(t)
	for _, path := range []string{u.dump(sim.Large(20, 5)), u.copyOf(mobileFile)} {
		cache := u.find(source.Query{Path: path})
		stale := must(cache.Begin(u.Context(), source.Options{}))
		for _, keys := range []bool{false, true} {
			change := must(cache.Begin(u.Context(), source.Options{}))
			plan := must(migrate.Clear(change.Before, migrate.Options{At: sim.At}, keys, true))
			u.ok(change.Apply(u.Context(), plan.Edit))
			u.sameRows(must(cache.Read(u.Context())), plan.After)
		}
		if err := stale.Apply(u.Context(), idbdump.Diff(stale.Before, stale.Before.With(replay.Meta, nil))); !errors.Is(err, idbdump.ErrBusy) {
			t.Errorf("a change that began before the others gave %v", err)
		}
	}
}

func TestReadOutlastsAReloadAndTheTab(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 0,A,0 SET k v")
	b, tab := u.browserWith(db, rig.LevelDB)
	cache := u.find(source.Query{CDP: b.Port})
	u.sameRows(must(cache.Read(u.Context())), db)

	tab.eval(`globalThis.before = true; setTimeout(() => location.reload(), 50); 0`)
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if state, _ := tab.Eval(u.Context(), `typeof before + typeof obey`); state == "undefinedfunction" {
			break
		}
	}
	db = sim.Parse("wal 0,A,0 SET k reloaded")
	tab.load(db)
	u.sameRows(must(cache.Read(u.Context())), db)

	tab.close()
	u.sameRows(must(cache.Read(u.Context())), db)
}

func TestAScriptWithJSONAlwaysPrintsJSON(t *testing.T) {
	u := newUser(t)
	type scripted struct {
		Needed bool     `json:"needed"`
		Steps  []string `json:"steps"`
		Script string   `json:"script"`
		File   string   `json:"script_file"`
	}
	run := func(args ...string) scripted {
		return decode[scripted](u.run(0, append(args, "--script", "--json")...))
	}
	dump, file := u.dump(sim.Parse(outOfOrder)), filepath.Join(u.TempDir(), "patch.js")
	if r := run("repair", dump, "--dry-run"); !r.Needed || len(r.Steps) == 0 || r.Script != "" {
		t.Errorf("a dry run gave %+v", r)
	}
	if r := run("repair", u.dump(sim.Empty())); r.Needed || r.Script != "" {
		t.Errorf("a sound cache gave %+v", r)
	}
	if r := run("repair", dump); r.Script != u.run(0, "repair", dump, "--script").out {
		t.Errorf("the JSON holds another script: %.200s", r.Script)
	}
	for _, args := range [][]string{{"repair", dump}, {"export"}} {
		if r := run(append(args, "-o", file)...); r.File != file || r.Script != "" {
			t.Errorf("%s with -o gave %+v", args[0], r)
		}
	}
}

func TestANilFunctionAndAKeylessWriteAreTaken(t *testing.T) {
	db := sim.Parse("out A,0 - PUBLISH news hello\nout A,1 A:0 SET k v")
	c := replay.Load(db, sim.At)
	if listed := inspect.PendingWrites(c, c.Reconnect(nil), nil); len(listed) != 2 {
		t.Errorf("listed %v", listed)
	}
	if value := c.Result("k", []int{0, 1}); value == nil || value.Text != "v" {
		t.Errorf("k would be %v", value)
	}
	if plan := must(migrate.Replace(sim.Empty(), db, migrate.Options{At: sim.At}, false, nil)); plan.After.Digest() != db.Digest() {
		t.Errorf("the plan gives %v", plan.After)
	}
}
