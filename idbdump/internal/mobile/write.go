package mobile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/sqlitecopy"
	"recached/internal/fault"
	"recached/internal/files"
)

// Prepare fails if an app has the file open, since the app keeps its own copy of the rows in memory.
func (f *File) Prepare(_ context.Context, options driver.Options) (driver.Status, error) {
	if path := f.Description.Files[0]; !options.DryRun && (files.Locked(path) || files.Locked(path+"-shm")) {
		return driver.Status{}, fault.Errorf(idbdump.ErrBusy, "%s is open in another program; stop the app, or change a copy of the file and its -wal", f.Description.Path)
	}
	return driver.Status{}, nil
}

// Apply checks the rows, changes them and reads them back, in one transaction.
func (f *File) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options driver.Options) error {
	if _, err := f.Prepare(ctx, options); err != nil {
		return err
	}
	if len(before.Damage) > 0 {
		return fault.Errorf(driver.ErrNeedsFreshStore, "the file is damaged, and writing to it could lose more. Save it as a dump, and load that into a fresh file")
	}
	if edit.From != edit.To || slices.ContainsFunc(edit.Stores, func(s idbdump.StoreEdit) bool { return s.Create != nil || s.Drop }) {
		return fault.Errorf(idbdump.ErrUsage, "the version and the tables of a mobile file are never changed")
	}
	if err := checkWritable(f.Description.Path); err != nil {
		return err
	}
	db, err := sqlitecopy.Open(f.Description.Path, "_txlock=immediate&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	defer f.Forget()
	err = f.transact(ctx, db, edit)
	// Closing moves the rows from the -wal file into the file itself.
	return errors.Join(err, db.Close())
}

// checkWritable comes first, because SQLite would fall back to reading, and leave files behind.
func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func (f *File) transact(ctx context.Context, db *sql.DB, edit idbdump.Edit) error {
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
	current, err := read(ctx, f.Description.Path, tx)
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
	got, err := read(ctx, f.Description.Path, tx)
	if err != nil {
		return err
	}
	return driver.CheckResult(got, want)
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
