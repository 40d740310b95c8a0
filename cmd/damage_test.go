package cmd_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"recached/idbdump"
	"recached/internal/files"
	"recached/replay"
)

const (
	mixedLevel  = "Default/IndexedDB/https_app.example.test_0.indexeddb"
	mixedSQLite = "Default/IndexedDB/https_app.example.test_0/HSOZGR2QWPI3PWZ2IJULX3VB4JI4SQ4JKOCJ7BDXPCXGB7ZGR36A"
	appOrigin   = "--origin=https://app.example.test"
)

func (u *user) rewrite(path string, change func([]byte) []byte) {
	u.Helper()
	u.ok(os.WriteFile(path, change(must(os.ReadFile(path))), 0o600))
}

func flipAt(fraction float64) func([]byte) []byte {
	return func(data []byte) []byte {
		data[int(float64(len(data))*fraction)] ^= 0xFF
		return data
	}
}

func TestDamageIsNamedAndTheRestShown(t *testing.T) {
	tear := func(data []byte) []byte { return data[:len(data)-20] }
	for name, c := range map[string]struct {
		profile, file string
		// harm is nil to remove the file.
		harm func([]byte) []byte
		says string
		// rows is the least number of rows that must still read.
		rows int
	}{
		"torn log":         {"leveldb-mixed", mixedLevel + ".leveldb/000009.log", tear, "000009.log at offset", 50},
		"log checksum":     {"leveldb-mixed", mixedLevel + ".leveldb/000009.log", flipAt(0.5), "bad checksum", 45},
		"table checksum":   {"leveldb-mixed", mixedLevel + ".leveldb/000005.ldb", flipAt(0.8), "000005.ldb at offset", 10},
		"missing manifest": {"leveldb-mixed", mixedLevel + ".leveldb/MANIFEST-000007", nil, "deleted rows may show", 53},
		"missing blob":     {"leveldb-mixed", mixedLevel + ".blob/2/00/2", nil, "is unreadable: its value is in the blob file", 52},
		"missing blobs":    {"leveldb-mixed", mixedLevel + ".blob", nil, "wal row [1798200000004,1234567890,5] is unreadable", 52},
		"migrated blob":    {"sqlite-migrated", mixedSQLite + "_/1", nil, "blob file", 52},
		"torn sqlite wal":  {"sqlite-livewal", mixedSQLite + "-wal", tear, "-wal at offset", 1},
		"cut sqlite file":  {"sqlite-mixed", mixedSQLite, func(data []byte) []byte { return data[:len(data)-5*4096] }, "at offset", 9},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			profile := u.copyOf(recorded + "profiles/" + c.profile)
			if path := filepath.Join(profile, c.file); c.harm == nil {
				u.ok(os.RemoveAll(path))
			} else {
				u.rewrite(path, c.harm)
			}
			defer u.frozen(profile)()
			u.run(0, "inspect", profile, appOrigin).says("incomplete", c.says)
			u.run(0, "replay", profile, appOrigin, "--json").says(`"complete":false`)
			u.run(3, "check", profile, appOrigin).says("row-unreadable")
			u.run(2, "compact", profile, appOrigin, "--yes").says("--drop-unreadable")
			db, readable := u.export(profile, appOrigin), 0
			for _, store := range db.Stores {
				readable += len(slices.DeleteFunc(slices.Clone(store.Rows), func(r idbdump.Row) bool { return r.Value.Kind == idbdump.Unreadable }))
			}
			if readable < c.rows || len(db.Problems()) == 0 {
				t.Errorf("the export has %d readable rows and the problems %q", readable, db.Problems())
			}
		})
	}
}

func TestLostMetadataIsNeverAnEmptyCache(t *testing.T) {
	u := newUser(t)
	level := u.copyOf(recorded + "profiles/leveldb-mixed")
	u.ok(os.Remove(filepath.Join(level, mixedLevel+".leveldb/000005.ldb")))
	u.run(1, "inspect", level, appOrigin).says("000005.ldb", "missing")

	sqlite := u.copyOf(recorded + "profiles/sqlite-livewal")
	u.ok(os.Remove(filepath.Join(sqlite, mixedSQLite+"-wal")))
	u.run(1, "inspect", sqlite).says("-wal")
}

func TestTwoStoresOfOneNameHideNoRow(t *testing.T) {
	u := newUser(t)
	profile, origin := u.copyOf(recorded+"profiles/firefox-mixed"), "--origin=http://localhost:45173"
	want, _ := u.export(profile, origin).Size()
	db := must(sql.Open("sqlite", filepath.Join(profile, "storage/default/http+++localhost+45173/idb/3901962132rdeechac.sqlite")))
	must(db.ExecContext(t.Context(), "UPDATE object_store SET name = 'wal' WHERE name = 'outbox'"))
	u.ok(db.Close())
	u.run(0, "inspect", profile, origin).says("incomplete", `two stores are named "wal"`)
	if got, _ := u.export(profile, origin).Size(); got != want {
		t.Errorf("the export has %d rows of %d", got, want)
	}
}

// Tables that the manifest does not list hold rows that were deleted long ago, or are half written.
func TestStrayTablesAreIgnored(t *testing.T) {
	u := newUser(t)
	profile := u.copyOf(recorded + "profiles/leveldb-uncommitted")
	store := filepath.Join(profile, mixedLevel+".leveldb")
	u.ok(files.Copy(recorded+"profiles/leveldb-mixed/"+mixedLevel+".leveldb/000005.ldb", filepath.Join(store, "000077.ldb")))
	u.ok(os.WriteFile(filepath.Join(store, "000078.ldb"), []byte("half written"), 0o600))
	got := u.export(profile)
	if u.sameRows(got, readDump(recorded+"profiles/leveldb-uncommitted.dump.json")); len(got.Problems()) > 0 {
		t.Errorf("stray files count as damage: %v", got.Problems())
	}
}

func TestV8Formats(t *testing.T) {
	u, want := newUser(t), readDump(recorded+"profiles/two-tabs.dump.json")
	withFormat := func(format byte) string {
		profile := u.copyOf(recorded + "profiles/two-tabs")
		u.rewrite(filepath.Join(profile, mixedSQLite), func(data []byte) []byte {
			return bytes.ReplaceAll(data, []byte("\x00\xff\x10B"), []byte{0, 0xff, format, 'B'})
		})
		return profile
	}
	for format := range byte(4) {
		u.sameRows(u.export(withFormat(13+format)), want)
	}
	if db := u.export(withFormat(17)); len(db.Rows(replay.WAL)) != 22 || len(db.Problems()) != 27 {
		t.Errorf("a newer format gave %d rows and %d problems", len(db.Rows(replay.WAL)), len(db.Problems()))
	}
	u.run(0, "inspect", withFormat(17)).says("V8 value format 17", "--cdp")
}

func TestDropUnreadableRebuildsAStore(t *testing.T) {
	u := newUser(t)
	u.needsChromium()
	profile := u.copyOf(recorded + "profiles/leveldb-mixed")
	u.ok(os.RemoveAll(filepath.Join(profile, mixedLevel+".blob")))
	u.change("repair", profile, appOrigin, "--drop-unreadable", recordedAt)
	if db := u.export(profile, appOrigin); len(db.Problems()) > 0 || len(db.Rows(replay.WAL)) != 47 {
		t.Errorf("got %d rows and the problems %v", len(db.Rows(replay.WAL)), db.Problems())
	}
}
