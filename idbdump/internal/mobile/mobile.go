// Package mobile reads and changes the SQLite file of the Kotlin and Swift SDKs as a database
// whose stores are its tables and whose version is its user_version.
package mobile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/files"
)

type table struct {
	name, key, value string
	kind             idbdump.Kind
}

var tables = []table{{"kv", "key", "entry", idbdump.Bytes}, {"meta", "key", "value", idbdump.Text}, {"outbox", "id", "frame", idbdump.Bytes}}

// Is reports whether path is such a file, sound or not.
func Is(path string) bool {
	return btree.HasTable(path, "kv") && btree.HasTable(path, "outbox") || isDamaged(path)
}

// A File is the SQLite file and its journals.
type File struct{ *driver.File }

// Open reads a copy of the file.
func Open(ctx context.Context, path string) (*File, error) {
	resolved := files.Resolve(path)
	site := driver.Info{Format: "mobile SQLite", Path: path, Files: []string{resolved, resolved + "-wal"}}
	file, err := driver.OpenFile(ctx, site, site.Files, func(ctx context.Context) (*idbdump.Database, error) { return readCopy(ctx, path) })
	return &File{file}, err
}

func readCopy(ctx context.Context, path string) (db *idbdump.Database, _ error) {
	resolved := files.Resolve(path)
	pages, err := btree.Open(resolved) // SQLite itself drops a damaged -wal file without a word
	if err != nil {
		return nil, err
	}
	pages.Close()
	err = sqlitecopy.With(resolved, func(from sqlitecopy.Querier) (err error) {
		db, err = read(ctx, path, from)
		return err
	})
	if err != nil {
		return nil, err
	}
	db.Damage = append(db.Damage, pages.Damage...)
	db.Caveats = pages.Caveats
	if !files.Exists(resolved + "-wal") {
		db.Caveats = []string{"no -wal file lies beside the database; if it was copied from a running app without one, the newest writes are missing"}
	}
	return db, nil
}

func read(ctx context.Context, path string, from sqlitecopy.Querier) (*idbdump.Database, error) {
	db, kept := &idbdump.Database{Name: "recached"}, arena.New(new(arena.Budget))
	if err := sqlitecopy.Each(ctx, from, "PRAGMA user_version", nil, &db.Version); err != nil {
		return db, err
	}
	db.Damage = checkIntegrity(ctx, path, from)
	for _, t := range tables {
		store := idbdump.Store{Name: t.name}
		var keyType, key string
		var number int64
		var value []byte
		query := fmt.Sprintf("SELECT typeof(%[1]s), CAST(%[1]s AS TEXT), CAST(%[1]s AS INTEGER), CAST(%s AS BLOB) FROM %s", t.key, t.value, t.name)
		err := sqlitecopy.Each(ctx, from, query, func() error {
			row := idbdump.Row{Key: idbdump.NumberKey(float64(number)), Value: idbdump.Value{Kind: t.kind, Data: kept.Keep(value)}}
			if t.kind == idbdump.Text && !utf8.Valid(value) {
				row.Value = idbdump.UnreadableValue(errors.New("its text is not UTF-8"))
			}
			if t.kind == idbdump.Text && bytes.IndexByte(value, 0) >= 0 {
				row.Value = idbdump.UnreadableValue(errors.New("its text was overwritten with zeros"))
			}
			if keyType == "text" && utf8.ValidString(key) {
				row.Key = idbdump.StringKey(key)
			} else if keyType != "integer" || int64(float64(number)) != number {
				return fmt.Errorf("a row has a key that no SDK writes, %q", key)
			}
			store.Rows = append(store.Rows, row)
			return kept.Err()
		}, &keyType, &key, &number, &value)
		if err != nil {
			if err := errors.Join(ctx.Err(), kept.Err()); err != nil {
				return db, err
			}
			db.Damage = append(db.Damage, idbdump.Damage{File: path, Problem: fmt.Sprintf("table %s is unreadable after %d rows: %v", t.name, len(store.Rows), err)})
		}
		db.Stores = append(db.Stores, store)
	}
	db.Sort()
	return db, nil
}
