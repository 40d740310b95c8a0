package btree

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// churned returns a file that SQLite has filled and thinned out, and the number of rows in its table t.
func churned(t *testing.T, pragmas string) (path string, rows int) {
	path = filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	script := []string{pragmas, "BEGIN", "CREATE TABLE t (id INTEGER PRIMARY KEY, k, v)", "CREATE INDEX i ON t (k)", "CREATE TABLE w (k PRIMARY KEY, v) WITHOUT ROWID"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		id, size := random.IntN(2000)-100, random.IntN(1<<random.IntN(14))
		script = append(script,
			fmt.Sprintf("REPLACE INTO t VALUES (%d, printf('%%.*c', %d, 'k'), zeroblob(%d))", id, size/4, size),
			fmt.Sprintf("REPLACE INTO w VALUES (%d, zeroblob(%d))", id, size))
	}
	script = append(script, "DELETE FROM t WHERE id % 3 = 0 OR id > 1500", "DELETE FROM w WHERE k % 2", "COMMIT")
	_, err = db.ExecContext(t.Context(), strings.Join(script, ";"))
	check(t, err)
	check(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM t").Scan(&rows))
	return path, rows
}

// verified returns the number of rows in the table t, and all damage.
func verified(t *testing.T, path string) (rows int, damage string) {
	d, err := OpenDatabase(path)
	check(t, err)
	defer d.Close()
	counts := make([]int, 4)
	d.Report(d.Tree("t").ScanParallel(len(counts), func() func(int, func(func(*Record))) {
		return func(run int, each func(func(*Record))) { each(func(*Record) { counts[run]++ }) }
	})...)
	d.Verify()
	return counts[0] + counts[1] + counts[2] + counts[3], strings.Join(d.DB.Problems(), "\n")
}

func TestWhatSQLiteWritesIsSound(t *testing.T) {
	for _, pageSize := range []int{512, 4096, 65536} {
		for _, vacuum := range []string{"NONE", "FULL", "INCREMENTAL"} {
			path, want := churned(t, fmt.Sprintf("PRAGMA page_size = %d; PRAGMA auto_vacuum = %s", pageSize, vacuum))
			if rows, damage := verified(t, path); rows != want || damage != "" {
				t.Errorf("pages of %d, vacuum %s: %d rows of %d; %.300s", pageSize, vacuum, rows, want, damage)
			}
		}
	}
}

func TestAFileThatContradictsItself(t *testing.T) {
	const size = 4096
	path, _ := churned(t, "PRAGMA page_size = 4096")
	sound, err := os.ReadFile(path)
	check(t, err)
	const root = size // of the table t
	firstLink := root + uint16At(sound, root+12)
	for says, harm := range map[string]func(data []byte) []byte{
		"two links lead to one page": func(data []byte) []byte {
			copy(data[root+8:root+12], data[firstLink:])
			return data
		},
		"out of order": func(data []byte) []byte {
			copy(data[root+8:root+12], sound[firstLink:])
			copy(data[firstLink:firstLink+4], sound[root+8:])
			return data
		},
		"do not add up": func(data []byte) []byte {
			data[root+4]--
			return data
		},
		"free pages": func(data []byte) []byte {
			data[headerFreePages+3] ^= 1
			return data
		},
		"no link leads": func(data []byte) []byte {
			binary.BigEndian.PutUint32(data[headerPages:], uint32At(data, headerPages)+1)
			return append(data, make([]byte, size)...)
		},
		"cut short: it has": func(data []byte) []byte { return data[:len(data)-size] },
	} {
		check(t, os.WriteFile(path, harm(append([]byte(nil), sound...)), 0o600))
		if _, damage := verified(t, path); !strings.Contains(damage, says) {
			t.Errorf("the damage lacks %q: %.300s", says, damage)
		}
	}
}
