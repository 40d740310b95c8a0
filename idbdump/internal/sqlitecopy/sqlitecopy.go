// Package sqlitecopy queries a copy of a SQLite file, because SQLite creates files beside the
// one that it opens even when it only reads.
package sqlitecopy

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/files"
)

const copyAttempts = 10

// A Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens the file itself, which must exist, with the driver's options.
func Open(path, options string) (*sql.DB, error) {
	location := "/" + strings.TrimPrefix(filepath.ToSlash(files.Resolve(path)), "/")
	address := url.URL{Scheme: "file", Path: location, RawQuery: "mode=rw&" + options}
	return sql.Open("sqlite", address.String())
}

// With calls use on a copy of the file and its journals, and removes the copy.
func With(path string, use func(Querier) error) error {
	scratch, remove, err := files.Scratch("")
	if err != nil {
		return err
	}
	defer remove()
	copied, err := copySettled(path, scratch)
	if err != nil {
		return err
	}
	db, err := Open(copied, "")
	if err != nil {
		return err
	}
	defer db.Close()
	if err := use(db); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func copySettled(path, scratch string) (string, error) {
	for attempt := range copyAttempts {
		copied := filepath.Join(scratch, fmt.Sprint(attempt))
		// Frames appended to the -wal file do no harm, but a checkpoint into the main file does.
		before := files.StampOf(path)
		for _, suffix := range []string{"", "-wal", "-journal"} {
			if err := files.Copy(path+suffix, copied+suffix); err != nil && (suffix == "" || !errors.Is(err, fs.ErrNotExist)) {
				return "", err
			}
		}
		if files.StampOf(path) == before {
			return copied, nil
		}
	}
	return "", fault.Errorf(idbdump.ErrBusy, "%s kept changing while it was copied; close the program that writes it", path)
}

// Each runs a query, scanning each row into columns before it calls visit.
func Each(ctx context.Context, db Querier, query string, visit func() error, columns ...any) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if visit != nil {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}
