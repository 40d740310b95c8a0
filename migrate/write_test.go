package migrate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

// commandsIn splits commands that have semicolons between them.
func commandsIn(text string) (commands [][]string) {
	for command := range strings.SplitSeq(text, ";") {
		commands = append(commands, strings.Fields(command))
	}
	return commands
}

// oldCache returns a cache of a schema version whose rows are text, as up to SDK 0.2.1.
func oldCache(version uint64, rows string) *idbdump.Database {
	db := sim.Parse(rows)
	db.Version = version
	db.Stores = db.Stores[3-version:] // meta came last and the log first, which is the order of their names
	for _, store := range db.Stores {
		for i := range store.Rows {
			store.Rows[i].Value.Kind = idbdump.Text
		}
	}
	return db
}

// addedRows describes the rows that a plan puts into an object store, with the new client id as NEW.
func addedRows(plan *migrate.Plan, store string) string {
	result := replay.Load(plan.After, sim.At)
	var rows []string
	for _, row := range plan.After.Rows(store)[len(plan.Before.Rows(store)):] {
		text := row.Key.String() + " " + strings.Join(replay.Decode(row.Value), " ")
		if row.Value.Kind == idbdump.Text {
			text += " (text)"
		}
		rows = append(rows, text)
	}
	text := strings.Join(rows, "; ")
	newIDs := []string{result.Log[len(result.Log)-1].Session}
	if len(result.Pending) > 0 {
		newIDs = append(newIDs, result.Pending[len(result.Pending)-1].Client)
	}
	for _, id := range newIDs {
		if len(id) == len("3f9c2a71-0000-4000-8000-000000000000") {
			text = strings.ReplaceAll(text, id, "NEW")
		}
	}
	return text
}

func TestAWriteIsStoredAsTheCachesSDKStoresIt(t *testing.T) {
	// The time being checked is 1741946400000.
	for name, c := range map[string]struct {
		db                    *idbdump.Database
		commands, log, outbox string
		local                 bool
	}{
		"a new cache": {db: &idbdump.Database{Name: replay.Name}, commands: "set k v ex +060",
			log:    `[1741946400000,"NEW",0] SET k v PXAT 1741946460000`,
			outbox: `["NEW",0] DEDUP NEW 4294967296 SET k v EX 60`},
		"0.5, with a row in the future": {
			db: sim.Parse("wal 9000000,z,0 SET k 1\nout z,7 z:7 SET k 1"), commands: "INCRBY k 2; DEL a b",
			log:    `[1741951800001,"NEW",0] INCRBY k 2; [1741951800001,"NEW",1] DEL a b`,
			outbox: `["z",8] DEDUP NEW 4294967296 INCRBY k 2; ["z",9] DEDUP NEW 4294967297 DEL a b`},
		"0.3": {db: sim.Parse("wal 4 SET a 1\nout 2 A:9 SET a 1\nmeta client_id A"), commands: "SET k v EX 60",
			log: `5 SET k v EX 60`, outbox: `3 DEDUP NEW 4294967296 SET k v EX 60`},
		"0.3, after a snapshot with negative numbers": {db: sim.Parse("wal -5 SET a 1"), commands: "DEL a",
			log: `0 DEL a`, outbox: `0 DEDUP NEW 4294967296 DEL a`},
		"0.2.1": {db: oldCache(3, "wal 0 SET a 1"), commands: "SET k v",
			log: `1 SET k v (text)`, outbox: `0 DEDUP NEW 4294967296 SET k v (text)`},
		"schema 2": {db: oldCache(2, "wal 0 SET a 1\nout 0 - SET a 1"), commands: "SET a 1",
			log: `1 SET a 1 (text)`, outbox: `1 SET a 1 (text)`},
		"schema 1": {db: oldCache(1, "wal 0 SET a 1"), commands: "SET k v", log: `1 SET k v (text)`},
		"a key that expires": {db: sim.Parse("wal 0,A,0 SET n 1 PXAT @7200000"), commands: "INCRBY n 1", local: true,
			log: `[1741946400000,"NEW",0] INCRBY n 1; [1741946400000,"NEW",1] PEXPIREAT n 1741950000000`},
		"a list": {db: sim.Parse("wal 0,A,0 RPUSH l a"), commands: "RPUSH l b; RPUSH l c", local: true,
			log: `[1741946400000,"NEW",0] PEXPIREAT l 1; [1741946400000,"NEW",1] RPUSH l a b c`},
		"a later expiry time": {db: sim.Parse("wal 0,A,0 SET k v PXAT @7200000"), commands: "PEXPIREAT k 1800000000000",
			log: `[1741946400000,"NEW",0] PEXPIREAT k 1800000000000; [1741946400000,"NEW",1] PEXPIREAT k 1; ` +
				`[1741946400000,"NEW",2] SET k v PXAT 1800000000000`,
			outbox: `["NEW",0] DEDUP NEW 4294967296 PEXPIREAT k 1800000000000`},
		"a local DEL before a new value": {
			db: sim.Parse("wal 0,A,0 SET k 1"), commands: "DEL k; SET k 2", local: true,
			log: `[1741946400000,"NEW",0] PEXPIREAT k 1; [1741946400000,"NEW",1] SET k 2`},
		"a new hash": {db: sim.Empty(), commands: "HSET h f v", local: true,
			log: `[1741946400000,"NEW",0] DEL h; [1741946400000,"NEW",1] HSET h f v`},
	} {
		writes := migrate.Writes{Commands: commandsIn(c.commands), Local: c.local}
		plan, err := migrate.Write(c.db, migrate.Options{At: sim.At}, writes)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		log, outbox := addedRows(plan, replay.WAL), addedRows(plan, replay.Outbox)
		if log != c.log || outbox != c.outbox {
			t.Errorf("%s: the log got %s\nand the outbox %s", name, log, outbox)
		}
		if c.db.Version > 0 && (plan.After.Version != c.db.Version || len(plan.After.Stores) != len(c.db.Stores)) {
			t.Errorf("%s: the schema changed", name)
		}
	}
}

func TestACommandThatCannotBeWrittenIsNamed(t *testing.T) {
	db := sim.Parse("wal 0,A,0 SET text a")
	for command, want := range map[string]string{
		"":                               "empty",
		"LPOP l":                         "not simulated",
		"PUBLISH news hello":             "not simulated",
		"SET k v NX":                     "not simulated",
		"SET k":                          "too few",
		"INCRBY n 1 2":                   "too many",
		"SET k v EX 0":                   "not above 0",
		"SET k v PX 9223372036854775807": "too large",
		"ZADD z nan m":                   "not a number",
		"JSET d $ {":                     "JSON",
		"JSET d $.a[0] 1":                "array",
		"INCRBY text 1":                  "not an integer",
		"RPUSH first x":                  "holds a string",
		"DEDUP c 1 SET k v":              "only the command itself",
		"SET k " + strings.Repeat("x", replay.MaxFrame): "8 MiB",
	} {
		writes := migrate.Writes{Commands: commandsIn("SET first 1;" + command)}
		_, err := migrate.Write(db, migrate.Options{At: sim.At}, writes)
		refused, isRefused := errors.AsType[*replay.CommandError](err)
		if !isRefused || refused.Position != 1 || !strings.Contains(err.Error(), want) || !errors.Is(err, idbdump.ErrUsage) {
			t.Errorf("%.40s: got %v, want %s", command, err, want)
		}
	}
}

func TestACacheThatCannotTakeAWriteRefusesIt(t *testing.T) {
	oddKey := sim.Parse("wal 0 SET a 1")
	oddKey.Rows(replay.WAL)[0].Key = idbdump.StringKey("odd")
	noOutbox := sim.Parse("wal 0,A,0 SET a 1")
	noOutbox.Stores = slices.Delete(noOutbox.Stores, 1, 2)
	for want, c := range map[string]struct {
		db      *idbdump.Database
		command string
	}{
		"only text":           {oldCache(3, "wal 0 SET a 1"), "SET k \xff"},
		"no JSON commands":    {oldCache(1, "wal 0 SET a 1"), "JMERGE k {}"},
		"which no SDK writes": {oddKey, "SET k v"},
		"lacks the object":    {noOutbox, "SET k v"},
		"is full at 3":        {sim.Parse("out A,0 A:0 SET a 1\nout A,1 A:1 SET a 2"), "SET k v"},
		"old-server-refuses":  {sim.Parse("wal 0 SET a 1\nout 0 - SUBSCRIBE news"), "SET k v"},
	} {
		writes := migrate.Writes{Commands: commandsIn(c.command), OutboxCap: 3}
		_, err := migrate.Write(c.db, migrate.Options{At: sim.At}, writes)
		if !errors.Is(err, idbdump.ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAWriteWaitsForTabsToCloseIfOneCouldLoseIt(t *testing.T) {
	for _, c := range []struct {
		rows, command string
		local         bool
		want          string
	}{
		{"wal 0,A,0 SET a 1", "SET k v", false, "from memory"},
		{"wal 0 SET a 1", "SET k v", true, "same number"},
		{"wal 9000000,A,0 SET a 1", "SET k v", true, "in the future"},
		{"wal 0,A,0 RPUSH l a", "RPUSH l b", true, "repeat a key's items"},
		{"wal 0,A,0 SET a 1", "SET k v", true, ""},
		{"wal 0,A,0 SET a 1", "HSET new f v", true, ""},
	} {
		options := migrate.Options{At: sim.At, Shared: true, TabsOpen: true}
		writes := migrate.Writes{Commands: commandsIn(c.command), Local: c.local}
		plan, err := migrate.Write(sim.Parse(c.rows), options, writes)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(plan.Edit.Alone, c.want) || c.want == "" && plan.Edit.Alone != "" {
			t.Errorf("%s on %s: the reason is %q, want %q", c.command, c.rows, plan.Edit.Alone, c.want)
		}
	}
}

func TestAWriteAsOfAnEarlierTimeDoesNotLetALiveKeyExpire(t *testing.T) {
	db := sim.Parse("wal 0,A,0 SET k old")
	options := migrate.Options{At: sim.At, Now: sim.At.Add(time.Hour)}
	_, err := migrate.Write(db, options, migrate.Writes{Commands: commandsIn("SET k new EX 60")})
	if _, isRefused := errors.AsType[*migrate.LiveKeysError](err); !isRefused {
		t.Errorf("got %v", err)
	}
	applied(t)(migrate.Write(db, options, migrate.Writes{Commands: commandsIn("DEL k")}))
	db.CapturedAt = sim.At
	applied(t)(migrate.Write(db, options, migrate.Writes{Commands: commandsIn("SET k new EX 60")}))
}

func TestAKeyWhoseExpiryIsPutOffOutlivesItsOldTime(t *testing.T) {
	const oldTime, newTime = "1741950000000", "1800000000000"
	for _, create := range []string{"SET k v", "INCRBY k 1", "JSET k $ {}", "HSET k f v", "RPUSH k a", "ZADD k 1 m"} {
		for _, local := range []bool{false, true} {
			db := sim.Empty()
			for _, commands := range []string{create + "; PEXPIREAT k " + oldTime, "PEXPIREAT k " + newTime} {
				writes := migrate.Writes{Commands: commandsIn(commands), Local: local}
				db = applied(t)(migrate.Write(db, migrate.Options{At: sim.At}, writes))
			}
			later := sim.At.Add(24 * time.Hour)
			got, want := replay.Load(db, later).Lookup("k"), replay.Load(db, sim.At).Lookup("k")
			if got == nil || !got.Equal(want) || len(problemIDs(db, later)) > 0 {
				t.Errorf("%s, local %t: got %+v with %v, want %+v", create, local, got, problemIDs(db, later), want)
			}
		}
	}
}
