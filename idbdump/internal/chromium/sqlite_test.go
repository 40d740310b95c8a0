package chromium

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/klauspost/compress/snappy"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
)

// editWithSQL runs statements on Recached's database file.
// The connection stays open until the test ends, so the changes remain in the -wal file.
func editWithSQL(t *testing.T, s *Store, statements string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", s.sqlitePath("recached"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if _, err := db.ExecContext(t.Context(), statements, args...); err != nil {
		t.Fatal(err)
	}
}

// These add an object store with the id 9 and the name "x", and a row with the key "a" to it.
const (
	insertStoreX = "INSERT INTO object_stores VALUES (9, x'7800', NULL, 0, 1);"
	insertRowA   = "INSERT INTO records VALUES (9000, 9, ?, x'306200', ?);"
)

func rowAWithText(text string) idbdump.Row {
	return idbdump.Row{Key: idbdump.StringKey("a"), Value: idbdump.Value{Kind: idbdump.Text, Data: text}}
}

// Among these profiles are one with all its rows in the -wal file, and one that was converted from LevelDB.
func TestSQLiteGivesTheRowsThatChromiumReadBack(t *testing.T) {
	for _, profile := range []string{"sqlite-mixed", "sqlite-livewal", "sqlite-migrated", "two-tabs"} {
		expectRecordedRows(t, profile, sqliteFormat{})
	}
}

func TestKeyPathsKeyGeneratorsAndIndexesAreReadFromSQLite(t *testing.T) {
	store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
	editWithSQL(t, store, `INSERT INTO object_stores VALUES (9, x'7800', x'69006400', 1, 42);
		INSERT INTO indexes VALUES (9, 1, x'7000', x'610020006200', 1, 0), (9, 2, x'7400', x'7400', 0, 1)`)
	want := &idbdump.Store{Name: "x", NextKey: 42, Schema: idbdump.Schema{
		KeyPath:       idbdump.KeyPath{Paths: []string{"id"}},
		AutoIncrement: true,
		Indexes: []idbdump.Index{
			{Name: "p", KeyPath: idbdump.KeyPath{Paths: []string{"a", "b"}, Array: true}, Unique: true},
			{Name: "t", KeyPath: idbdump.KeyPath{Paths: []string{"t"}}, MultiEntry: true},
		},
	}}
	got := readDatabaseNamed(t, store, "recached").Store("x")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestABlobInsideTheFileIsJoinedFromItsChunks(t *testing.T) {
	store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
	editWithSQL(t, store, insertStoreX+insertRowA, 2, snappy.Encode(nil, []byte("\xff\x11\x01\x07\x00")))
	editWithSQL(t, store, `INSERT INTO blobs (row_id, object_type, size_bytes, bytes) VALUES (5, 0, 7, x'FF0F220361');
		INSERT INTO overflow_blob_chunks VALUES (1, 5, 1, x'62'), (2, 5, 2, x'63');
		INSERT INTO blob_references VALUES (1, 5, 9000)`)
	db := readDatabaseNamed(t, store, "recached")
	if !reflect.DeepEqual(db.Rows("x"), []idbdump.Row{rowAWithText("abc")}) || len(db.Problems()) > 0 {
		t.Errorf("got %v, with the problems %q", db.Rows("x"), db.Problems())
	}
}

func TestRowsThatCannotBeDecodedAreReported(t *testing.T) {
	for want, statement := range map[string]string{
		"compression type 3":   "UPDATE records SET compression_type = 3",
		"zstd data is corrupt": "UPDATE records SET compression_type = 1",
		"key is malformed":     "UPDATE records SET key = x'11'",
		"store number 8":       "UPDATE records SET object_store_id = 8",
	} {
		store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
		editWithSQL(t, store, statement+" WHERE row_id = (SELECT max(row_id) FROM records)")
		expectOneProblem(t, readDatabaseNamed(t, store, "recached"), want)
	}
}

func TestASlightlyDamagedDatabaseNameIsRepairedAndReported(t *testing.T) {
	store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
	editWithSQL(t, store, "UPDATE indexed_db_metadata SET name = x'72006500630061006300680065006500'")
	expectOneProblem(t, readDatabaseNamed(t, store, "recached"), `name is stored as "recachee"`)
}

func TestARowWhoseKeyIsDamagedIsShownUnderTheKeyInTheIndex(t *testing.T) {
	const value = valueHeader + "\"\x02hi"
	store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
	editWithSQL(t, store, insertStoreX+insertRowA, 0, []byte(value))
	editWithSQL(t, store, "PRAGMA wal_checkpoint(TRUNCATE)")

	// Only in the table does the value follow the key, so this leaves the index's copy of the key alone.
	path := store.sqlitePath("recached")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	data = bytes.Replace(data, []byte("\x30b\x00"+value), []byte("\x30c\x00"+value), 1)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}

	db := readDatabaseNamed(t, store, "recached")
	expectOneProblem(t, db, `stored as row "b" of "x" and listed in the file's index as row "a" of "x"`)
	if !reflect.DeepEqual(db.Rows("x"), []idbdump.Row{rowAWithText("hi")}) {
		t.Errorf("got %v", db.Rows("x"))
	}
}

func TestTablesOfANewerBrowserAreRefused(t *testing.T) {
	for _, statement := range []string{
		"UPDATE meta SET value = '2' WHERE key = 'last_compatible_version'",
		"DROP TABLE indexes",
	} {
		store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
		editWithSQL(t, store, statement)
		if _, err := store.Read(t.Context(), "recached"); !errors.Is(err, driver.ErrNeedsRunningBrowser) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func TestEachDeletedVersionOfARowIsFoundOnceInTheWALFile(t *testing.T) {
	store := recordedProfileStore(t, "two-tabs", sqliteFormat{})
	editWithSQL(t, store, insertStoreX)
	for _, text := range []string{"1", "2", "1"} {
		editWithSQL(t, store, insertRowA, 0, []byte(valueHeader+"\"\x01"+text))
		editWithSQL(t, store, "DELETE FROM records WHERE object_store_id = 9")
	}
	deleted, err := store.DeletedRows("recached", func(store string, _ idbdump.Row) bool { return store != "x" })
	if err != nil || len(deleted) != 2 || deleted[0].Row != rowAWithText("1") || deleted[1].Row != rowAWithText("2") {
		t.Errorf("got %v, %v", deleted, err)
	}
	current := readDatabaseNamed(t, store, "recached").Rows("x")
	if len(current) != 0 {
		t.Errorf("the deleted rows %v are read as current", current)
	}
}
