package migrate_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// checkEverything runs the reports on a database, which must not panic or change it, and judges every kind of plan.
func checkEverything(t *testing.T, db *idbdump.Database) {
	digest := db.Digest()
	c := replay.Load(db, sim.At)
	inspect.Summarize(c)
	inspect.Redact(c, nil)
	inspect.Explain(c, c.Reconnect(c.State()), "k")
	inspect.Check(c, inspect.Options{})
	holdsend.Load(db, sim.At, holdsend.DefaultPolicy()).Check()
	checkPlans(t, db)
	if db.Digest() != digest {
		t.Fatal("a report or a plan changed the database that it was given")
	}
}

func dumpOf(t testing.TB, db *idbdump.Database) []byte {
	t.Helper()
	var dump bytes.Buffer
	if err := idbdump.Write(&dump, db); err != nil {
		t.Fatal(err)
	}
	return dump.Bytes()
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
	f.Add(dumpOf(f, sim.HoldSend()))
	f.Add(dumpOf(f, mobileFile()))
	f.Add([]byte(`{"format":"idbdump/1","version":3,"stores":{"wal":[[["s"],[[1,[0],0],[2,[0],1]],[1,2],"YWJj"]]}}`))
	f.Fuzz(func(t *testing.T, dump []byte) {
		db, err := idbdump.Read(bytes.NewReader(dump))
		if err != nil {
			return
		}
		again, err := idbdump.Read(bytes.NewReader(dumpOf(t, db)))
		if err != nil || again.Digest() != db.Digest() {
			t.Fatalf("the dump does not survive a rewrite: %v", err)
		}
		checkEverything(t, db)
	})
}

// parseIfValid returns nil for text that is not in the notation of sim.Parse, which panics on that.
func parseIfValid(rows string) *idbdump.Database {
	defer func() { _ = recover() }()
	return sim.Parse(rows)
}

// FuzzRows takes rows in the notation of sim.Parse.
func FuzzRows(f *testing.F) {
	f.Add(`wal 0,A,0 SET k 4 PXAT @60
		wal 9,A,1 INCRBY k 2
		wal 9,B,0 RPUSH l x
		wal 9,C,0 RPUSH l x
		wal 9,C,1 SET healthy 1
		out A,0 A:1 INCRBY k 2
		out B,0 A:0 SET k 4 EX 1`)
	f.Add(`wal 0 JSET k $.a[0] 1
		wal 1 SET e v EX 5
		wal 3700000,B,0 DEL k e
		out 0 - PUBLISH a b
		out 1 B:0 DEL k
		out 2 B:0 DEL k
		meta epoch 2`)
	f.Add(`wal 0,B,9 SET k new
		wal 3,A,0 SET k old
		wal 3,A,1 ZADD z 1 m
		wal 3,A,2 PEXPIREAT z @9
		out A,0 A:0 SET k old
		out B,0 B:0 SET k new`)
	f.Add("0 0 00")
	f.Fuzz(func(t *testing.T, rows string) {
		parsed := parseIfValid(rows)
		if parsed == nil {
			return
		}
		// Reading it as a dump weeds out a database that has two rows under one key.
		db, err := idbdump.Read(bytes.NewReader(dumpOf(t, parsed)))
		if err == nil {
			checkEverything(t, db)
		}
	})
}
