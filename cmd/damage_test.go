package cmd_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/replay"
)

// A fixture is a folder of fixtures/recorded, and the flag that chooses one cache in it.
type fixture struct{ folder, flag string }

var (
	levelDBMixed   = fixture{"profiles/leveldb-mixed", appOrigin}
	oneLog         = fixture{"profiles/sdk-0.2.1", "--origin=http://localhost:5173"}
	afterReload    = fixture{"profiles/sdk-0.2.1-after-reload", "--origin=http://localhost:5173"}
	sqliteMixed    = fixture{"profiles/sqlite-mixed", appOrigin}
	sqliteMigrated = fixture{"profiles/sqlite-migrated", appOrigin}
	sqliteWithWAL  = fixture{"profiles/sqlite-livewal", appOrigin}
	sqliteTwoTabs  = fixture{"profiles/two-tabs", appOrigin}
	firefoxMixed   = fixture{"profiles/firefox-mixed", "--origin=http://localhost:45173"}
	firefoxLarge   = fixture{"firefox-large", "--origin=app.example.test"}
	mobile         = fixture{"mobile", "--database=recached"}
)

// Offsets in the recorded SQLite files.
const (
	// tableNameOffset is inside the name of a table, in the file of sqliteMigrated.
	tableNameOffset = 3780
	// rowCountOfPage3 is the low byte of the number of rows on the third page.
	rowCountOfPage3 = 2*sqlitePageSize + 4
	// saltOfLastFrame counts from the end of a -wal file.
	saltOfLastFrame = -sqliteFrameSize + 9
)

// A damageCase is one way to damage one file of a fixture.
type damageCase struct {
	fixture fixture
	file    string
	// damage is nil to remove the file.
	damage damage
	// says holds texts that inspect must print about it.
	says []string
	// minRows is the least number of rows that an export must still have.
	minRows int
}

func countReadableRows(db *idbdump.Database) (count int) {
	for _, store := range db.Stores {
		for _, row := range store.Rows {
			if row.Value.Kind != idbdump.Unreadable {
				count++
			}
		}
	}
	return count
}

func TestDamageIsNamedAndTheOtherRowsAreShown(t *testing.T) {
	for name, test := range map[string]damageCase{
		"torn log": {
			fixture: levelDBMixed, file: appLevelDB + "/000009.log", damage: cutLast(20),
			says: []string{"000009.log at offset"}, minRows: 50,
		},
		"log checksum": {
			fixture: levelDBMixed, file: appLevelDB + "/000009.log", damage: invertAtPercent(50),
			says: []string{"bad checksum"}, minRows: 45,
		},
		"table checksum": {
			fixture: levelDBMixed, file: appLevelDB + "/000005.ldb", damage: invertAtPercent(80),
			says: []string{"000005.ldb at offset"}, minRows: 10,
		},
		"missing manifest": {
			fixture: levelDBMixed, file: appLevelDB + "/MANIFEST-000007", damage: nil,
			says: []string{"deleted rows may"}, minRows: 53,
		},
		"missing blob": {
			fixture: levelDBMixed, file: appBlobs + "/2/00/2", damage: nil,
			says: []string{"blob file"}, minRows: 52,
		},
		"missing blob folder": {
			fixture: levelDBMixed, file: appBlobs, damage: nil,
			says: []string{"row [1798200000004,1234567890,5]"}, minRows: 52,
		},
		"missing blob of a migrated store": {
			fixture: sqliteMigrated, file: appSQLite + "_/1", damage: nil,
			says: []string{"blob file"}, minRows: 52,
		},
		"torn -wal file": {
			fixture: sqliteWithWAL, file: appSQLite + "-wal", damage: cutLast(20),
			says: []string{"-wal at offset"}, minRows: 1,
		},
		"cut SQLite file": {
			fixture: sqliteMixed, file: appSQLite, damage: cutLast(5 * sqlitePageSize),
			says: []string{"at offset"}, minRows: 9,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			profile := u.damagedCopy(test.fixture.folder, test.file, test.damage)
			defer u.staysUnchanged(profile)()
			u.run(0, "inspect", profile, test.fixture.flag).says("incomplete").says(test.says...)
			u.run(0, "replay", profile, test.fixture.flag, "--json").says(`"complete":false`)
			u.run(3, "check", profile, test.fixture.flag).says("row-unreadable")
			u.run(2, "compact", profile, test.fixture.flag, "--yes").says("--drop-unreadable")
			db := u.export(profile, test.fixture.flag)
			if countReadableRows(db) < test.minRows || len(db.Problems()) == 0 {
				t.Errorf("the export has %d readable rows, and the problems %q", countReadableRows(db), db.Problems())
			}
		})
	}
}

// In these cases every row that is left still decodes, so only a check of the file's structure can notice the damage.
func TestDamageThatBreaksNoRowIsStillNoticed(t *testing.T) {
	withoutRecord30 := func(data []byte) []byte { return removeRecords(30, 31)(cutAfterRecords(40)(data)) }
	for name, test := range map[string]damageCase{
		"zeroed log": {
			fixture: afterReload, file: localhostLevelDB + "/000006.log", damage: zeroFromPercent(0),
			says: []string{"000006.log: ", "zeros"}, minRows: 1010,
		},
		"zeroed end of a log": {
			fixture: oneLog, file: localhostLevelDB + "/000003.log", damage: zeroAfterRecords(30),
			says: []string{"zeros"}, minRows: 1,
		},
		"record taken out of a log": {
			fixture: oneLog, file: localhostLevelDB + "/000003.log", damage: withoutRecord30,
			says: []string{"before this record are missing"}, minRows: 1,
		},
		"log without its start": {
			fixture: levelDBMixed, file: appLevelDB + "/000009.log", damage: removeRecords(0, 2),
			says: []string{"first writes are missing"}, minRows: 40,
		},
		"cut manifest": {
			fixture: afterReload, file: localhostLevelDB + "/MANIFEST-000004", damage: cutAfterRecords(1),
			says: []string{"manifest is cut short"}, minRows: 528,
		},
		"zeroed end of a manifest": {
			fixture: afterReload, file: localhostLevelDB + "/MANIFEST-000004", damage: zeroAfterRecords(1),
			says: []string{"zeros"}, minRows: 528,
		},
		"cut table": {
			fixture: afterReload, file: localhostLevelDB + "/000005.ldb", damage: cutLast(60),
			says: []string{"footer"}, minRows: 528,
		},
		"table that is too long": {
			fixture: afterReload, file: localhostLevelDB + "/000005.ldb", damage: repeatFile,
			says: []string{"manifest says 344486"}, minRows: 528,
		},
		"zeroed end of a blob": {
			fixture: levelDBMixed, file: appBlobs + "/2/00/2", damage: zeroFromPercent(90),
			says: []string{"cut short or malformed"}, minRows: 53,
		},
		"zeroed -wal frame": {
			fixture: sqliteWithWAL, file: appSQLite + "-wal", damage: zeroLast(sqliteFrameSize),
			says: []string{"zeros"}, minRows: 1,
		},
		"salt of a -wal frame": {
			fixture: sqliteWithWAL, file: appSQLite + "-wal", damage: xor(saltOfLastFrame, 1),
			says: []string{"bad checksum"}, minRows: 1,
		},
		"name of a SQLite table": {
			fixture: sqliteMigrated, file: appSQLite, damage: xor(tableNameOffset, 1),
			says: []string{"list of tables"}, minRows: 53,
		},
		"name of the database": {
			fixture: sqliteTwoTabs, file: appSQLite, damage: xorAtText("r\x00e\x00c\x00a\x00", 0, 1),
			says: []string{`"secached"`}, minRows: 27,
		},
		"number of object stores": {
			fixture: sqliteTwoTabs, file: appSQLite, damage: xor(rowCountOfPage3, 1),
			says: []string{"unexplained gaps"}, minRows: 27,
		},
		"page in Firefox": {
			fixture: firefoxMixed, file: firefoxSQLite, damage: xor(20491, 64),
			says: []string{"rdeechac.sqlite at offset"}, minRows: 25,
		},
		"name of the database in Firefox": {
			fixture: firefoxMixed, file: firefoxSQLite, damage: xorAtText("recachedhttp", 0, 1),
			says: []string{`"secached"`}, minRows: 53,
		},
		"origin in Firefox": {
			fixture: firefoxMixed, file: firefoxSQLite, damage: xorAtText("localhost", 0, 1),
			says: []string{`"http://mocalhost:45173"`}, minRows: 53,
		},
		"name of a value's file in Firefox": {
			fixture: firefoxLarge, file: "idb/3901962132rdeechac.sqlite", damage: xorAtText(".1\x00\x01", 1, 3),
			says: []string{"both have their value in the file 2"}, minRows: 3,
		},
		"number of rows in a mobile file": {
			fixture: mobile, file: "recached.db", damage: xor(rowCountOfPage3, 1),
			says: []string{"recached.db at offset 8192"}, minRows: 5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			profile := u.damagedCopy(test.fixture.folder, test.file, test.damage)
			u.run(0, "inspect", profile, test.fixture.flag, "--json").says(`"complete":false`)
			u.run(0, "inspect", profile, test.fixture.flag).says("incomplete").says(test.says...)
			rows, _ := u.export(profile, test.fixture.flag).Size()
			if rows < test.minRows {
				t.Errorf("the export has %d rows, want at least %d", rows, test.minRows)
			}
		})
	}
}

func TestNoFlippedBitInATablesNameHidesTheCache(t *testing.T) {
	u := newUser(t)
	for bit := range 8 {
		profile := u.damagedCopy(sqliteMigrated.folder, appSQLite, xor(tableNameOffset, 1<<bit))
		r := u.try("inspect", "--json", profile).exits(0, 1)
		if r.code == 0 {
			r.says(`"complete":false`)
		}
	}
}

// Chromium finds a row through an index, so it still reads a row in which the object store's id is damaged.
func TestARowWithTheWrongObjectStoreIDIsShownWhereChromiumFindsIt(t *testing.T) {
	const outboxID, otherStoreID, unusedID = 2, 3, 6
	const firstPendingWrite = "SELECT key, value FROM records WHERE object_store_id = ? AND compression_type = 0"
	for _, wrongID := range []byte{otherStoreID, unusedID} {
		t.Run(fmt.Sprint(wrongID), func(t *testing.T) {
			u := newUser(t)
			db := must(sql.Open("sqlite", filepath.Join(u.copyOf(twoTabs), appSQLite)))
			var key, value string
			u.ok(db.QueryRowContext(t.Context(), firstPendingWrite, outboxID).Scan(&key, &value))
			u.ok(db.Close())
			storedRow := string(rune(outboxID)) + key + value
			profile := u.damagedCopy(sqliteTwoTabs.folder, appSQLite, xorAtText(storedRow, 0, outboxID^wrongID))

			u.run(0, "inspect", profile).says("incomplete", "5 pending", "file's index")
			u.run(2, "compact", profile, "--yes").says("--drop-unreadable")
			u.sameRows(u.export(profile), readDump(twoTabsDump))

			if testing.Short() {
				return // The repair starts a browser.
			}
			rig.RequireChromium(t)
			u.change("repair", profile, "--drop-unreadable", recordedAt)
			u.run(0, "inspect", profile, "--json").says(`"complete":true`, `"outbox_rows":5`)
		})
	}
}

func TestDropUnreadableRebuildsAStoreWithoutItsBlobs(t *testing.T) {
	rig.RequireChromium(t)
	u := newUser(t)
	profile := u.damagedCopy(levelDBMixed.folder, appBlobs, nil)
	u.change("repair", profile, appOrigin, "--drop-unreadable", recordedAt)
	db := u.export(profile, appOrigin)
	if len(db.Problems()) > 0 || len(db.Rows(replay.WAL)) != 47 {
		t.Errorf("got %d log rows, and the problems %v", len(db.Rows(replay.WAL)), db.Problems())
	}
}
