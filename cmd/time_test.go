package cmd_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"recached/internal/testtools/sim"
	"recached/replay"
)

func TestATimeFarAheadDeletesNoLiveMobileRow(t *testing.T) {
	u := newUser(t)
	rowExpiringIn := func(key string, left time.Duration) string {
		value := replay.Value{Type: "string", Text: "v", Deadline: uint64(time.Now().Add(left).UnixMilli())}
		return fmt.Sprintf("('%s', x'%x')", key, replay.EncodeEntry(key, value))
	}
	path := u.copyOf(mobileFile)
	statements := fmt.Sprintf("DELETE FROM kv; INSERT INTO kv (key, entry) VALUES ('broken', x'93a1'), %s, %s",
		rowExpiringIn("live", time.Hour), rowExpiringIn("expired", -time.Hour))
	u.ok(openAndRun(path, statements).Close())

	u.run(0, "repair", path, "--fix=mobile-row-unusable", "--at=+36500d", "--yes").says("1 row", "only at the time")
	db := u.export(path)
	liveKeys := replay.Load(db, time.Now()).State().Keys()
	if len(db.Rows(replay.KV)) != 1 || !slices.Equal(liveKeys, []string{"live"}) {
		t.Errorf("the file holds %v", db.Rows(replay.KV))
	}
}

func TestAChangeKeepsALiveKeyWhateverTimeIsChecked(t *testing.T) {
	for name, test := range map[string]struct {
		rows string
		args []string
	}{
		"the key expires in 2191, before the time being checked": {
			rows: "wal 0,A,0 SET k v PXAT 7000000000000",
			args: []string{"compact", "--at=7100000000000"},
		},
		// A relative expiry starts again at every reload. Counted from the time being checked, it would be in the past.
		"a snapshot of a relative expiry": {
			rows: "wal 0 SET k old\nwal 1 SET k v EX 60\nwal 2 SET other 1\nwal 3 DEL other",
			args: []string{"compact", simAt},
		},
		"a repair of a relative expiry": {
			rows: "wal 0 SET k v EX 60",
			args: []string{"repair", "--fix=relative-ttl", simAt},
		},
		"a counter expired and started again, both after the time being checked": {
			rows: "wal 0,A,0 SET k 40 PXAT @7000000\nwal 8000000,A,1 INCRBY k 2\nwal 1,A,2 DEL other",
			args: []string{"compact", simAt},
		},
		"a row that is refused at the time being checked creates the key today": {
			rows: "wal 0,A,0 SET k text PXAT @7000000\nwal 8000000,A,1 INCRBY k 2",
			args: []string{"repair", "--fix=wal-row-unusable", simAt},
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			db := sim.Parse(test.rows)
			dump := u.dump(db)
			u.run(0, append(test.args, dump, "--yes")...)
			before := replay.Load(db, time.Now()).Lookup("k")
			after := replay.Load(readDump(dump), time.Now()).Lookup("k")
			if before == nil || !before.Same(after) {
				t.Errorf("k was %v, and is %v", before, after)
			}
			u.changesNothing(append(test.args, dump)...)
		})
	}
}
