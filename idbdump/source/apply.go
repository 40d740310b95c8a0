package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/browsers"
	"recached/internal/fault"
	"recached/internal/files"
)

// Apply saves the backup, makes the edit, and reads the cache back. Unless it fails with
// [idbdump.ErrUnconfirmed], a failure leaves the cache as it was, and no backup.
// It fails with [idbdump.ErrBusy] while another process changes the same cache.
func (c *Change) Apply(ctx context.Context, edit idbdump.Edit) error {
	after, err := edit.Apply(c.Before)
	if err != nil || c.options.DryRun {
		return err
	}
	return c.exclusively(ctx, func() error {
		if err := c.checkUnchanged(ctx); err != nil {
			return err
		}
		if err := c.backUp(after); err != nil {
			return fault.Errorf(ErrNeedsOtherBackup, "save the backup %s: %w", c.options.Backup, files.Cause(err))
		}
		err := c.write(ctx, edit, after)
		if err != nil && c.options.Backup != "" && !errors.Is(err, idbdump.ErrUnconfirmed) {
			return errors.Join(err, os.Remove(c.options.Backup), os.RemoveAll(c.KeptIn))
		}
		return err
	})
}

// CleanUp clears up after changes that were killed, as [Change.Apply] does first, and reads the cache back. It changes no row.
func (c *Change) CleanUp(ctx context.Context) error {
	if c.options.DryRun {
		return nil
	}
	if !c.Interrupted {
		c.removeAbandoned()
		return nil
	}
	return c.exclusively(ctx, func() error { return c.checkUnchanged(ctx) })
}

// lockPath is empty where no lock is needed: a running browser has transactions, and a redirected change leaves the cache alone.
func (c *Change) lockPath() string {
	if c.target == nil {
		return ""
	}
	return c.target.Info().Lock
}

// exclusively clears up and then does work, while no other process can change the cache.
func (c *Change) exclusively(ctx context.Context, work func() error) error {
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
		return fault.Errorf(ErrReadOnly, "%s cannot be changed safely where it is: %w. A copy on a local disk can be", c.cache.Path, err)
	}
	if err != nil {
		return fmt.Errorf("write in %s: %w", filepath.Dir(path), files.Cause(err))
	}
	defer lock.Release()
	// The app may have been started while the user read the plan.
	if _, err := c.target.Prepare(ctx, c.placeOptions()); err != nil {
		return err
	}
	if err := c.cleanUpSwaps(ctx); err != nil {
		return err
	}
	return work()
}

func errBeingChanged(path string) error {
	return fault.Errorf(idbdump.ErrBusy, "%s is in use: %w; wait until that has ended, and run the command again", path, files.ErrHeld)
}

func (c *Change) cleanUpSwaps(ctx context.Context) error {
	if swapper, ok := c.target.(driver.Swapper); ok {
		return swapper.CleanUp(ctx)
	}
	return nil
}

// removeAbandoned removes the scratch profiles and half-written backups of killed runs, which hold people's data.
func (c *Change) removeAbandoned() {
	folders := append(browsers.TempDirs(c.cache.found.query.Getenv), os.TempDir())
	if backups, err := c.cache.found.state.backups(); err == nil {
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

// checkUnchanged reads files again under the lock, since another process may have changed them after the plan was made.
func (c *Change) checkUnchanged(ctx context.Context) error {
	if c.lockPath() == "" {
		return nil
	}
	current, err := c.cache.Read(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || !c.isAsBefore(current) {
		return fault.Errorf(idbdump.ErrBusy, "%s changed after it was read; run the command again", c.cache.Path)
	}
	return nil
}

func (c *Change) isAsBefore(db *idbdump.Database) bool {
	return idbdump.Diff(c.Before, db).Empty() && len(db.Problems()) == len(c.Before.Problems())
}

func (c *Change) backUp(after *idbdump.Database) error {
	if c.options.Backup == "" {
		return nil
	}
	c.placeOptions().Report("Saving the backup")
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
	if c.KeptIn != "" { // beforehand, so that recover also finds it after a kill
		c.cache.found.state.rememberKept(c.target.Info().Path, c.KeptIn)
	}
	err := c.target.Apply(ctx, c.Before, edit, c.placeOptions())
	// An interrupt from here on must not hide what happened.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return c.judgeFailure(ctx, err)
	}
	if err := c.readBack(ctx, edit, after); err != nil {
		return unconfirmed("the change was written, but reading it back failed", err)
	}
	_ = c.cleanUpSwaps(ctx) // the change is made, and readers point out a folder that stays
	return nil
}

func (c *Change) readBack(ctx context.Context, edit idbdump.Edit, after *idbdump.Database) error {
	c.placeOptions().Report("Reading the result back")
	got, err := c.cache.Read(ctx)
	if err != nil {
		return err
	}
	if c.Shared {
		return driver.CheckSharedResult(got, c.Before, edit)
	}
	return driver.CheckResult(got, after)
}

// judgeFailure checks that a failed write to files left them as they were. Syncing or closing can fail after the commit.
func (c *Change) judgeFailure(ctx context.Context, failure error) error {
	if c.Shared || errors.Is(failure, idbdump.ErrBusy) {
		return failure
	}
	traits, _ := c.target.Prepare(ctx, driver.Options{DryRun: true}) // which only looks
	if current, err := c.cache.Read(ctx); err != nil || !c.isAsBefore(current) || traits.Interrupted {
		return unconfirmed("the change failed part-way", failure)
	}
	return failure
}

func unconfirmed(what string, cause error) error {
	return fault.Errorf(idbdump.ErrUnconfirmed, "%s: %w", what, cause)
}
