package sqlitecopy

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"recached/internal/files"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newWriter creates a database. Until the test ends, SQLite leaves what is written in the -wal file.
func newWriter(t *testing.T, path string) *sql.DB {
	t.Helper()
	check(t, os.WriteFile(path, nil, 0o600))
	writer, err := Open(path, "_pragma=journal_mode(WAL)")
	check(t, err)
	t.Cleanup(func() { writer.Close() })
	return writer
}

func exec(t *testing.T, db *sql.DB, script string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), script)
	check(t, err)
}

func TestTheCopyHasRowsThatAreOnlyInTheWALFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a #1 %20.db") // these characters mean something in the driver's URL
	writer := newWriter(t, path)
	exec(t, writer, "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")

	var got []int
	err := With(path, func(db Querier) error {
		var n int
		collect := func() error {
			got = append(got, n)
			return nil
		}
		return Each(t.Context(), db, "DELETE FROM t RETURNING n", collect, &n)
	})
	slices.Sort(got)
	if err != nil || !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	expectRowCount(t, writer, 2)
}

func TestAWALFileThatRestartsDuringTheCopyLosesNoRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	writer := newWriter(t, path)
	exec(t, writer, `CREATE TABLE t (n); PRAGMA wal_checkpoint(TRUNCATE);
		INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); PRAGMA wal_checkpoint(PASSIVE)`)

	// The app writes when the header and one frame have been copied. That restarts the -wal file, and leaves the
	// main file as it is.
	const copiedFirst = 32 + 24 + 4096
	appWrites := sync.OnceFunc(func() { exec(t, writer, "INSERT INTO t VALUES (4); INSERT INTO t VALUES (5)") })
	copied, err := copyUnchanged(path, t.TempDir(), func(from, to string) error {
		check(t, files.Copy(from, to))
		before, err := os.ReadFile(from + "-wal")
		check(t, err)
		appWrites()
		after, err := os.ReadFile(from + "-wal")
		check(t, err)
		return os.WriteFile(to+"-wal", slices.Concat(before[:copiedFirst], after[copiedFirst:]), 0o600)
	})
	check(t, err)
	db, err := Open(copied, "")
	check(t, err)
	defer db.Close()
	expectRowCount(t, db, 5)
}

func expectRowCount(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	err := Each(t.Context(), db, "SELECT count(*) FROM t", nil, &got)
	if err != nil || got != want {
		t.Errorf("the table has %d rows, %v, want %d", got, err, want)
	}
}

func TestAMissingFileIsAnError(t *testing.T) {
	err := With(filepath.Join(t.TempDir(), "absent"), func(Querier) error { return nil })
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
