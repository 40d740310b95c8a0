// Package sqlitecopy runs SQL queries on a temporary copy of a SQLite file. That leaves the user's
// folder untouched: SQLite creates files beside a database that it opens, even when it only reads.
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
	"recached/idbdump/internal/btree"
	"recached/internal/fault"
	"recached/internal/files"
)

// copyAttempts is how often a file that changes during the copy is copied before giving up.
const copyAttempts = 10

// A Querier runs queries. Both [sql.DB] and [sql.Tx] are one.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens the file itself, not a copy, for reading and writing. It never creates the file.
// The options are a URL query string for the SQLite driver.
func Open(path, options string) (*sql.DB, error) {
	location := "/" + strings.TrimPrefix(filepath.ToSlash(files.Resolve(path)), "/")
	address := url.URL{Scheme: "file", Path: location, RawQuery: "mode=rw&" + options}
	return sql.Open("sqlite", address.String())
}

// With copies the file and its journal files, calls use with the opened copy, and then removes the copy.
func With(path string, use func(Querier) error) error {
	tempDir, remove, err := files.MakeTempDir("")
	if err != nil {
		return err
	}
	defer remove()
	copied, err := copyUnchanged(path, tempDir, copyWithJournals)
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

// copyUnchanged copies a database into tempDir and returns the copy's path. It tries again if the main file
// changed or the -wal file restarted meanwhile, since SQLite would then put old pages in place of newer ones.
// Any other write is to frames after the last commit, and so leaves the copy consistent.
func copyUnchanged(path, tempDir string, copyFiles func(from, to string) error) (string, error) {
	for attempt := range copyAttempts {
		copied := filepath.Join(tempDir, fmt.Sprint(attempt))
		before := btree.CheckpointStamp(path)
		if err := copyFiles(path, copied); err != nil {
			return "", err
		}
		if btree.CheckpointStamp(path) == before {
			return copied, nil
		}
	}
	return "", fault.Errorf(idbdump.ErrBusy,
		"%s kept changing while it was copied; close the program that writes it", path)
}

// copyWithJournals copies a database, and whichever of its journal files exist.
func copyWithJournals(from, to string) error {
	if err := files.Copy(from, to); err != nil {
		return err
	}
	for _, suffix := range []string{"-wal", "-journal"} {
		err := files.Copy(from+suffix, to+suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Each runs a query. For each row of the result, it stores the row's values through the pointers in
// columns and then calls visit, unless visit is nil.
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
