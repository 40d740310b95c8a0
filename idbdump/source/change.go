package source

import (
	"context"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/page"
	"recached/internal/files"
)

// Options steer a [Change].
type Options struct {
	// DryRun makes a change that only reports, and writes nothing.
	DryRun bool
	// Backup is a new file for a dump of the old rows. Empty keeps no backup: see [DefaultBackup].
	Backup string
	// Redirect, if set, takes the changed database, and the cache itself stays as it is.
	Redirect func(*idbdump.Database) error
	// Browser is the program that changes a closed profile, if not the profile's own.
	Browser string
	// Progress, if set, hears of each long step.
	Progress func(step string)
}

// A Change is the one way in which a cache is written to.
type Change struct {
	// Before is the database as it was read.
	Before *idbdump.Database
	// Shared means that the app may write at any moment, and that the version cannot be lowered.
	Shared bool
	// OpenTabs counts the open tabs and frames of the origin.
	OpenTabs int
	// KeptIn is where the store directories that the change replaces are kept, if there are any.
	KeptIn string
	// Interrupted means that a killed change has left something for [Change.Apply] or [Change.CleanUp] to clear up.
	Interrupted bool

	cache   *Cache
	target  driver.Writable
	traits  driver.Status
	options Options
}

// Begin checks that the cache can be changed now, and reads it. It writes nothing.
func (c *Cache) Begin(ctx context.Context, options Options) (_ *Change, err error) {
	change := &Change{cache: c, options: options}
	if options.Backup != "" && !options.DryRun && (files.Exists(options.Backup) || files.Exists(options.Backup+keptSuffix)) {
		return nil, usageError(ErrNeedsOtherBackup, "%s exists, and a backup is never overwritten", options.Backup)
	}
	if options.Redirect == nil {
		if err := change.prepare(ctx); err != nil {
			return nil, err
		}
	}
	change.Before, err = c.Read(ctx)
	if busy := change.checkUnlocked(); busy != nil { // a swap that began meanwhile can spoil the read
		return nil, busy
	}
	if err != nil {
		return nil, err
	}
	return change, nil
}

func (c *Change) prepare(ctx context.Context) (err error) {
	target, writable := c.cache.store.(driver.Writable)
	switch {
	case c.options.DryRun && !c.cache.Writable:
		return nil
	case c.cache.found.readOnly != "":
		return usageError(ErrReadOnly, "%s", c.cache.found.readOnly)
	case !writable:
		return usageError(ErrReadOnly, "%s files can be read, but not changed", c.cache.Format)
	}
	if c.options.Backup != "" {
		c.KeptIn = c.options.Backup + keptSuffix
	}
	c.target = target
	if err := c.checkUnlocked(); err != nil { // first, or a running swap would be taken for a killed one
		return err
	}
	c.traits, err = target.Prepare(ctx, c.placeOptions())
	if c.traits.Shared { // a running browser is asked for its profile only now, since that takes time
		c.cache.Profile = target.Info().Profile
	}
	c.Shared, c.OpenTabs, c.Interrupted = c.traits.Shared, c.traits.OpenTabs, c.traits.Interrupted
	if !c.traits.Swaps {
		c.KeptIn = ""
	}
	return err
}

// checkUnlocked fails while another process changes the cache.
func (c *Change) checkUnlocked() error {
	if lock := c.lockPath(); lock != "" && !c.options.DryRun && files.Held(lock) {
		return errBeingChanged(c.cache.Path)
	}
	return nil
}

func (c *Change) placeOptions() driver.Options {
	options := driver.Options{DryRun: c.options.DryRun, Browser: c.options.Browser, KeepIn: c.KeptIn, Progress: c.options.Progress, Getenv: c.cache.found.query.Getenv}
	if c.options.Backup != "" {
		options.Backup = files.Resolve(c.options.Backup)
	}
	return options
}

// Allow fails with [idbdump.ErrBusy] if the edit must wait for open tabs to close.
func (c *Change) Allow(edit idbdump.Edit) error { return c.traits.Allow(edit) }

// ExportScript returns a script for a browser's console that downloads a dump of a database.
func ExportScript(database string) string { return page.ExportScript(database) }

// PatchScript returns a script for a browser's console that applies an edit in one transaction.
func PatchScript(edit idbdump.Edit) (string, error) { return page.PatchScript(edit) }
