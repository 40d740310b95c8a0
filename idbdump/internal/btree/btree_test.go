package btree

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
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

// A writer is a connection through which the SQLite library writes a file for a test.
type writer struct {
	t    *testing.T
	db   *sql.DB
	path string
}

// newWriter creates a database and runs script in it. The connection stays open until the test ends.
func newWriter(t *testing.T, script string) *writer {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", path)
	check(t, err)
	db.SetMaxOpenConns(1) // so that pragmas and transactions last from one call to the next
	t.Cleanup(func() { db.Close() })
	w := &writer{t: t, db: db, path: path}
	w.exec("PRAGMA synchronous = OFF; " + script)
	return w
}

func (w *writer) exec(query string, args ...any) {
	w.t.Helper()
	_, err := w.db.ExecContext(w.t.Context(), query, args...)
	check(w.t, err)
}

// query returns SQLite's own answer to a query for an integer and a blob, formatted by formatRow.
func (w *writer) query(query string) (formatted []string) {
	w.t.Helper()
	rows, err := w.db.QueryContext(w.t.Context(), query)
	check(w.t, err)
	defer rows.Close()
	for rows.Next() {
		var id int64
		var data []byte
		check(w.t, rows.Scan(&id, &data))
		formatted = append(formatted, formatRow(id, data))
	}
	check(w.t, rows.Err())
	return formatted
}

func formatRow(id int64, data []byte) string { return fmt.Sprintf("%d=%s", id, data) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// writeDatabase writes a main file, and a -wal file unless wal is nil, and returns the main file's path.
func writeDatabase(t *testing.T, main, wal []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	check(t, os.WriteFile(path, main, 0o600))
	if wal != nil {
		check(t, os.WriteFile(path+"-wal", wal, 0o600))
	}
	return path
}

func openDatabase(t *testing.T, path string) *Database {
	t.Helper()
	d, err := OpenDatabase(path)
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

const createItems = "CREATE TABLE items (id INTEGER PRIMARY KEY, data);"

// scanInChunks scans a tree in parallel, and returns its rows as format gives them.
func scanInChunks(d *Database, tree Tree, format func(*Record) string) []string {
	chunks := make([][]string, 4)
	readChunk := func(chunk int, scan func(func(*Record))) {
		scan(func(r *Record) { chunks[chunk] = append(chunks[chunk], format(r)) })
	}
	d.Report(tree.ScanParallel(len(chunks), func() ChunkReader { return readChunk })...)
	return slices.Concat(chunks...)
}

// readItems scans the table of createItems in parallel, verifies the file, and returns the rows and all damage.
func readItems(d *Database) (rows []string, damage string) {
	rows = scanInChunks(d, d.Tree("items"), func(r *Record) string { return formatRow(r.RowID, r.Blob(1)) })
	d.Verify()
	return rows, strings.Join(d.DB.Problems(), "\n")
}

// newUsedDatabase makes a database with random rows of up to maxSize bytes, many of them replaced or deleted.
// So it has interior pages, overflow pages, free blocks and free pages.
func newUsedDatabase(t *testing.T, pragmas string, maxSize int) *writer {
	t.Helper()
	w := newWriter(t, pragmas+"; BEGIN;"+createItems+`
		CREATE INDEX by_data ON items (data);
		CREATE TABLE keyed (id PRIMARY KEY, data) WITHOUT ROWID`)
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for range 500 {
		data := make([]byte, 1+random.IntN(maxSize>>random.IntN(11)))
		_, _ = source.Read(data) // it cannot fail
		w.exec("REPLACE INTO items VALUES (?, ?)", random.IntN(500)-100, data)
	}
	w.exec(`INSERT INTO keyed SELECT * FROM items;
		DELETE FROM items WHERE id % 3 = 0 OR id > 350;
		DELETE FROM keyed WHERE id % 2;
		COMMIT`)
	return w
}

func expectRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %d rows %.20q, want %d rows %.20q",
			what, len(got), got[:min(len(got), 5)], len(want), want[:min(len(want), 5)])
	}
}

func TestReadsTheSameRowsAsSQLite(t *testing.T) {
	for _, pragmas := range []string{
		"PRAGMA page_size = 512",
		"PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL",
		"PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL",
		"PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0",
		"PRAGMA page_size = 65536",
		"PRAGMA page_size = 65536; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL",
	} {
		t.Run(pragmas, func(t *testing.T) {
			maxSize := 16 << 10
			if strings.Contains(pragmas, "65536") {
				maxSize = 96 << 10 // to overflow even these pages
			}
			w := newUsedDatabase(t, pragmas, maxSize)
			d := openDatabase(t, w.path)

			keyed := scanInChunks(d, d.Tree("keyed", Integer, Blob), func(r *Record) string {
				return formatRow(r.Int(0), r.Blob(1))
			})
			var index []string
			d.ScanTable("by_data", []Type{Blob, Integer}, func(r *Record) {
				index = append(index, formatRow(r.Int(1), r.Blob(0)))
			})
			items, damage := readItems(d)

			expectRows(t, "table", items, w.query("SELECT id, data FROM items ORDER BY id"))
			expectRows(t, "table without rowid", keyed, w.query("SELECT id, data FROM keyed ORDER BY id"))
			expectRows(t, "index", index, w.query("SELECT id, data FROM items ORDER BY data, id"))
			if damage != "" {
				t.Errorf("an intact file is reported as damaged: %.300s", damage)
			}
		})
	}
}

// How a row is split between its cell and overflow pages depends on its exact size.
func TestReadsRowsOfEverySizeAroundAPage(t *testing.T) {
	w := newWriter(t, "PRAGMA page_size = 512;"+createItems+`
		CREATE INDEX by_data ON items (data);
		WITH RECURSIVE sizes (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM sizes WHERE n < 1100)
		INSERT INTO items SELECT n, printf('%.*c', n, 'x') || n FROM sizes`)
	rows, damage := readItems(openDatabase(t, w.path))
	expectRows(t, "table", rows, w.query("SELECT id, data FROM items"))
	if damage != "" {
		t.Errorf("an intact file is reported as damaged: %.300s", damage)
	}
}

func TestReadsIntegersOfEverySize(t *testing.T) {
	want := []int64{math.MinInt64 + 1, 0, math.MaxInt64}
	for bit := range 63 {
		want = append(want, 1<<bit, -1<<bit-1)
	}
	slices.Sort(want)
	w := newWriter(t, createItems)
	for _, n := range want {
		w.exec("INSERT INTO items VALUES (?, ?)", n, n)
	}
	var rowIDs, columns []int64
	openDatabase(t, w.path).ScanTable("items", nil, func(r *Record) {
		rowIDs = append(rowIDs, r.RowID)
		columns = append(columns, r.Int(1))
	})
	if !slices.Equal(rowIDs, want) || !slices.Equal(columns, want) {
		t.Errorf("got the rowids %v and the columns %v, want %v", rowIDs, columns, want)
	}
}

func TestAColumnOfTheWrongTypeIsReported(t *testing.T) {
	w := newWriter(t, createItems+"INSERT INTO items VALUES (1, NULL), (2, 7), (3, ''), (4, x''), (5, 1.5)")
	for allowed, wantDamaged := range map[Type]int{Null: 4, Integer: 4, Text: 4, Blob: 4, Text | Blob | Null: 2} {
		d := openDatabase(t, w.path)
		d.ScanTable("items", []Type{Null, allowed}, func(*Record) {})
		if len(d.DB.Damage) != wantDamaged {
			t.Errorf("allowing %04b: got %v, want %d rows reported", allowed, d.DB.Damage, wantDamaged)
		}
	}
}

func TestAFileThatContradictsItselfIsReported(t *testing.T) {
	const (
		pageSize = 4096
		root     = pageSize // the root of the first table is page 2
		lastLink = root + 8
	)
	intact := readFile(t, newUsedDatabase(t, "PRAGMA page_size = 4096", 16<<10).path)
	firstLink := root + uint16At(intact, root+12)
	for want, corrupt := range map[string]func(data []byte) []byte{
		"point to the same page": func(data []byte) []byte {
			copy(data[lastLink:lastLink+4], intact[firstLink:])
			return data
		},
		"out of order": func(data []byte) []byte {
			copy(data[lastLink:lastLink+4], intact[firstLink:])
			copy(data[firstLink:firstLink+4], intact[lastLink:])
			return data
		},
		"outside the file": func(data []byte) []byte {
			data[lastLink] = 0x7F
			return data
		},
		"unexplained gaps": func(data []byte) []byte {
			data[root+4]-- // the number of cells
			return data
		},
		"free pages": func(data []byte) []byte {
			data[39] ^= 1 // the number of free pages
			return data
		},
		"a browser would refuse": func(data []byte) []byte {
			data[19] = 3 // the version needed to read the file
			return data
		},
		"nothing in the file points to": func(data []byte) []byte {
			binary.BigEndian.PutUint32(data[28:], uint32(len(data)/pageSize)+1) // the number of pages
			return append(data, make([]byte, pageSize)...)
		},
		"cut short: it has": func(data []byte) []byte { return data[:len(data)-pageSize] },
	} {
		path := writeDatabase(t, corrupt(bytes.Clone(intact)), nil)
		_, damage := readItems(openDatabase(t, path))
		if !strings.Contains(damage, want) {
			t.Errorf("the damage does not mention %q: %.300s", want, damage)
		}
	}
}

func TestAZeroedPageLosesOnlyItsOwnRows(t *testing.T) {
	const pageSize = 512
	w := newWriter(t, "PRAGMA page_size = 512;"+createItems+`
		WITH RECURSIVE ids (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM ids WHERE n < 300)
		INSERT INTO items SELECT n, printf('<item %d>', n) FROM ids`)
	data := readFile(t, w.path)
	offset := bytes.Index(data, []byte("<item 150>")) / pageSize * pageSize
	page := data[offset : offset+pageSize]
	want := slices.DeleteFunc(w.query("SELECT id, data FROM items"), func(row string) bool {
		_, text, _ := strings.Cut(row, "=")
		return bytes.Contains(page, []byte(text))
	})
	clear(page)

	rows, damage := readItems(openDatabase(t, writeDatabase(t, data, nil)))
	expectRows(t, "the other pages", rows, want)
	if !strings.Contains(damage, fmt.Sprintf("offset %d: a page is malformed", offset)) {
		t.Errorf("got the damage %q", damage)
	}
}

func TestATableIsFoundThoughOneCopyOfItsNameIsDamaged(t *testing.T) {
	w := newWriter(t, createItems+"INSERT INTO items VALUES (1, 'a')")
	for _, damaged := range []string{"tableXtemsitems", "tableitemsXtems"} {
		data := bytes.Replace(readFile(t, w.path), []byte("tableitemsitems"), []byte(damaged), 1)
		rows, damage := readItems(openDatabase(t, writeDatabase(t, data, nil)))
		expectRows(t, damaged, rows, []string{"1=a"})
		if !strings.Contains(damage, `damaged entry for "items"`) {
			t.Errorf("%s: got the damage %q", damaged, damage)
		}
	}
}

func TestAFileWithoutAUsableHeaderIsRefused(t *testing.T) {
	oddPageSize := readFile(t, newWriter(t, createItems).path)
	oddPageSize[17] = 1
	for want, data := range map[string][]byte{
		"no SQLite header":     bytes.Repeat([]byte("text"), 100),
		"impossible page size": oddPageSize,
	} {
		_, err := Open(writeDatabase(t, data, nil))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
