package migrate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// everything runs all that follows reading. No plan may fail its own verification.
func everything(t *testing.T, db *idbdump.Database) {
	c, options := replay.Load(db, sim.At), migrate.Options{At: sim.At, DropUnreadable: true}
	inspect.Summarize(c)
	inspect.Redact(c, nil)
	inspect.Explain(c, c.Reconnect(c.State()), "k")
	holdsend.Load(db, sim.At, holdsend.DefaultPolicy()).Check()
	var named migrate.Choice
	for _, f := range inspect.Check(c, inspect.Options{}) {
		if f.Remedy != inspect.NoRemedy {
			named.Fix = append(named.Fix, f.ID)
		}
	}
	for _, plan := range []func() (*migrate.Plan, error){
		func() (*migrate.Plan, error) { return migrate.Compact(db, options) },
		func() (*migrate.Plan, error) { return migrate.Upgrade(db, options) },
		func() (*migrate.Plan, error) { return migrate.Repair(db, options, named) },
	} {
		if _, err := plan(); err != nil && (strings.Contains(err.Error(), "verified") || strings.Contains(err.Error(), "changed after")) {
			t.Fatal(err)
		}
	}
}

func FuzzDump(f *testing.F) {
	paths, _ := filepath.Glob("../fixtures/recorded/findings/*.json")
	for _, path := range append(paths, "../fixtures/recorded/profiles/sdk-schema2.dump.json") {
		dump, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(dump)
	}
	var outbox bytes.Buffer
	if err := idbdump.Write(&outbox, sim.HoldSend()); err != nil {
		f.Fatal(err)
	}
	f.Add(outbox.Bytes())
	f.Add([]byte(`{"format":"idbdump/1","version":3,"stores":{"wal":[[["s"],[[1,[0],0],[2,[0],1]],[1,2],"YWJj"]]}}`))
	f.Fuzz(func(t *testing.T, dump []byte) {
		db, err := idbdump.Read(bytes.NewReader(dump))
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := idbdump.Write(&written, db); err != nil {
			t.Fatal(err)
		}
		if again, err := idbdump.Read(&written); err != nil || again.Digest() != db.Digest() {
			t.Fatalf("the dump does not survive a rewrite: %v", err)
		}
		everything(t, db)
	})
}

func FuzzRows(f *testing.F) {
	f.Add("wal 0,A,0 SET k 4 PXAT @60\nwal 9,A,1 INCRBY k 2\nwal 9,B,0 RPUSH l x\nwal 9,C,0 RPUSH l x\nout A,0 A:1 INCRBY k 2\nout B,0 A:0 SET k 4 EX 1")
	f.Add("wal 0 JSET k $.a[0] 1\nwal 1 SET e v EX 5\nwal 3700000,B,0 DEL k e\nout 0 - PUBLISH a b\nout 1 B:0 DEL k\nout 2 B:0 DEL k\nmeta epoch 2")
	f.Add("wal 0,B,9 SET k new\nwal 3,A,0 SET k old\nwal 3,A,1 ZADD z 1 m\nwal 3,A,2 PEXPIREAT z @9\nout A,0 A:0 SET k old\nout B,0 B:0 SET k new")
	f.Fuzz(func(t *testing.T, rows string) {
		for line := range strings.Lines(rows) {
			if n := len(strings.Fields(line)); n == 1 || n == 2 {
				return
			}
		}
		var dump bytes.Buffer
		if err := idbdump.Write(&dump, sim.Parse(rows)); err != nil {
			t.Fatal(err)
		}
		if db, err := idbdump.Read(&dump); err == nil { // which refuses two rows under one key
			everything(t, db)
		}
	})
}
