package cmd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
	"recached/internal/fault"
	"recached/internal/files"
	"recached/internal/words"
)

type backupsFlags struct {
	delete, yes, dryRun bool
	olderThan           durationFlag
	// hasAge is set if --older-than was given, which it can be with an age of 0.
	hasAge bool
}

func (a *app) backupsCommand() *cobra.Command {
	var flags backupsFlags
	command := &cobra.Command{
		Use:   "backups [ID...]",
		Short: "List the backups that changes have saved, or delete some",
		Long: `Every change saves a backup in recached's own folder, and a change of a closed
profile also keeps the browser's old files there. This command lists them,
newest first. Give an ID or a file name to see a backup's paths, and the command
that restores it.

PENDING counts the writes that were waiting for the server. MAYBE LOST counts
those that had left the outbox and still lie in the backup. They may all have
been delivered; only "recached send --lost" can tell.

--delete removes the backups that you name, or those that --older-than chooses.
A backup may be the only copy of a write, so the plan says which hold any. On a
terminal it then asks; elsewhere it needs --yes. It never deletes a backup that
an interrupted change may need, or a file that recached did not put there.`,
		Example: `  recached backups
  recached backups k3xq
  recached backups --delete --older-than 30d --dry-run
  recached backups --delete k3xq 7hwa --yes`,
		RunE: func(command *cobra.Command, args []string) error {
			flags.hasAge = command.Flags().Changed("older-than")
			return a.runBackups(command.Context(), &flags, args)
		},
		ValidArgsFunction: a.completeBackups,
	}
	command.Flags().Var(&flags.olderThan, "older-than", "only the backups of at least this age, such as 30d; 0d is all")
	command.Flags().Lookup("older-than").DefValue = "" // without the flag there is no limit, so the help shows none
	command.Flags().BoolVar(&flags.delete, "delete", false, "delete the chosen backups, and their old files")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "with --delete, go ahead without asking")
	command.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "with --delete, print the plan and delete nothing")
	_ = command.RegisterFlagCompletionFunc("older-than", // it fails only for a flag that does not exist
		cobra.FixedCompletions([]string{"7d", "30d", "90d"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) completeBackups(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	all, err := source.FindBackups(command.Context(), a.getenv)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var ids []string
	for _, backup := range slices.Backward(all.List) {
		if !slices.Contains(args, backup.ID) {
			ids = append(ids, cobra.CompletionWithDesc(backup.ID, backup.Name))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) runBackups(ctx context.Context, flags *backupsFlags, names []string) error {
	if flags.delete && len(names) == 0 && !flags.hasAge {
		return usageError("name the backups to delete, or choose them with --older-than. --older-than 0d takes all.")
	}
	if !flags.delete && (flags.yes || flags.dryRun) {
		return usageError("--yes and --dry-run work only with --delete")
	}
	a.progress.Step("Looking for backups")
	all, err := source.FindBackups(ctx, a.getenv)
	if err != nil {
		return err
	}
	now := a.now()
	chosen, err := chooseBackups(all.List, names)
	if err != nil {
		return err
	}
	named := len(chosen)
	if age := time.Duration(flags.olderThan); age > 0 {
		chosen = slices.DeleteFunc(chosen, func(b *source.Backup) bool { return now.Sub(b.Time) < age })
	}
	if flags.delete {
		return a.deleteBackups(ctx, flags, all.Folder, chosen, len(names) > 0)
	}
	r := &report.Backups{Folder: all.Folder, Others: all.Others, Now: now, InFull: len(names) > 0}
	r.Newer = named - len(chosen)
	for _, backup := range chosen {
		r.Backups = append(r.Backups, a.describeBackup(ctx, backup))
		r.Bytes += backup.Bytes
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return a.show(a.out, r)
}

// chooseBackups returns the named backups, or all if there are no names, newest first.
func chooseBackups(all []*source.Backup, names []string) (chosen []*source.Backup, _ error) {
	isNamed := map[*source.Backup]bool{}
	for _, name := range names {
		backup, err := findBackup(all, name)
		if err != nil {
			return nil, err
		}
		isNamed[backup] = true
	}
	for _, backup := range slices.Backward(all) {
		if len(names) == 0 || isNamed[backup] {
			chosen = append(chosen, backup)
		}
	}
	return chosen, nil
}

// findBackup returns the one backup that has an id, a file name or a path.
func findBackup(all []*source.Backup, name string) (*source.Backup, error) {
	var found *source.Backup
	var matches []string
	for _, b := range all {
		// A path must lead into the folder, since a copy elsewhere has the same file name.
		isItsPath := name != filepath.Base(name) &&
			slices.Contains([]string{resolveIfSet(b.Path), resolveIfSet(b.Kept)}, files.Resolve(name))
		isItsName := slices.Contains([]string{b.ID, b.Name, strings.TrimSuffix(b.Name, ".json")}, name)
		if isItsName || isItsPath || name == filepath.Base(cmp.Or(b.Kept, b.Name)) {
			found = b
			matches = append(matches, b.Name)
		}
	}
	switch len(matches) {
	case 0:
		return nil, usageError("%s is not one of the backups. `recached backups` lists them.", words.Quote(name))
	case 1:
		return found, nil
	}
	return nil, fault.WithList(usageError("several backups have the ID %s. Give one of these names:", name), matches)
}

func resolveIfSet(path string) string {
	if path == "" {
		return ""
	}
	return files.Resolve(path)
}
