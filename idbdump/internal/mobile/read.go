package mobile

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/files"
	"recached/internal/memory"
)

const noWALCaveat = "no -wal file lies beside the database. " +
	"If the database was copied from a running app without it, the newest writes are missing"

// readCopy reads a temporary copy of the file, because SQLite writes to a file even to read it.
func readCopy(ctx context.Context, path string) (*idbdump.Database, error) {
	resolved := files.Resolve(path)
	pages, err := checkWAL(ctx, resolved)
	if err != nil {
		return nil, err
	}
	var db *idbdump.Database
	err = sqlitecopy.With(resolved, func(from sqlitecopy.Querier) (err error) {
		db, err = read(ctx, path, from)
		return err
	})
	if err != nil {
		return nil, err
	}
	unread := pages.UnreadWALs()
	db.Damage = slices.Concat(unread, db.Damage, pages.Damage)
	db.Caveats = pages.Caveats
	if !files.Exists(resolved+"-wal") && len(unread) == 0 {
		db.Caveats = []string{noWALCaveat}
	}
	return db, nil
}

// checkWAL looks for damage in the -wal file, which SQLite would silently ignore. The result is already closed.
func checkWAL(ctx context.Context, path string) (*btree.File, error) {
	return driver.ReadUntilStable(ctx, []string{path, path + "-wal"}, func() (*btree.File, bool, error) {
		pages, err := btree.Open(path)
		if err != nil {
			return nil, false, err
		}
		pages.Close()
		return pages, len(pages.Damage) > 0, nil
	})
}

// read reads every table. A table that fails part-way becomes damage, and keeps the rows before the failure.
func read(ctx context.Context, path string, from sqlitecopy.Querier) (*idbdump.Database, error) {
	db := &idbdump.Database{Name: "recached"}
	if err := sqlitecopy.Each(ctx, from, "PRAGMA user_version", nil, &db.Version); err != nil {
		return nil, err
	}
	needRoomForLargestValue(ctx, from)
	db.Damage = checkIntegrity(ctx, path, from)
	kept := arena.New(new(arena.Budget))
	for _, t := range tables {
		rows, err := t.readRows(ctx, from, kept)
		if err != nil {
			if fatal := errors.Join(ctx.Err(), kept.Err()); fatal != nil {
				return nil, fatal
			}
			problem := fmt.Sprintf("table %s is unreadable after %d rows: %v", t.name, len(rows), err)
			db.Damage = append(db.Damage, idbdump.Damage{File: path, Problem: problem})
		}
		db.Stores = append(db.Stores, idbdump.Store{Name: t.name, Rows: rows})
	}
	db.Sort()
	return db, nil
}

// needRoomForLargestValue keeps SQLite from running out of memory, which it would report as if it were damage.
func needRoomForLargestValue(ctx context.Context, from sqlitecopy.Querier) {
	if !memory.IsLimited() {
		return
	}
	// A value is held by SQLite, by its driver and by the row. One that is past the limit is only checked by SQLite.
	const template = "SELECT ifnull(max(iif(size > %d, size, 3 * size)), 0) FROM (SELECT octet_length(%s) size FROM %s)"
	for _, t := range tables {
		var needed int
		query := fmt.Sprintf(template, arena.MaxValue, t.valueColumn, t.name)
		_ = sqlitecopy.Each(ctx, from, query, nil, &needed) // reading the rows reports any damage
		memory.Need(needed)
	}
}

func (t table) readRows(ctx context.Context, from sqlitecopy.Querier, kept *arena.Arena) ([]idbdump.Row, error) {
	// SQLite knows the size of a column without reading it.
	const template = `SELECT typeof(%[1]s), CAST(%[1]s AS TEXT), CAST(%[1]s AS INTEGER), ifnull(octet_length(%[2]s), 0),
		CASE WHEN octet_length(%[2]s) <= %[4]d THEN CAST(%[2]s AS BLOB) END FROM %[3]s`
	var (
		rows             []idbdump.Row
		keyType, keyText string
		keyNumber, size  int64
		value            sql.RawBytes
	)
	addRow := func() error {
		key, err := decodeKey(keyType, keyText, keyNumber)
		if err != nil {
			return err
		}
		row := idbdump.Row{Key: key, Value: t.decodeValue(value, kept)}
		if size > arena.MaxValue {
			row.Value = idbdump.UnreadableValue(arena.ErrValueTooLarge)
		}
		rows = append(memory.Grow(rows, 1), row)
		return kept.Err()
	}
	query := fmt.Sprintf(template, t.keyColumn, t.valueColumn, t.name, arena.MaxValue)
	err := sqlitecopy.Each(ctx, from, query, addRow, &keyType, &keyText, &keyNumber, &size, &value)
	return rows, err
}

// decodeKey takes valid text, and an integer that a JavaScript number holds exactly.
func decodeKey(sqlType, text string, number int64) (idbdump.Key, error) {
	switch {
	case sqlType == "text" && utf8.ValidString(text):
		return idbdump.StringKey(text), nil
	case sqlType == "integer" && int64(float64(number)) == number:
		return idbdump.NumberKey(float64(number)), nil
	}
	return "", fmt.Errorf("a row has a key that no SDK writes, %q", text)
}

func (t table) decodeValue(value []byte, kept *arena.Arena) idbdump.Value {
	switch {
	case t.kind == idbdump.Text && bytes.IndexByte(value, 0) >= 0:
		return idbdump.UnreadableValue(errors.New("its text was overwritten with zeros"))
	case t.kind == idbdump.Text && !utf8.Valid(value):
		return idbdump.UnreadableValue(errors.New("its text is not UTF-8"))
	}
	return idbdump.Value{Kind: t.kind, Data: kept.Keep(value)}
}
