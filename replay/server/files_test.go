package server

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"recached/replay"
)

func TestTheRealServersFilesAreRead(t *testing.T) {
	dir := "../../fixtures/recorded/incidents/reloaded/server"
	files, err := ReadFiles([]string{dir}, []string{"count:1", "note:1"}, []string{"note:*"}, savedAt)
	if err != nil {
		t.Fatal(err)
	}
	mark := files.Server.Marks["094668ea-a272-46f3-91b4-f7ce11bb7e66"].WireID
	if got := describeKeys(files); got != "count:1=81 note:4=online 1: café café café " || mark != 4294967298 {
		t.Errorf("got the keys %q and the mark %d", got, mark)
	}
}

func TestTheSnapshotAndTheCommandsAfterItGiveTheKeys(t *testing.T) {
	for commands, want := range map[string]string{
		"SET q 3; SET other 1; DEL other b":                 "a=1 q=3",
		"PEXPIREAT a 2000; SET a 5 KEEPTTL":                 "a=5@2000 b=2",
		"PEXPIREAT a 500; PEXPIREAT b 500; PERSIST b":       "b=2",
		"SET a 1 PXAT 500; PEXPIREAT a 3000":                "a=1@3000 b=2",
		"SET a 1 PXAT 500; SET a 2 KEEPTTL":                 "a? b=2",
		"SET a 1 EX 5":                                      "a? b=2",
		"FLUSHDB; MSET q 1 b 7":                             "b=7 q=1",
		`JSET q $ {"n":1}; JMERGE q {"m":2}; RPUSH ql x y`:  `a=1 b=2 q={"m":2,"n":1} ql=x,y`,
		"APPEND a x; LPOP other; RPUSH a y":                 "a? b=2",
		"APPEND a x; SET a 9":                               "a=9 b=2",
		"RENAME a q":                                        "a? b=2 q?",
		"NEWCOMMAND x; SET b 3":                             "a? b=3",
		"DEDUP A 7 SET a 4 KEEPTTL; RECACHED-CHECKPOINT 99": "a=4 b=2",
	} {
		files := folder{"s.rdb": rdb("a=1", "b=2", "other=3"), "s.aof": aof(strings.Split(commands, ";")...)}.read(t)
		if got := describeKeys(files); got != want {
			t.Errorf("%s: got %q, want %q", commands, got, want)
		}
	}
}

func TestCommandsBeforeTheSnapshotsCheckpointAreNotRunAgain(t *testing.T) {
	files := folder{
		"s.rdb": "\x93\x01\x07\x91" + replay.EncodeEntry("a", replay.Value{Type: "list", Items: []string{"x"}}),
		"s.aof": aof("DEDUP A 3 RPUSH a x", "RECACHED-CHECKPOINT 7", "RPUSH a y", "RECACHED-CHECKPOINT 8"),
	}.read(t)
	if got := describeKeys(files); got != "a=x,y" || files.Server.Marks["A"].WireID != 3 {
		t.Errorf("got the keys %q and the marks %v", got, files.Server.Marks)
	}
}

func TestMarksComeFromEveryFileThatHasThem(t *testing.T) {
	files := folder{
		"s.dedup":          markOfA,
		"s.dedup-refusals": "\x91\x93\xa1A\x04\xa3ERR",
		"s.aof":            aof("DEDUP A 2 DEL a", "RECACHED-DEDUP B 9", "RECACHED-DEDUP-REFUSED C 1 WRONGTYPE"),
	}.read(t)
	const want = "map[A:{5 map[2:true] map[4:ERR]} B:{9 map[9:true] map[]} C:{-1 map[] map[1:WRONGTYPE]}]"
	if got := fmt.Sprint(files.Server.Marks); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatNoFileHoldsIsUnknownAndNotEmpty(t *testing.T) {
	if files := (folder{"s.dedup": markOfA}).read(t); files.Server.Keys != nil || len(files.KeyNotes) != 1 {
		t.Errorf("marks alone gave %+v", files)
	}
	if files := (folder{"s.rdb": rdb()}).read(t); files.Server.Marks != nil || files.Server.Keys == nil {
		t.Errorf("a snapshot alone gave %+v", files)
	}
	if got := describeKeys(folder{"s.aof": aof("SET a 1", "RPUSH q x")}.read(t)); got != "a=1 b? q?" {
		t.Errorf("an append-only file alone gave %q", got)
	}
}

func TestARecordThatIsCutShortIsLeftOut(t *testing.T) {
	last := aof("DEDUP A 9 SET b 2")
	for length := 1; length < len(last); length++ {
		files := folder{"s.rdb": rdb(), "s.aof": aof("SET a 1") + last[:length]}.read(t)
		saysSo := len(files.KeyNotes) == 1 && strings.Contains(files.KeyNotes[0], "cut short at byte 27")
		if describeKeys(files) != "a=1" || files.Server.Marks != nil || !saysSo {
			t.Fatalf("cut to %d bytes: got %+v", length, files)
		}
	}
}

func TestDamageInTheAppendOnlyFileMakesTheKeysUnknown(t *testing.T) {
	for _, damage := range []string{
		"junk", "\x00\x00\x00", ">0\r\n", ">1\r\n$1\r\nabc", ">99999999999\r\n", ">1\r\n$60000000\r\nx\r\n",
		">1\r\n$99999999999\r\n", aof("DEDUP A x DEL a"), ">" + strings.Repeat("1", 9000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		files := folder{"s.rdb": rdb("b=2"), "s.aof": aof("DEDUP A 3 SET a 1") + damage + aof("DEL a")}.read(t)
		runtime.ReadMemStats(&after)
		if describeKeys(files) != "a? b?" || files.Server.Marks["A"].WireID != 3 || len(files.Damage) != 1 {
			t.Errorf("%.30q: got %+v", damage, files)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
			t.Errorf("%.30q: allocated %d bytes", damage, allocated)
		}
	}
}

func TestAFileThatCannotBeUsedIsNamedWithTheCause(t *testing.T) {
	for _, c := range []struct{ name, content, cause string }{
		{"s.rdb", "", "it is empty"},
		{"s.rdb", "REDIS0011", "written by Redis"},
		{"s.rdb", rdb("a=1")[:8], "ends too soon"},
		{"s.rdb", "\xdd\x7f\xff\xff\xff", "ends too soon"},
		{"s.rdb", "\x93\x02\x00\x90", "the version 2"},
		{"s.dedup", markOfA + "x", "damaged"},
		{"s.dedup", "\x91\x92\xa1A\xff", "damaged"},
		{"s.aof", "hello\n", "does not start with a command"},
		{"notes.txt", "hello\n", "holds none of"},
	} {
		dir := folder{c.name: c.content}.write(t)
		_, err := ReadFiles([]string{dir}, nil, nil, savedAt)
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s with %q: got %v", c.name, c.content, err)
		}
	}
}

func TestFilesAreKnownByTheirContentAndNeverChosenByGuess(t *testing.T) {
	contents := folder{"marks": markOfA, "dump": rdb("a=1"), "log": aof("SET b 2"), "dump.snap.7.tmp": rdb("a=0")}
	if files := contents.read(t); describeKeys(files) != "a=1 b=2" || len(files.Server.Marks) != 1 {
		t.Errorf("got %+v", files)
	}
	contents["older.rdb"] = rdb("a=0")
	dir := contents.write(t)
	_, err := ReadFiles([]string{dir}, nil, nil, savedAt)
	if !errors.Is(err, ErrSeveralFiles) || !strings.Contains(err.Error(), "older.rdb") {
		t.Errorf("two snapshots gave %v", err)
	}
	files, err := ReadFiles([]string{dir + "/older.rdb", dir + "/log"}, []string{"a", "b"}, nil, savedAt)
	if err != nil || describeKeys(files) != "a=0 b=2" {
		t.Errorf("the named files gave %+v and %v", files, err)
	}
}

func FuzzServerFiles(f *testing.F) {
	f.Add(markOfA, rdb("a=1", "q=2"), aof("DEDUP A 7 SET a 4 KEEPTTL", "RENAME a q", "MSET a 1", "JSET b $ 1"))
	f.Add("\x90", "\x93\x01\x07\x90", aof("RECACHED-CHECKPOINT 7", "RECACHED-DEDUP-REFUSED C 1 ERR", "PERSIST a"))
	f.Fuzz(func(t *testing.T, marks, snapshot, log string) {
		reader := newFilesReader([]string{"a", "b"}, []string{"q*"}, savedAt)
		for kind, content := range []string{marksFile: marks, snapshotFile: snapshot, appendOnlyFile: log} {
			kindOfPacked(content)
			if content != "" && reader.read(fileKind(kind), "file", strings.NewReader(content)) != nil {
				return
			}
		}
		files := reader.result()
		for key := range files.Server.Keys {
			if files.Server.Unread[key] || !reader.keys.wants(key) {
				t.Errorf("the key %q has a value, but is unread or was not asked for", key)
			}
		}
	})
}
