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
	"recached/internal/memory"
)

// Prepare fails if an app has the file open, since the app keeps its own copy of the rows in memory.
func (f *file) Prepare(_ context.Context, options driver.Options) (driver.Status, error) {
	err := f.checkClosed()
	if options.DryRun {
		return driver.Status{Obstacle: err}, nil
	}
	return driver.Status{}, err
}

func (f *file) checkClosed() error {
	path := f.Description.Files[0]
	if files.InUse(path) || files.InUse(path+"-shm") {
		return fault.Errorf(idbdump.ErrBusy,
			"%s is open in another program. Stop the app, or change a copy of the file and its -wal", f.Description.Path)
	}
	return nil
}

// CheckDatabase fails if the file is damaged.
func (*file) CheckDatabase(db *idbdump.Database) error {
	if len(db.Damage) > 0 {
		return fault.Errorf(driver.ErrNeedsFreshStore,
			"the file is damaged, and writing to it could lose more. Save it as a dump, and load that into a fresh file")
	}
	return nil
}

// CheckEdit fails if the edit is of more than rows, or if the file is write-protected.
func (f *file) CheckEdit(_ *idbdump.Database, edit idbdump.Edit, _ driver.Options) error {
	addsOrDropsTable := func(s idbdump.StoreEdit) bool { return s.Create != nil || s.Drop }
	if edit.From != edit.To || slices.ContainsFunc(edit.Stores, addsOrDropsTable) {
		return fault.Errorf(idbdump.ErrUsage, "the version and the tables of a mobile file are never changed")
	}
	return checkWritable(f.Description.Path)
}

// Apply checks the rows, changes them and reads them back, in one transaction.
func (f *file) Apply(ctx context.Context, _ *idbdump.Database, edit idbdump.Edit, _ driver.Options) error {
	if err := f.checkClosed(); err != nil {
		return err
	}
	db, err := sqlitecopy.Open(f.Description.Path, "_txlock=immediate&_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	defer f.Invalidate()
	err = f.transact(ctx, db, edit)
	// Closing moves the rows from the -wal file into the file itself.
	return errors.Join(err, db.Close())
}

// checkWritable is called before SQLite opens the file. SQLite would open a write-protected file
// for reading only, and leave -wal and -shm files beside it.
func checkWritable(path string) error {
	opened, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return opened.Close()
}

func (f *file) transact(ctx context.Context, db *sql.DB, edit idbdump.Edit) error {
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := f.change(ctx, tx, edit); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (f *file) change(ctx context.Context, tx *sql.Tx, edit idbdump.Edit) (err error) {
	defer memory.Recover(&err) // so that the transaction is rolled back, and the file is closed
	current, err := read(ctx, f.Description.Path, tx)
	if err != nil {
		return err
	}
	want, err := edit.Apply(current)
	if err != nil {
		return err
	}
	for _, t := range tables {
		i := slices.IndexFunc(edit.Stores, func(s idbdump.StoreEdit) bool { return s.Name == t.name })
		if i < 0 {
			continue
		}
		if err := t.write(ctx, tx, edit.Stores[i]); err != nil {
			return fmt.Errorf("write table %s: %w", t.name, err)
		}
	}
	got, err := read(ctx, f.Description.Path, tx)
	if err != nil {
		return err
	}
	return driver.CheckResult(got, want)
}

func (t table) write(ctx context.Context, tx *sql.Tx, change idbdump.StoreEdit) error {
	deleteRow := fmt.Sprintf("DELETE FROM %s WHERE %s = ?", t.name, t.keyColumn)
	insertRow := fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES (?, ?)", t.name, t.keyColumn, t.valueColumn)
	for _, key := range change.Delete {
		if _, err := tx.ExecContext(ctx, deleteRow, sqlKey(key)); err != nil {
			return err
		}
	}
	for _, row := range change.Put {
		var value any = []byte(row.Value.Data)
		if t.kind == idbdump.Text {
			value = row.Value.Data
		}
		if _, err := tx.ExecContext(ctx, insertRow, sqlKey(row.Key), value); err != nil {
			return err
		}
	}
	return nil
}

func sqlKey(key idbdump.Key) any {
	if number, ok := key.Number(); ok {
		return int64(number)
	}
	text, _ := key.Text() // a key of another type gives "", which fails the check after the writes
	return text
}
