package firefox

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	_ "modernc.org/sqlite"

	"recached/idbdump"
)

const (
	recordedDir = "../../../fixtures/recorded/"
	// mixedOrigin is the folder of an origin in the firefox-mixed profile.
	mixedOrigin  = "profiles/firefox-mixed/storage/default/http+++localhost+45173"
	recachedFile = "3901962132rdeechac.sqlite"
)

func expectNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyRecorded copies a recorded origin's folder, and returns the path of Recached's database file in the copy.
func copyRecorded(t *testing.T, origin string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), filepath.Base(origin))
	expectNoError(t, os.CopyFS(dir, os.DirFS(recordedDir+origin)))
	return filepath.Join(dir, "idb", recachedFile)
}

func readRecached(t *testing.T, path string) *idbdump.Database {
	t.Helper()
	db, err := Open(path, path).Read(t.Context(), "recached")
	expectNoError(t, err)
	return db
}

// editWithSQL runs statements on a database file. The connection stays open, so they remain in the -wal file.
func editWithSQL(t *testing.T, path, statements string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	expectNoError(t, err)
	t.Cleanup(func() { db.Close() })
	// Firefox's triggers call a function that only Firefox has.
	for _, event := range []string{"insert", "update", "delete"} {
		_, err = db.ExecContext(t.Context(), "DROP TRIGGER IF EXISTS object_data_"+event+"_trigger")
		expectNoError(t, err)
	}
	_, err = db.ExecContext(t.Context(), statements, args...)
	expectNoError(t, err)
}

func expectOneProblem(t *testing.T, db *idbdump.Database, want string) {
	t.Helper()
	problems := db.Problems()
	if len(problems) != 1 || !strings.Contains(problems[0], want) {
		t.Errorf("got the problems %q, want one that mentions %q", problems, want)
	}
}

func TestReadsTheRowsThatFirefoxReadBack(t *testing.T) {
	dump, err := os.ReadFile(recordedDir + "profiles/firefox-mixed.dump.json")
	expectNoError(t, err)
	want, err := idbdump.Read(bytes.NewReader(dump))
	expectNoError(t, err)

	dir := filepath.Join(recordedDir, mixedOrigin, "idb")
	entries, err := os.ReadDir(dir)
	expectNoError(t, err)
	store := storeIn(dir, entries)
	got, err := store.Read(t.Context(), "recached")
	expectNoError(t, err)
	if got.Digest() != want.Digest() || got.Origin != want.Origin || len(got.Problems()) > 0 {
		t.Errorf("got other rows than were recorded, for %s, with the problems %q", got.Origin, got.Problems())
	}

	databases, err := store.Catalog(t.Context())
	if err != nil || len(databases) != 2 || databases[0].Name != "keyval-store" {
		t.Errorf("got the databases %+v, %v", databases, err)
	}
	if _, err := store.Read(t.Context(), "absent"); !errors.Is(err, idbdump.ErrMissing) {
		t.Errorf("a database that does not exist gave %v", err)
	}
}

func TestALargeValueIsReadFromItsOwnFile(t *testing.T) {
	rows := readRecached(t, copyRecorded(t, "firefox-large")).Rows("wal")
	if len(rows) != 3 {
		t.Fatalf("got %d rows, want 3", len(rows))
	}
	for i, key := range []string{"a", "b"} { // each is a SET command with a value of 1,100,000 bytes
		start := "*3\r\n$3\r\nSET\r\n$1\r\n" + key + "\r\n$1100000\r\n"
		got := rows[i].Value.Data
		if !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "\r\n") || len(got) != len(start)+1100000+2 {
			t.Errorf("row %d: got %d bytes, starting %.40q", i, len(got), got)
		}
	}
}

func TestADamagedValueFileMakesOnlyItsRowUnreadable(t *testing.T) {
	for want, corrupt := range map[string]func(data []byte) []byte{
		"cut short": func(data []byte) []byte { return data[:len(data)-1] },
		"bad checksum": func(data []byte) []byte {
			data[14] ^= 1 // the first chunk's checksum, after the signature and the chunk's type and length
			return data
		},
	} {
		path := copyRecorded(t, "firefox-large")
		valueFile := filepath.Join(usualValuesFolder(path), "1")
		data, err := os.ReadFile(valueFile)
		expectNoError(t, err)
		expectNoError(t, os.WriteFile(valueFile, corrupt(data), 0o600))
		expectOneProblem(t, readRecached(t, path), want)
	}
}

func TestKeyPathsKeyGeneratorsAndIndexesAreRead(t *testing.T) {
	path := copyRecorded(t, "firefox-large")
	editWithSQL(t, path, `
		INSERT INTO object_store (id, auto_increment, name, key_path) VALUES (9, 42, 'jobs', 'a.id');
		INSERT INTO object_store_index (id, object_store_id, name, key_path, unique_index, multientry, is_auto_locale)
		VALUES (1, 9, 'pair', ',x,y', 1, 0, 0), (2, 9, 'tags', 'tags', 0, 1, 0)`)
	want := &idbdump.Store{Name: "jobs", NextKey: 42, Schema: idbdump.Schema{
		KeyPath:       idbdump.KeyPath{Paths: []string{"a.id"}},
		AutoIncrement: true,
		Indexes: []idbdump.Index{
			{Name: "pair", KeyPath: idbdump.KeyPath{Paths: []string{"x", "y"}, Array: true}, Unique: true},
			{Name: "tags", KeyPath: idbdump.KeyPath{Paths: []string{"tags"}}, MultiEntry: true},
		},
	}}
	got := readRecached(t, path).Store("jobs")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRowsThatContradictTheFileAreReported(t *testing.T) {
	for want, statement := range map[string]string{
		"store number 8":        "UPDATE object_data SET object_store_id = 8 WHERE file_ids = '.1'",
		"key is malformed":      "UPDATE object_data SET key = x'11' WHERE file_ids = '.1'",
		"both have their value": "UPDATE object_data SET file_ids = '.2' WHERE file_ids = '.1'",
	} {
		path := copyRecorded(t, "firefox-large")
		editWithSQL(t, path, statement)
		expectOneProblem(t, readRecached(t, path), want)
	}
}

func TestAKeyOutOfOrderIsReportedWhereverTheTableIsSplit(t *testing.T) {
	const rows = 200
	path := copyRecorded(t, "firefox-large")
	editWithSQL(t, path, `PRAGMA secure_delete = ON;
		DELETE FROM object_data;
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)
		INSERT INTO object_data (object_store_id, key, data)
			SELECT 1, CAST(printf('0key%03d', i) AS BLOB), zeroblob(600) FROM n;
		PRAGMA wal_checkpoint(TRUNCATE)`, rows)
	intact, err := os.ReadFile(path)
	expectNoError(t, err)
	if damage := readRecached(t, path).Damage; len(damage) > 0 {
		t.Fatalf("the intact file has the damage %v", damage)
	}
	for i := 1; i < rows; i++ {
		damaged := bytes.ReplaceAll(intact, fmt.Appendf(nil, "0key%03d", i), []byte("0aaaaaa"))
		expectNoError(t, os.WriteFile(path, damaged, 0o600))
		damage := readRecached(t, path).Damage
		if len(damage) != 1 || damage[0].Problem != problemOutOfOrder {
			t.Errorf("with a lower key in row %d, got the damage %v", i, damage)
		}
	}
}

func TestASlightlyDamagedNameOrOriginIsRepairedAndReported(t *testing.T) {
	for want, statement := range map[string]string{
		"does not match the file's name":   "UPDATE database SET name = 'recachee'",
		"does not match its folder's name": "UPDATE database SET origin = 'http://localhost:45172'",
	} {
		path := copyRecorded(t, mixedOrigin)
		editWithSQL(t, path, statement)
		db := readRecached(t, path)
		expectOneProblem(t, db, want)
		if db.Origin != "http://localhost:45173" {
			t.Errorf("got the origin %q", db.Origin)
		}
	}
}

func TestADeletedRowIsFoundInTheWALFileButNotRead(t *testing.T) {
	path := copyRecorded(t, "firefox-large")
	value := snappy.Encode(nil, []byte(header+letterA))
	editWithSQL(t, path, "INSERT INTO object_data (object_store_id, key, data) VALUES (2, x'3063', ?)", value)
	editWithSQL(t, path, "DELETE FROM object_data WHERE object_store_id = 2")

	current := readRecached(t, path).Rows("outbox")
	skipOtherStores := func(store string, _ idbdump.Row) bool { return store != "outbox" }
	deleted, err := Open(path, path).DeletedRows("recached", skipOtherStores)
	expectNoError(t, err)
	want := idbdump.Row{Key: idbdump.StringKey("b"), Value: idbdump.Value{Kind: idbdump.Text, Data: "a"}}
	if len(current) != 0 || len(deleted) != 1 || deleted[0].Row != want || deleted[0].File != path+"-wal" {
		t.Errorf("got the rows %v and the deleted rows %v", current, deleted)
	}
}
