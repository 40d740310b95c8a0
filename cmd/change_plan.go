package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
	"recached/migrate"
)

// planChange reads the target and makes the plan. It writes nothing.
func (a *app) planChange(ctx context.Context, c *change, target *input) (*plannedChange, error) {
	options, err := a.writeOptions(ctx, c, target)
	if err != nil {
		return nil, err
	}
	if c.outputIsNew {
		if err := files.CheckWriteAccess(filepath.Dir(c.output)); err != nil {
			return nil, fmt.Errorf("write %s: %w", c.output, files.Cause(err))
		}
	}
	a.progress.Step("Reading the cache")
	writer, err := target.cache.Begin(ctx, options)
	if err != nil {
		return nil, err
	}
	target.db = writer.Before
	a.progress.Step("Planning")
	now := a.now()
	plan, err := c.plan(target, migrate.Options{
		At:  c.at.resolve(now, target.db),
		Now: now,
		// A script is pasted later, into a browser that may well be running the app.
		Shared:         writer.Shared || c.script,
		TabsOpen:       writer.OpenTabs > 0 || c.script,
		DropUnreadable: c.dropUnreadable,
	})
	if err != nil {
		return nil, err
	}
	plan.Cautions = withNextSteps(plan.Cautions, plan.Advice)
	if !plan.Empty() {
		if err := writer.Check(plan.Edit); err != nil {
			return nil, err
		}
	}
	if err := writer.Allow(plan.Edit); err != nil {
		if !c.dryRun {
			return nil, err
		}
		when := "yet"
		if errors.Is(err, source.ErrReadOnly) {
			when = "here"
		}
		plan.Caution("This change cannot be made %s: %s", when, describeError(err))
	}
	r := newChangeReport(c, target, plan)
	r.Interrupted = writer.Interrupted
	warnOfErasedWrites(r, c, !writer.Shared && c.output == "" && target.cache.Profile != "")
	if r.Needed && !c.script {
		r.Backup = options.Backup
		r.Kept = writer.KeptIn
	}
	return &plannedChange{change: c, target: target, writer: writer, report: r}, ctx.Err()
}

// writeOptions says where the backup and the result of a change go.
func (a *app) writeOptions(ctx context.Context, c *change, target *input) (options source.Options, err error) {
	options = source.Options{
		DryRun:   c.dryRun || c.script,
		Backup:   c.backup,
		Browser:  c.browser,
		Progress: a.progress.Step,
	}
	if c.output != "" || c.script {
		options.Redirect = func(db *idbdump.Database) error { return a.writeChangedDump(ctx, c, target, db) }
	}
	if c.script { // the script downloads a backup of its own
		options.Backup = ""
	} else if c.backup == "" && c.savesBackup() {
		options.Backup, err = source.DefaultBackup(target.cache, c.name)
	}
	return options, err
}

func newChangeReport(c *change, target *input, plan *migrate.Plan) *report.Change {
	cache := target.cache
	r := &report.Change{
		Action:     c.name,
		Origin:     cache.Label(),
		Profile:    cache.Profile,
		Database:   cache.Name,
		Target:     fmt.Sprintf("%s (%s)", cmp.Or(cache.Label(), cache.Path), cache.Format),
		DryRun:     c.dryRun,
		Needed:     !plan.Empty(),
		Plan:       plan,
		SizeBefore: report.NewSize(plan.Before, cache.DiskBytes),
		SizeAfter:  report.NewSize(plan.After, 0),
	}
	if target.location.path == "" && cache.Profile != "" {
		r.Target += " in " + cache.Profile
	}
	knownOnlyByWindow := target.location.cdp != "" && cache.Profile == "" && cache.LabelInProfile() != cache.Label()
	if r.Needed && knownOnlyByWindow {
		plan.Caution("The browser does not say which profile or private window this is, so the undo command works " +
			"only while this tab stays open. Later, restore the backup with --cdp-profile and the profile's folder.")
	}
	return r
}
