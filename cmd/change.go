package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
	"recached/migrate"
)

const changeHelp = `

It prints its plan, and asks on a terminal; otherwise it needs --yes and a named
TARGET. The plan is verified by replay, a backup is saved, and the command that
undoes the change is printed. A running browser is changed in one transaction,
a closed profile in a scratch copy that is then swapped in, and a dump file by
rename. One process at a time changes a cache, and "Done" follows a read of the
result. A failure leaves the cache as it was, unless the exit code is 6.`

// A change is the one path of every command that writes: plan, consent, backup, apply, report.
type change struct {
	sources
	yes, dryRun, noBackup, dropUnreadable, script bool
	backup, output, browser                       string

	action string
	// choose picks the cache. It is Found.One, unless the command can also create one.
	choose func(context.Context, *source.Found) (*source.Cache, error)
	plan   func(*subject, migrate.Options) (*migrate.Plan, error)
}

// changeCommand completes a command that makes a plan.
func (a *app) changeCommand(c *change, command *cobra.Command) *cobra.Command {
	c.action, command.Long = command.Name(), command.Long+changeHelp
	if command.RunE == nil {
		command.RunE = func(command *cobra.Command, args []string) error { return a.runChange(command.Context(), c, args) }
	}
	flags := command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	flags.BoolVarP(&c.dryRun, "dry-run", "n", false, "stop after the plan")
	flags.StringVarP(&c.output, "output", "o", "", "write the result to a dump `file`, and leave the target as it is")
	flags.BoolVar(&c.script, "script", false, "print a script that makes the change in a browser's console")
	flags.StringVar(&c.backup, "backup", "", "save the backup as `file`, not in the user's state folder")
	flags.BoolVar(&c.noBackup, "no-backup", false, "keep neither a backup nor the old store files")
	flags.BoolVar(&c.dropUnreadable, "drop-unreadable", false, "go on without the rows that cannot be read")
	flags.StringVar(&c.browser, "browser", "", "the `program` that changes a closed profile")
	c.register(command)
	return command
}

func (a *app) runChange(ctx context.Context, c *change, args []string) error {
	places, err := c.places(args, 1)
	switch {
	case err != nil:
		return err
	case c.noBackup && c.backup != "":
		return usage("--backup and --no-backup contradict each other")
	case c.backup != "" && c.output != "" && files.Resolve(c.backup) == files.Resolve(c.output):
		return usage("--backup and -o name the same file")
	case places[0] == place{} && !c.dryRun && !c.script && !a.interactive():
		return usage("name the cache to %s with a path, --profile DIR or --cdp; `recached list` shows those in the installed browsers", c.action)
	}
	found, err := a.find(ctx, &c.sources, places[0])
	if err != nil {
		return err
	}
	defer found.Close()
	target := &subject{sources: &c.sources, place: places[0]}
	if c.choose != nil {
		target.cache, err = c.choose(ctx, found)
	} else {
		target.cache, err = found.One()
	}
	if err != nil {
		return err
	}
	a.advise(&c.sources, found, target.cache)
	begun, r, err := a.draft(ctx, c, target)
	if err != nil {
		return err
	}
	if c.script {
		return a.finishScript(c, r)
	}
	return a.finishChange(ctx, c, target, begun, r)
}

// draft reads the target and makes the plan.
func (a *app) draft(ctx context.Context, c *change, target *subject) (_ *source.Change, _ *report.Change, err error) {
	options := source.Options{DryRun: c.dryRun || c.script, Backup: c.backup, Browser: c.browser, Progress: a.progress.Step}
	if c.backup == "" && !c.noBackup {
		if options.Backup, err = source.DefaultBackup(target.cache, c.action); err != nil {
			return nil, nil, err
		}
	}
	if c.output != "" || c.script {
		options.Redirect = func(db *idbdump.Database) error { return a.writeResult(ctx, c.output, target, db) }
	}
	a.progress.Step("Reading the cache")
	begun, err := target.cache.Begin(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	a.progress.Step("Planning")
	target.db = begun.Before
	plan, err := c.plan(target, migrate.Options{
		At: c.clock.at(target.db), Now: time.Now(),
		Shared: begun.Shared || c.script, TabsOpen: begun.OpenTabs > 0 || c.script, DropUnreadable: c.dropUnreadable,
	})
	if err != nil {
		return nil, nil, err
	}
	if err := begun.Allow(plan.Edit); err != nil && !c.dryRun {
		return nil, nil, err
	} else if err != nil {
		plan.Caution("It cannot run yet: %s", describeError(err))
	}
	r := &report.Change{
		Action: c.action, Origin: target.cache.Label(), Profile: target.cache.Profile, Database: target.cache.Name,
		DryRun: c.dryRun, Needed: !plan.Empty(), Plan: plan,
		Target:     fmt.Sprintf("%s (%s)", cmp.Or(target.cache.Label(), target.cache.Path), target.cache.Format),
		SizeBefore: report.NewSize(plan.Before, target.cache.DiskBytes), SizeAfter: report.NewSize(plan.After, 0),
	}
	if target.place.path == "" && target.cache.Profile != "" {
		r.Target += " in " + target.cache.Profile
	}
	if r.Needed && target.place.cdp != "" && target.cache.Profile == "" && target.cache.LabelInProfile() != target.cache.Label() {
		plan.Caution("The browser does not say which profile or private window this is, so the undo command works only while it has this tab open. " +
			"Later, restore the backup with --cdp-profile and the profile's folder.")
	}
	r.Interrupted = begun.Interrupted
	if r.Needed && !c.script {
		r.Backup, r.Kept = options.Backup, begun.KeptIn
	}
	return begun, r, ctx.Err()
}

func (a *app) finishChange(ctx context.Context, c *change, target *subject, begun *source.Change, r *report.Change) error {
	out := a.out
	if c.output == "-" {
		out = a.err
	}
	if a.printsText() {
		if err := a.showPlan(out, r); err != nil {
			return err
		}
	}
	switch {
	case c.dryRun:
	case !r.Needed && c.output != "": // so that the next step of a script finds its file
		if err := a.writeResult(ctx, c.output, target, target.db); err != nil {
			return err
		}
		r.Output = c.output
	case r.Needed:
		if err := a.apply(ctx, c, target, begun, r); err != nil {
			return err
		}
	case r.Interrupted || c.hasConsent(target):
		if err := a.consent(ctx, c, target, r); err != nil {
			return err
		}
		if err := begun.CleanUp(ctx); err != nil {
			return err
		}
	}
	if err := a.show(out, r); err != nil && !r.Changed {
		return err
	} else if err != nil {
		a.warn("the change was made, and its report could not be printed: %v", err)
	}
	return nil
}

func (a *app) apply(ctx context.Context, c *change, target *subject, begun *source.Change, r *report.Change) error {
	if err := a.consent(ctx, c, target, r); err != nil {
		return err
	}
	a.progress.Step("Applying the change")
	err := begun.Apply(ctx, r.Edit)
	if errors.Is(err, idbdump.ErrUnconfirmed) {
		return explainUnconfirmed(err, c, target, r)
	}
	if err != nil {
		return err
	}
	r.Changed, r.Output, r.Undo = true, c.output, undoCommand(c, target, r)
	if c.output == "" {
		r.SizeAfter.DiskBytes = target.cache.CurrentSize()
	}
	return nil
}
