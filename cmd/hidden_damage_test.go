package cmd_test

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"recached/idbdump"
	"recached/replay"
)

const (
	reloadedLevel = "Default/IndexedDB/http_localhost_5173.indexeddb.leveldb/"
	firefoxFile   = "storage/default/http+++localhost+45173/idb/3901962132rdeechac.sqlite"
	firefoxOrigin = "--origin=http://localhost:45173"
	pageSize      = 4096
)

type harm = func([]byte) []byte

func xor(offset int, bits byte) harm {
	return func(data []byte) []byte {
		data[offset] ^= bits
		return data
	}
}

// xorIn changes the byte at an offset from where a text first occurs.
func xorIn(text string, offset int, bits byte) harm {
	return func(data []byte) []byte {
		at := bytes.Index(data, []byte(text))
		if at < 0 {
			panic(fmt.Sprintf("the file lacks %q", text))
		}
		return xor(at+offset, bits)(data)
	}
}

func zeroFrom(fraction float64) harm {
	return func(data []byte) []byte {
		clear(data[int(float64(len(data))*fraction):])
		return data
	}
}

// recordEnd returns the offset at which a number of short LevelDB records end.
func recordEnd(data []byte, records int) (at int) {
	for range records {
		at += 7 + int(binary.LittleEndian.Uint16(data[at+4:]))
	}
	return at
}

// harmed returns a copy of a recorded profile in which one file is changed.
func (u *user) harmed(profile, file string, change harm) string {
	u.Helper()
	copied := u.copyOf(recorded + profile)
	u.rewrite(filepath.Join(copied, file), change)
	return copied
}

func TestDamageThatLeavesEveryRecordReadable(t *testing.T) {
	const reloaded, wholeLog, local = "profiles/sdk-0.2.1-after-reload", "profiles/sdk-0.2.1", "--origin=http://localhost:5173"
	const frameSize = 24 + pageSize
	for name, c := range map[string]struct {
		profile, origin, file string
		harm                  harm
		says                  string
		// rows is the least number of rows that must still show.
		rows int
	}{
		"zeroed log":      {reloaded, local, reloadedLevel + "000006.log", zeroFrom(0), "000006.log at offset 0: a stretch of the file was overwritten with zeros", 1010},
		"zeroed log tail": {wholeLog, local, reloadedLevel + "000003.log", func(data []byte) []byte { clear(data[recordEnd(data, 30):]); return data }, "zeros", 1},
		"record taken out": {wholeLog, local, reloadedLevel + "000003.log", func(data []byte) []byte {
			return slices.Delete(data[:recordEnd(data, 40)], recordEnd(data, 30), recordEnd(data, 31))
		}, "the writes before this record are missing", 1},
		"log without its start": {"profiles/leveldb-mixed", appOrigin, mixedLevel + ".leveldb/000009.log", func(data []byte) []byte { return data[recordEnd(data, 2):] }, "first writes are missing", 40},
		"cut manifest":          {reloaded, local, reloadedLevel + "MANIFEST-000004", func(data []byte) []byte { return data[:recordEnd(data, 1)] }, "manifest is cut short", 528},
		"zeroed manifest tail":  {reloaded, local, reloadedLevel + "MANIFEST-000004", func(data []byte) []byte { clear(data[recordEnd(data, 1):]); return data }, "zeros", 528},
		"cut table":             {reloaded, local, reloadedLevel + "000005.ldb", func(data []byte) []byte { return data[:len(data)-60] }, "no footer", 528},
		"longer table":          {reloaded, local, reloadedLevel + "000005.ldb", func(data []byte) []byte { return append(data, data...) }, "the manifest says 344486", 528},
		"zeroed blob tail":      {"profiles/leveldb-mixed", appOrigin, mixedLevel + ".blob/2/00/2", zeroFrom(0.9), "cut short or malformed", 53},

		"zeroed wal frame": {"profiles/sqlite-livewal", appOrigin, mixedSQLite + "-wal", func(data []byte) []byte { clear(data[len(data)-frameSize:]); return data }, "zeros", 1},
		"wal salt":         {"profiles/sqlite-livewal", appOrigin, mixedSQLite + "-wal", func(data []byte) []byte { return xor(len(data)-frameSize+9, 1)(data) }, "bad checksum", 1},
		"table name":       {"profiles/sqlite-migrated", appOrigin, mixedSQLite, xor(3780, 1), "list of tables", 53},
		"database name":    {"profiles/two-tabs", appOrigin, mixedSQLite, xorIn("r\x00e\x00c\x00a\x00", 0, 1), `name reads "secached"`, 27},
		"fewer stores":     {"profiles/two-tabs", appOrigin, mixedSQLite, xor(2*pageSize+4, 1), "do not add up", 27},

		"firefox page":   {"profiles/firefox-mixed", firefoxOrigin, firefoxFile, xor(20491, 64), "rdeechac.sqlite at offset", 25},
		"firefox name":   {"profiles/firefox-mixed", firefoxOrigin, firefoxFile, xorIn("recachedhttp", 0, 1), `name reads "secached"`, 53},
		"firefox origin": {"profiles/firefox-mixed", firefoxOrigin, firefoxFile, xorIn("localhost", 0, 1), `origin reads "http://mocalhost:45173"`, 53},
		"firefox file":   {"firefox-large", "--origin=app.example.test", "idb/3901962132rdeechac.sqlite", xorIn(".1\x00\x01", 1, 3), "two rows name the file 2", 3},

		"mobile row count": {"mobile", "--database=recached", "recached.db", xor(2*pageSize+4, 1), "recached.db at offset 8192", 5},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			profile := u.harmed(c.profile, c.file, c.harm)
			u.run(0, "inspect", profile, c.origin, "--json").says(`"complete":false`)
			u.run(0, "inspect", profile, c.origin).says("incomplete", c.says)
			if rows, _ := u.export(profile, c.origin).Size(); rows < c.rows {
				t.Errorf("%d rows show, of at least %d", rows, c.rows)
			}
		})
	}
}

// Chromium finds a row through its index, so it still reads one whose own store id is damaged.
func TestARowWithAnotherStoreID(t *testing.T) {
	want := readDump(recorded + "profiles/two-tabs.dump.json")
	for _, wrong := range []byte{3, 6} { // the outbox is 2, another store is 3, and none is 6
		u := newUser(t)
		profile := u.copyOf(recorded + "profiles/two-tabs")
		db := must(sql.Open("sqlite", filepath.Join(u.copyOf(profile), mixedSQLite)))
		var key, value []byte
		u.ok(db.QueryRowContext(t.Context(), "SELECT key, value FROM records WHERE object_store_id = 2 AND compression_type = 0").Scan(&key, &value))
		u.ok(db.Close())
		u.rewrite(filepath.Join(profile, mixedSQLite), xorIn("\x02"+string(key)+string(value), 0, 2^wrong))

		u.run(0, "inspect", profile).says("incomplete", "5 pending", "listed in the file's index")
		u.run(2, "compact", profile, "--yes").says("--drop-unreadable")
		u.sameRows(u.export(profile), want)

		u.needsChromium()
		u.change("repair", profile, "--drop-unreadable", recordedAt)
		u.run(0, "inspect", profile, "--json").says(`"complete":true`, `"outbox_rows":5`)
	}
}

func TestDamageIsNeverNoCache(t *testing.T) {
	u := newUser(t)
	for bit := range 8 {
		r := u.try("inspect", "--json", u.harmed("profiles/sqlite-migrated", mixedSQLite, xor(3780, 1<<bit)))
		if r.code != 1 {
			r.says(`"complete":false`)
		}
	}
	u.run(1, "inspect", u.harmed("profiles/sdk-0.2.1", reloadedLevel+"000003.log", zeroFrom(0))).says("000003.log", "zeros")
	u.run(1, "inspect", u.harmed("profiles/sdk-0.2.1", reloadedLevel+"000003.log", func([]byte) []byte { return nil })).says("000003.log", "empty")
	u.run(1, "inspect", u.harmed("profiles/two-tabs", mixedSQLite, xor(2*pageSize-1, 3))).says("no version")
	u.run(1, "inspect", u.harmed("profiles/two-tabs", mixedSQLite, xorIn("r\x00e\x00c\x00a\x00", 0, 3))).says("does not match")
	u.run(1, "inspect", u.harmed("mobile", "recached.db", zeroFrom(0))).says("recached.db")
	u.run(1, "inspect", u.harmed("mobile", "recached.db", func([]byte) []byte { return nil })).says("recached.db")
}

func TestAFileThatEndsWhereAWriterPausesIsComplete(t *testing.T) {
	u := newUser(t)
	for _, profile := range []string{
		u.harmed("profiles/sdk-0.2.1", reloadedLevel+"000003.log", func(data []byte) []byte { return append(data, data[:7]...) }),
		u.harmed("profiles/sqlite-livewal", mixedSQLite+"-wal", func(data []byte) []byte { return append(data, data[32:32+24]...) }),
	} {
		u.run(0, "inspect", "--json", profile).says(`"complete":true`)
		u.try("check", profile).says("a write that had only begun")
	}
}

func TestAGeneratedKeyIsInItsValue(t *testing.T) {
	u := newUser(t)
	jobs := u.export(recorded+"generated-key", "--database=queue").Store("jobs")
	want := []idbdump.Row{
		{Key: idbdump.NumberKey(2), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"n":"b","id":2}`}},
		{Key: idbdump.NumberKey(4), Value: idbdump.Value{Kind: idbdump.JSON, Data: `{"n":"d","id":4}`}},
	}
	if !slices.Equal(jobs.Rows, want) || jobs.NextKey != 5 {
		t.Errorf("got the rows %v and the next key %d", jobs.Rows, jobs.NextKey)
	}
	if next := u.export(recorded + "profiles/sdk-0.2.1").Store(replay.WAL).NextKey; next != 0 {
		t.Errorf("a store without a generator has the next key %d", next)
	}
}
