// Package mobile reads and changes the SQLite file of the Kotlin and Swift SDKs as a database
// whose stores are its tables and whose version is its user_version.
package mobile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"recached/idbdump"
	"recached/idbdump/internal/arena"
	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/place"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/fault"
	"recached/internal/files"
)

type table struct {
	name, key, value string
	kind             idbdump.Kind
}

var tables = []table{{"kv", "key", "entry", idbdump.Bytes}, {"meta", "key", "value", idbdump.Text}, {"outbox", "id", "frame", idbdump.Bytes}}

// Is reports whether path is such a file.
func Is(path string) bool { return btree.HasTable(path, "kv") && btree.HasTable(path, "outbox") }

// A File is the SQLite file and its journals.
type File struct{ place.Held }

// Open reads a copy of the file.
func Open(ctx context.Context, path string) (*File, error) {
	resolved := files.Resolve(path)
	f := &File{place.Held{Where: place.Site{Format: "mobile SQLite", Path: path, Files: []string{resolved, resolved + "-wal"}, Single: true}}}
	pages, err := btree.Open(resolved) // SQLite itself drops a damaged -wal file without a word
	if err != nil {
		return nil, err
	}
	pages.Close()
	return f, sqlitecopy.With(resolved, func(from sqlitecopy.Querier) error {
		db, err := read(ctx, path, from)
		if db.Damage = append(db.Damage, pages.Damage...); !files.Exists(resolved + "-wal") {
			db.Caveats = []string{"no -wal file lies beside the database; if it was copied from a running app without one, the newest writes are missing"}
		}
		f.Databases = []*idbdump.Database{db}
		return err
	})
}

func read(ctx context.Context, path string, from sqlitecopy.Querier) (*idbdump.Database, error) {
	db, kept := &idbdump.Database{Name: "recached"}, arena.New(new(arena.Budget))
	if err := sqlitecopy.Each(ctx, from, "PRAGMA user_version", nil, &db.Version); err != nil {
		return db, err
	}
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

// Prepare fails if an app has the file open, since the app keeps its own copy of the rows in memory.
func (f *File) Prepare(_ context.Context, options place.Options) (place.Traits, error) {
	if path := f.Where.Files[0]; !options.DryRun && (files.Locked(path) || files.Locked(path+"-shm")) {
		return place.Traits{}, fault.Errorf(idbdump.ErrBusy, "%s is open in another program; stop the app, or change a copy of the file and its -wal", f.Where.Path)
	}
	return place.Traits{}, nil
}

// Apply checks the rows, changes them and reads them back, in one transaction.
func (f *File) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options place.Options) error {
	if _, err := f.Prepare(ctx, options); err != nil {
		return err
	}
	if len(before.Damage) > 0 {
		return errors.New("the file is damaged, and writing to it could lose more; export it, and restore the dump into a fresh file")
	}
	if edit.From != edit.To || slices.ContainsFunc(edit.Stores, func(s idbdump.StoreEdit) bool { return s.Create != nil || s.Drop }) {
		return fault.Errorf(idbdump.ErrUsage, "the version and the tables of a mobile file are never changed")
	}
	if file, err := os.OpenFile(f.Where.Path, os.O_WRONLY, 0); err != nil || file.Close() != nil {
		return err // SQLite would fall back to reading, and leave files behind
	}
	db, err := sqlitecopy.Open(f.Where.Path, "_txlock=immediate&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := f.change(ctx, tx, edit); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (f *File) change(ctx context.Context, tx *sql.Tx, edit idbdump.Edit) error {
	current, err := read(ctx, f.Where.Path, tx)
	if err != nil {
		return err
	}
	want, err := edit.Apply(current)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if i := slices.IndexFunc(edit.Stores, func(s idbdump.StoreEdit) bool { return s.Name == t.name }); i >= 0 {
			if err := t.write(ctx, tx, edit.Stores[i]); err != nil {
				return fmt.Errorf("write table %s: %w", t.name, err)
			}
		}
	}
	got, err := read(ctx, f.Where.Path, tx)
	if err != nil {
		return err
	}
	return place.Confirm(got, want)
}

func (t table) write(ctx context.Context, tx *sql.Tx, change idbdump.StoreEdit) error {
	for _, key := range change.Delete {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s = ?", t.name, t.key), sqlKey(key)); err != nil {
			return err
		}
	}
	for _, row := range change.Put {
		var value any = []byte(row.Value.Data)
		if t.kind == idbdump.Text {
			value = row.Value.Data
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES (?, ?)", t.name, t.key, t.value), sqlKey(row.Key), value); err != nil {
			return err
		}
	}
	return nil
}

func sqlKey(key idbdump.Key) any {
	if number, ok := key.Number(); ok {
		return int64(number)
	}
	text, _ := key.Text() // any other key fails the check that follows the writes
	return text
}
