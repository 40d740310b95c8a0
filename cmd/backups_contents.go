package cmd

import (
	"cmp"
	"context"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/idbdump/source"
	"recached/migrate"
	"recached/replay"
)

// describeBackup reads a backup, to say what it holds. One that cannot be read is described as far as possible.
func (a *app) describeBackup(ctx context.Context, backup *source.Backup) report.Backup {
	r := report.Backup{
		ID:          backup.ID,
		Time:        backup.Time,
		Action:      backup.Action,
		Path:        backup.Path,
		Kept:        backup.Kept,
		Bytes:       backup.Bytes,
		TargetKnown: backup.Target != nil,
	}
	if backup.Protected != nil {
		r.Protected = oneLine(backup.Protected)
	}
	restore := append([]string{"recached", "restore"}, restoreTargetArgs(backup.Target)...)
	restore = append(restore, "--from", cmp.Or(backup.Path, backup.Kept))
	err := a.countWrites(ctx, backup, &r)
	if err == nil {
		err = a.countWritesOfOtherCaches(ctx, backup, &r)
	}
	if len(r.Unknown) > 0 {
		restore = append(restore, "--drop-unreadable")
	}
	if err != nil {
		r.Unknown = append(r.Unknown, oneLine(err))
	}
	r.Complete = len(r.Unknown) == 0
	r.Restore = view.ShellLine(restore...)
	return r
}

// restoreTargetArgs returns the arguments that name the cache of which a backup was made.
func restoreTargetArgs(target *source.Query) []string {
	switch {
	case target == nil:
		return []string{"TARGET"}
	case target.CDP == "":
		return []string{target.Path}
	case target.CDPProfile == "":
		return []string{"--cdp", target.CDP, "--origin", target.Origin}
	}
	return []string{"--cdp", target.CDP, "--cdp-profile", target.CDPProfile, "--origin", target.Origin}
}

// countWrites fills in the fields of r that come from the backup's rows, and from those deleted in its old files.
func (a *app) countWrites(ctx context.Context, backup *source.Backup, r *report.Backup) error {
	flags := newSourceFlags()
	found, err := a.find(ctx, flags, location{path: cmp.Or(backup.Path, backup.Kept)})
	if err != nil {
		return err
	}
	defer found.Close()
	a.progress.Step("Reading the backup " + backup.ID)
	in := &input{sourceFlags: flags}
	in.cache, err = found.One()
	if err != nil {
		return err
	}
	in.db, err = in.cache.Read(ctx)
	if err != nil {
		return err
	}
	r.Origin = in.db.Origin
	r.Database = in.db.Name
	r.Unknown = in.db.Problems()
	if flags.kinds.of(in.db) == nil {
		return nil // another app's database has no writes that can be counted
	}
	loaded, err := in.load(backup.Time)
	if err != nil {
		return err
	}
	if backup.Kept != "" {
		in.deleted, err = in.cache.Remnants(ctx, migrate.AlreadyInLog(in.db), backup.Kept)
	}
	r.Pending = new(loaded.pendingCount())
	r.MaybeLost = new(countRecoveredWrites(loaded.recover(in.deleted)))
	return err
}

// countWritesOfOtherCaches adds the writes that may have been lost from the origin's other caches. A change replaces
// the files of all of an origin's databases, so their deleted rows are left only in the old files too.
func (a *app) countWritesOfOtherCaches(ctx context.Context, backup *source.Backup, r *report.Backup) error {
	if backup.Kept == "" {
		return nil
	}
	flags := newSourceFlags()
	flags.allDatabases = true
	found, err := a.find(ctx, flags, location{path: backup.Kept})
	if err != nil {
		return err
	}
	defer found.Close()
	for _, cache := range found.Caches {
		if cache.Name == r.Database {
			continue
		}
		in := &input{sourceFlags: flags, cache: cache}
		in.db, err = cache.Read(ctx)
		if err != nil {
			return err
		}
		loaded, err := in.load(backup.Time)
		if err != nil {
			continue // another app's database has no writes that can be counted
		}
		in.deleted, err = cache.Remnants(ctx, migrate.AlreadyInLog(in.db))
		if err != nil {
			return err
		}
		count := countRecoveredWrites(loaded.recover(in.deleted))
		if r.MaybeLost != nil {
			count += *r.MaybeLost
		}
		r.MaybeLost = &count
	}
	return nil
}

// countRecoveredWrites counts the writes that a recovery puts back into the outbox.
func countRecoveredWrites(recovery *migrate.Recovery) (count int) {
	for _, row := range recovery.Rows {
		if row.PutBack && (row.InBuffer || row.Store != replay.WAL) {
			count++
		}
	}
	return count
}
