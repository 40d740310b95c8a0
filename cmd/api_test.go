package cmd_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"recached/cmd"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/inspect"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// find returns the one cache of a source, through the Go API.
func (u *user) find(query source.Query) *source.Cache {
	u.Helper()
	query.Name = replay.Name
	found := must(source.Find(u.Context(), query))
	u.Cleanup(found.Close)
	return must(found.One())
}

func TestRootRunsEveryCommandWithTheStreamsItIsGiven(t *testing.T) {
	text := dumpText(sim.Parse("wal 0,A,0 SET draft v"))
	dump := newUser(t).file("dump.json", text)
	for _, command := range cmd.Root().Commands() {
		if !command.Runnable() {
			continue
		}
		args := []string{command.Name(), "--json"}
		switch command.Name() {
		case "diff":
			args = append(args, dump, "-")
		case "get":
			args = append(args, "draft", "-")
		case "watch":
			args = append(args, dump, "--for=1ms")
		case "report":
			args = append(args, "-", "--output="+filepath.Join(t.TempDir(), "page.html"))
		case "backups":
			t.Setenv("XDG_STATE_HOME", t.TempDir())
		case "write":
			args = append(args, "-", "--", "SET", "draft", "w")
		case "restore":
			args = append(args, dump, "--from=-")
		case "send":
			args = append(args, "-", "--server=ws://"+closedPort())
		case "recover":
			args = append(args, "../fixtures/lost-edit")
		default:
			args = append(args, "-")
		}
		if command.Flag("backup") != nil || command.Name() == "send" {
			args = slices.Insert(args, 1, "--dry-run")
		}
		var stdout, stderr bytes.Buffer
		root := cmd.Root()
		root.SetArgs(args)
		root.SetIn(bytes.NewReader(text))
		root.SetOut(&stdout)
		root.SetErr(&stderr)
		err := root.Execute()
		first, _ := jsontext.NewDecoder(strings.NewReader(stdout.String())).ReadValue() // watch prints several
		if err != nil || first.Kind() != '{' {
			t.Errorf("%s gave %v and printed %q", command.Name(), err, &stdout)
		}
	}
}

func TestStandardInputWithoutAReaderIsAnError(t *testing.T) {
	_, err := source.Find(t.Context(), source.Query{Path: "-"})
	if !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("got %v", err)
	}
}

func TestRemnantsWithANilSkipIncludeEveryCurrentRow(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"sdk-0.2.1", "two-tabs", "firefox-mixed"} {
		profile := recorded + "profiles/" + name
		want := readDump(profile + ".dump.json")
		found := must(u.find(source.Query{Path: profile, Origin: want.Origin}).Remnants(u.Context(), nil))
		for _, store := range want.Stores {
			for _, row := range store.Rows {
				isThisRow := func(old idbdump.Remnant) bool {
					return old.Store == store.Name && old.Key == row.Key && old.Value.Equal(row.Value)
				}
				if !slices.ContainsFunc(found, isThisRow) {
					t.Errorf("%s: the row %s of %s is missing", name, row.Key, store.Name)
				}
			}
		}
	}
}

func TestASnapshotOfAMobileCacheReplaysToItsKeys(t *testing.T) {
	u := newUser(t)
	var rows []idbdump.Row
	for i, command := range replay.Load(u.export(mobileFile), recordedTime).Snapshot() {
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: idbdump.Value{Data: command}})
	}
	u.replaysTo(recorded+"mobile/recached.state.json", u.dump(sim.Empty().With(replay.WAL, rows)))
}

func TestReadGivesTheNewRowsAfterApply(t *testing.T) {
	u := newUser(t)
	for _, path := range []string{u.dump(sim.Large(20, 5)), u.copyOf(mobileFile)} {
		cache := u.find(source.Query{Path: path})
		outdated := must(cache.Begin(u.Context(), source.Options{}))
		for _, clearsKeys := range []bool{false, true} {
			change := must(cache.Begin(u.Context(), source.Options{}))
			plan := must(migrate.Clear(change.Before, migrate.Options{At: sim.At}, clearsKeys, true))
			u.ok(change.Apply(u.Context(), plan.Edit))
			u.sameRows(must(cache.Read(u.Context())), plan.After)
		}
		err := outdated.Apply(u.Context(), idbdump.Diff(outdated.Before, outdated.Before.With(replay.Meta, nil)))
		if !errors.Is(err, idbdump.ErrBusy) {
			t.Errorf("a change that began before the others gave %v", err)
		}
	}
}

func TestReadStillWorksAfterTheTabReloadsOrCloses(t *testing.T) {
	u := newUser(t)
	db := sim.Parse("wal 0,A,0 SET k v")
	b, page := u.browserWith(db, rig.LevelDB)
	cache := u.find(source.Query{CDP: b.Port})
	u.sameRows(must(cache.Read(u.Context())), db)

	page.eval(`globalThis.isOldPage = true; setTimeout(() => location.reload(), 50); 0`)
	u.waitUntil("the page has reloaded", func() bool {
		reloaded, _ := page.Eval(u.Context(), `!globalThis.isOldPage && typeof loadPayload === "function"`)
		return reloaded == "true"
	})
	db = sim.Parse("wal 0,A,0 SET k reloaded")
	page.write(db)
	u.sameRows(must(cache.Read(u.Context())), db)

	page.close()
	u.sameRows(must(cache.Read(u.Context())), db)
}

func TestTheAPIAcceptsNilFunctionsAndAWriteWithoutAKey(t *testing.T) {
	db := sim.Parse("out A,0 - PUBLISH news hello\nout A,1 A:0 SET k v")
	cache := replay.Load(db, sim.At)
	listed := inspect.PendingWrites(cache, cache.Reconnect(nil), nil)
	if len(listed) != 2 {
		t.Errorf("the pending writes are %v", listed)
	}
	value := cache.Result("k", []int{0, 1})
	if value == nil || value.Text != "v" {
		t.Errorf("k would be %v", value)
	}
	plan := must(migrate.Replace(sim.Empty(), db, migrate.Options{At: sim.At}, false, nil))
	newUser(t).sameRows(plan.After, db)
}
