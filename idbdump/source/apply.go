package source

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/browsers"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/internal/memory"
)

// Apply saves the backup, makes the edit, and reads the cache back.
//
// If it fails with [idbdump.ErrUnconfirmed], the edit may have been made, and the backup is kept.
// After any other failure the cache is as it was, and the backup is removed.
// It fails with [idbdump.ErrBusy] while another process is changing the same cache.
func (c *Change) Apply(ctx context.Context, edit idbdump.Edit) error {
	after, err := edit.Apply(c.Before)
	if err != nil {
		return err
	}
	if err := c.Check(edit); err != nil || c.options.DryRun {
		return err
	}
	return c.withLock(ctx, func() error {
		if err := c.checkUnchanged(ctx); err != nil {
			return err
		}
		if err := c.saveBackup(after); err != nil {
			return c.backupError(err)
		}
		c.rememberTarget()
		err := c.write(ctx, edit, after)
		nothingChanged := err != nil && !errors.Is(err, idbdump.ErrUnconfirmed)
		if nothingChanged && c.options.Backup != "" {
			c.cache.found.state.forgetTarget(c.options.Backup)
			return errors.Join(err, os.Remove(c.options.Backup), os.RemoveAll(c.KeptIn))
		}
		return err
	})
}

// CleanUp puts back or removes the files that killed changes left, and checks that the rows are still the same.
// [Change.Apply] does this too, so CleanUp is for when there is no edit to make.
func (c *Change) CleanUp(ctx context.Context) error {
	if c.options.DryRun {
		return nil
	}
	if !c.Interrupted {
		c.removeAbandoned()
		return nil
	}
	return c.withLock(ctx, func() error { return c.checkUnchanged(ctx) })
}

// lockPath returns the path to lock, or "" if no lock is needed. A running browser has transactions instead, and with
// Options.Redirect nothing is written to the cache.
func (c *Change) lockPath() string {
	if c.target == nil {
		return ""
	}
	return c.target.Info().Lock
}

// withLock cleans up after killed changes and then calls work, while no other process can change the cache.
func (c *Change) withLock(ctx context.Context, work func() error) error {
	c.removeAbandoned()
	path := c.lockPath()
	if path == "" {
		return work()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil { // a profile's first store has no folder yet
		return err
	}
	lock, err := files.Acquire(path)
	if errors.Is(err, files.ErrHeld) {
		return errBeingChanged(c.cache.Path)
	}
	if errors.Is(err, files.ErrNoLocks) {
		return fault.Errorf(ErrReadOnly,
			"%s cannot be changed safely where it is: %w. Copy it to a local disk to change it", c.cache.Path, err)
	}
	if err != nil {
		return folderError(filepath.Dir(path), err)
	}
	defer lock.Release()
	// The app may have been started while the user read the plan.
	if _, err := c.target.Prepare(ctx, c.driverOptions()); err != nil {
		return err
	}
	if err := c.cleanUpSwaps(ctx); err != nil {
		return err
	}
	return work()
}

func errBeingChanged(path string) error {
	return fault.Errorf(idbdump.ErrBusy,
		"%s is in use: %w. Wait until that process has ended, and try again", path, files.ErrHeld)
}

func (c *Change) cleanUpSwaps(ctx context.Context) error {
	if swapper, ok := c.target.(driver.Swapper); ok {
		return swapper.CleanUp(ctx)
	}
	return nil
}

// removeAbandoned removes the temporary profiles and half-written backups of killed runs.
// They hold copies of people's data.
func (c *Change) removeAbandoned() {
	found := c.cache.found
	folders := append(browsers.TempDirs(found.query.Getenv), os.TempDir())
	if backups, err := found.state.backups(); err == nil {
		folders = append(folders, backups)
	}
	for _, path := range []string{c.options.Backup, c.lockPath()} {
		if path != "" {
			folders = append(folders, filepath.Dir(path))
		}
	}
	for _, folder := range folders {
		files.RemoveAbandoned(folder)
	}
}

// checkUnchanged reads the files again while the lock is held.
// Another process may have changed them after the plan was made.
func (c *Change) checkUnchanged(ctx context.Context) error {
	if c.lockPath() == "" {
		return nil
	}
	current, err := c.cache.Read(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, memory.ErrShort) {
		return err
	}
	if err != nil || !c.sameAsBefore(current) {
		return driver.ChangedError(c.cache.Path)
	}
	return nil
}

func (c *Change) sameAsBefore(db *idbdump.Database) bool {
	return idbdump.Diff(c.Before, db).Empty() && len(db.Problems()) == len(c.Before.Problems())
}

func (c *Change) saveBackup(after *idbdump.Database) error {
	if c.options.Backup == "" {
		return nil
	}
	c.driverOptions().Report("Saving the backup")
	if err := c.cache.found.state.makeFolderFor(c.options.Backup); err != nil {
		return err
	}
	backup := c.cache.Captured(c.Before)
	backup.Undoes = after.Digest()
	return files.Create(c.options.Backup, func(w io.Writer) error { return idbdump.Write(w, backup) })
}

func (c *Change) write(ctx context.Context, edit idbdump.Edit, after *idbdump.Database) error {
	if c.options.Redirect != nil {
		return c.options.Redirect(after)
	}
	if c.KeptIn != "" {
		// This comes before the write, so that a search for deleted rows finds the folder even after a kill.
		c.cache.found.state.rememberKept(c.target.Info().Path, c.KeptIn)
	}
	err := c.applyToTarget(ctx, edit)
	// From here on, Ctrl-C is ignored. The user must be told whether the change was made.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return c.classifyFailure(ctx, err)
	}
	if err := c.readBack(ctx, edit, after); err != nil {
		return unconfirmedError("the change was written, but reading it back failed", err)
	}
	_ = c.cleanUpSwaps(ctx) // The change is made. If a folder stays, the next read warns of it.
	return nil
}

// applyToTarget returns a lack of memory as an error, so that it is classified as any other failure is.
func (c *Change) applyToTarget(ctx context.Context, edit idbdump.Edit) (err error) {
	defer memory.Recover(&err)
	return c.target.Apply(ctx, c.Before, edit, c.driverOptions())
}

func (c *Change) readBack(ctx context.Context, edit idbdump.Edit, after *idbdump.Database) (err error) {
	defer memory.Recover(&err)
	c.driverOptions().Report("Reading the result back")
	got, err := c.cache.Read(ctx)
	if err != nil {
		return err
	}
	if c.Shared {
		return driver.CheckSharedResult(got, c.Before, edit)
	}
	return driver.CheckResult(got, after)
}

// classifyFailure turns a failed write into [idbdump.ErrUnconfirmed], unless the files are as they were.
// A write can fail after it has taken effect, for example while the file is synced or closed.
func (c *Change) classifyFailure(ctx context.Context, failure error) error {
	if c.Shared || errors.Is(failure, idbdump.ErrBusy) {
		return failure
	}
	options := c.driverOptions()
	options.DryRun = true // so that Prepare only reports
	status, _ := c.target.Prepare(ctx, options)
	current, err := c.cache.Read(ctx)
	if err != nil || !c.sameAsBefore(current) || status.Interrupted {
		return unconfirmedError("the change failed part-way", failure)
	}
	return failure
}

func unconfirmedError(what string, cause error) error {
	return fault.Errorf(idbdump.ErrUnconfirmed, "%s: %w", what, cause)
}
