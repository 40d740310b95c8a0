package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/text"
	"recached/idbdump/source"
	"recached/internal/words"
)

const whyUnchecked = "it is not recorded which profile it is from, and if that change was interrupted, " +
	"its old files may be the only copy of the cache's large values"

// deleteBackups prints the plan for deleting backups, and carries it out. byName is set if the user named each one.
func (a *app) deleteBackups(
	ctx context.Context, flags *backupsFlags, folder string, chosen []*source.Backup, byName bool,
) error {
	r := &report.BackupDeletion{Folder: folder, DryRun: flags.dryRun, Now: a.now()}
	var doomed []*source.Backup
	for _, backup := range chosen {
		if byName && backup.Protected != nil {
			return fmt.Errorf("the backup %s cannot be deleted, because %w. Nothing was deleted", backup.ID, backup.Protected)
		}
		if a.addToDeletion(ctx, r, backup, byName) {
			doomed = append(doomed, backup)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	addGeneralLosses(r)
	printPlan := func(w io.Writer) error {
		p := a.printer(w)
		text.PrintDeletionPlan(p, r)
		return p.Flush()
	}
	if a.printsText() {
		if err := printPlan(a.out); err != nil {
			return err
		}
	}
	if flags.dryRun || len(doomed) == 0 {
		return a.show(a.out, r)
	}
	if err := a.ask(ctx, flags.yes, r, printPlan); err != nil {
		return err
	}
	// From here on, Ctrl-C is ignored, because its exit code would say that nothing was deleted.
	ctx = context.WithoutCancel(ctx)
	for i, backup := range doomed {
		if err := backup.Delete(ctx); err != nil {
			return fmt.Errorf("deleted %d of %s, and stopped at %s: %w", i, words.Count(len(doomed), "backup"), backup.ID, err)
		}
	}
	r.Deleted = true
	return a.show(a.out, r)
}

// addToDeletion adds a backup to the plan, and reports whether it is to be deleted.
func (a *app) addToDeletion(ctx context.Context, r *report.BackupDeletion, backup *source.Backup, byName bool) bool {
	described := a.describeBackup(ctx, backup)
	if backup.Unchecked && byName {
		r.Cautions = append(r.Cautions, fmt.Sprintf("Before you delete %s, make sure that `recached inspect` on its "+
			"profile warns of no interrupted change: %s.", backup.ID, whyUnchecked))
	} else if backup.Unchecked {
		described.Protected = whyUnchecked + ". To delete it, name it"
	}
	if described.Protected != "" {
		r.Spared = append(r.Spared, described)
		return false
	}
	r.Backups = append(r.Backups, described)
	r.Bytes += described.Bytes
	if writes := describeWritesIn(described); writes != "" {
		r.Losses = append(r.Losses, fmt.Sprintf("%s holds %s.", described.ID, writes))
	}
	if !described.Complete {
		r.Losses = append(r.Losses, fmt.Sprintf("%s cannot be read in full, so it may hold writes that are not counted.",
			described.ID))
	}
	return true
}

// describeWritesIn returns "" if no write was found in the backup.
func describeWritesIn(backup report.Backup) string {
	var parts []string
	if backup.Pending != nil && *backup.Pending > 0 {
		parts = append(parts, words.Count(*backup.Pending, "pending write"))
	}
	if backup.MaybeLost != nil && *backup.MaybeLost > 0 {
		parts = append(parts, words.Count(*backup.MaybeLost, "write")+" that may have been lost")
	}
	return strings.Join(parts, ", and ")
}

// addGeneralLosses says what goes for all the backups of a plan.
func addGeneralLosses(r *report.BackupDeletion) {
	if len(r.Losses) > 0 {
		r.Cautions = append(r.Cautions, "A backup may be the only copy of its writes. `recached recover` collects them "+
			"from its dump and its old files, and `recached send --lost` delivers those that the server lacks.")
	}
	if count := len(r.Backups); count > 0 {
		r.Losses = append(r.Losses, words.Count(count, "change")+" can no longer be undone.")
	}
}
