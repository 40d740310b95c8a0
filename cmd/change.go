package cmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
	"recached/migrate"
)

// changeHelp ends the help of every command that changes a cache.
const changeHelp = `

Like every change, it first prints its plan, and checks that plan by replaying
the result. On a terminal it then asks; elsewhere it needs --yes and a named
TARGET. It saves a backup, makes the change whole or not at all, reads the
result back, and prints the command that undoes it. After a failure the cache is
as it was, unless the exit code is 6. With -o and a file that does not exist
yet, nothing is at risk, so it does not ask and saves no backup.`

// A change is a command that writes to a cache. All of them take the same steps: plan, consent, backup, apply, report.
type change struct {
	*sourceFlags
	yes, dryRun, noBackup, dropUnreadable, script bool
	backup, output, browser                       string
	// outputIsNew is set if the result goes to a file that did not exist when the command started.
	outputIsNew bool

	// name is the command's name.
	name string
	// choose picks the target among the caches that were found.
	choose func(context.Context, *source.Found) (*source.Cache, error)
	plan   func(target *input, options migrate.Options) (*migrate.Plan, error)
}

// newChange returns a change whose target must exist already. The caller sets plan.
func newChange() *change {
	chooseOne := func(_ context.Context, found *source.Found) (*source.Cache, error) { return found.One() }
	return &change{sourceFlags: newSourceFlags(), choose: chooseOne}
}

// makeChangeCommand gives a command the help, the flags and the steps that all changes share.
func (a *app) makeChangeCommand(c *change, command *cobra.Command) *cobra.Command {
	c.name = command.Name()
	command.Long += changeHelp
	if command.RunE == nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			return a.runChange(command.Context(), c, args)
		}
	}
	flags := command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking, if you name the target")
	flags.BoolVarP(&c.dryRun, "dry-run", "n", false, "print the plan and change nothing")
	flags.StringVarP(&c.output, "output", "o", "", "write the result to a dump `file`, and leave the target as it is")
	flags.BoolVar(&c.script, "script", false, "print a script that makes the change in a browser's console")
	flags.StringVar(&c.backup, "backup", "", "save the backup as `file`, not in recached's own folder of backups")
	flags.BoolVar(&c.noBackup, "no-backup", false, "save no backup, and no copy of the browser's old files")
	flags.BoolVar(&c.dropUnreadable, "drop-unreadable", false, "go on without the rows that cannot be read")
	flags.StringVar(&c.browser, "browser", "", "the browser `program` to start for changing a profile that is not open")
	c.register(command)
	return command
}

// savesBackup is false if the user wants no backup, or if the change replaces nothing and the user asked for none.
func (c *change) savesBackup() bool { return c.backup != "" || !c.noBackup && !c.outputIsNew }

func (a *app) checkChangeFlags(c *change, where location) error {
	risksNothing := c.dryRun || c.script || c.outputIsNew
	switch {
	case c.noBackup && c.backup != "":
		return usageError("--backup and --no-backup contradict each other")
	case c.backup != "" && c.output != "" && files.Resolve(c.backup) == files.Resolve(c.output):
		return usageError("--backup and -o name the same file")
	case !where.isNamed() && !risksNothing && !a.canAsk():
		return usageError("name the cache to %s with a path, --profile DIR or --cdp. "+
			"`recached list` shows the caches in the installed browsers.", c.name)
	}
	return checkReplaceable(c.output)
}

func (a *app) runChange(ctx context.Context, c *change, args []string) error {
	where, err := c.location(args)
	if err != nil {
		return err
	}
	c.outputIsNew = !c.script && !isStdout(c.output) && !files.Exists(c.output)
	if err := a.checkChangeFlags(c, where); err != nil {
		return err
	}
	found, err := a.find(ctx, c.sourceFlags, where)
	if err != nil {
		return err
	}
	defer found.Close()
	cache, err := c.choose(ctx, found)
	if err != nil {
		return err
	}
	a.warnAboutChoice(c.sourceFlags, found, cache)
	a.collectGarbageOften() // a plan replays the cache several times, and keeps only the last
	planned, err := a.planChange(ctx, c, &input{sourceFlags: c.sourceFlags, location: where, cache: cache})
	if err != nil {
		return err
	}
	if c.script {
		return a.finishWithScript(c, planned.report, found.Origin())
	}
	return a.finishChange(ctx, planned)
}

// A plannedChange is a change whose target has been read and whose plan has been made.
type plannedChange struct {
	*change
	target *input
	writer *source.Change
	report *report.Change
}

// finishChange prints the plan, carries it out, and prints the result.
func (a *app) finishChange(ctx context.Context, c *plannedChange) error {
	out := a.out
	if c.output == "-" { // standard output carries the dump
		out = a.err
	}
	if a.printsText() {
		if err := a.showPlan(out, c.report); err != nil {
			return err
		}
	}
	if err := a.carryOut(ctx, c); err != nil {
		return err
	}
	err := a.show(out, c.report)
	if err != nil && c.report.Changed {
		// This is only a warning, because a failing exit code would tell a script that nothing was changed.
		a.warn("the change was made, but its report could not be printed: %v", err)
		return nil
	}
	return err
}

func (a *app) carryOut(ctx context.Context, c *plannedChange) error {
	switch {
	case c.dryRun:
		return nil
	case c.report.Needed:
		return a.apply(ctx, c)
	case c.output != "":
		// There is nothing to change, but the -o file is still written, since a script may go on to read it.
		if err := a.getConsentToReplaceOutput(ctx, c); err != nil {
			return err
		}
		c.report.Output = c.output
		return a.writeChangedDump(ctx, c.change, c.target, c.target.db)
	case c.report.Interrupted || c.hasConsent():
		// There is nothing to change in the rows, but an earlier change that was killed may have left files behind.
		if err := a.getConsent(ctx, c); err != nil {
			return err
		}
		return c.writer.CleanUp(ctx)
	}
	return nil
}

func (a *app) apply(ctx context.Context, c *plannedChange) error {
	if err := a.getConsent(ctx, c); err != nil {
		return err
	}
	a.progress.Step("Applying the change")
	err := c.writer.Apply(ctx, c.report.Edit)
	if errors.Is(err, idbdump.ErrUnconfirmed) {
		a.rememberDiscarded(c)
		return c.explainUnconfirmed(err)
	}
	if err != nil {
		return err
	}
	a.rememberDiscarded(c)
	c.report.Changed = true
	c.report.Output = c.output
	c.report.Undo = c.undoCommand()
	if c.output == "" {
		c.report.SizeAfter.DiskBytes = c.target.cache.CurrentSize()
	}
	return nil
}
