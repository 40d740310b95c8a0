package sqlitecopy

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheCopyHasRowsThatAreOnlyInTheWALFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a #1 %20.db") // these characters mean something in the driver's URL
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	writer, err := Open(path, "_pragma=journal_mode(WAL)")
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close() // while it is open, SQLite leaves the rows in the -wal file
	if _, err := writer.ExecContext(t.Context(), "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)"); err != nil {
		t.Fatal(err)
	}

	var got []int
	err = With(path, func(db Querier) error {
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

func expectRowCount(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	err := Each(t.Context(), db, "SELECT count(*) FROM t", nil, &got)
	if err != nil || got != want {
		t.Errorf("the original has %d rows, %v, want %d", got, err, want)
	}
}

func TestAMissingFileIsAnError(t *testing.T) {
	err := With(filepath.Join(t.TempDir(), "absent"), func(Querier) error { return nil })
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
