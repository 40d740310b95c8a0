package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/files"
)

// Prepare fails if the profile is in use.
func (s *Store) Prepare(_ context.Context, options driver.Options) (driver.Status, error) {
	if profile := s.Profile(); options.KeepIn != "" && profile != "" && files.Inside(options.KeepIn, profile) {
		return driver.Status{}, fault.Mark(fault.Errorf(idbdump.ErrUsage, "the backup would lie inside the profile %s", profile), driver.ErrNeedsOtherBackup)
	}
	traits := driver.Status{Swaps: true, Interrupted: s.swap().begun()}
	if options.DryRun {
		return traits, nil
	}
	// This comes before the lock, which lies beside the file's folder, whatever folder that is.
	if s.onlyFile != "" && s.site.Origin == "" {
		return traits, errNoOrigin(s)
	}
	return traits, s.checkClosed()
}

// Apply makes the edit in a scratch profile, verifies the files that result, and swaps them in.
// The old store stays in the swap folder until [Store.CleanUp].
func (s *Store) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options driver.Options) error {
	after, err := edit.Apply(before)
	if err != nil {
		return err
	}
	if s.onlyFile != "" && s.onlyFile != sqliteName(before.Name) {
		return fault.Errorf(idbdump.ErrUsage, "%s is not under the name that a browser gives it; name the profile instead", s.site.Path)
	}
	around, err := s.format.invariants(s, before.Name)
	if err != nil {
		return err
	}
	work, err := newScratch(s, before.Origin, options)
	if err != nil {
		return err
	}
	defer work.remove()
	if err := work.change(ctx, before, after, edit, around); err != nil {
		return err
	}
	options.Report("Verifying the new store")
	if err := work.verify(ctx, after, around); err != nil {
		err = fault.Errorf(driver.ErrNeedsOtherBrowser, "%w. %s may not be the browser that this profile belongs to", err, work.program)
		return errors.Join(ctx.Err(), cmp.Or(work.checkRoom(browserNeeds), err))
	}
	options.Report("Swapping it in")
	swap := s.swap()
	if err := s.stage(ctx, work.store, options.KeepIn); err != nil {
		return errors.Join(err, swap.remove())
	}
	return swap.run(swap.steps(journal{Backup: options.Backup, Database: before.Name}))
}

func (w *scratch) verify(ctx context.Context, after *idbdump.Database, before invariants) error {
	if !files.Exists(w.store.paths()[0]) {
		return fmt.Errorf("the result is not in the %s format", w.store.format.name())
	}
	around, err := w.store.format.invariants(w.store, after.Name)
	switch {
	case err != nil:
		return err
	case before.dataVersion != 0 && around.dataVersion != before.dataVersion:
		return fmt.Errorf("the data-version stamp would change from %#x to %#x, which can make the profile's own browser erase the store", before.dataVersion, around.dataVersion)
	case !maps.Equal(around.others, before.others):
		return errors.New("the origin's other databases would not stay as they are")
	}
	got, err := w.store.Read(ctx, after.Name)
	if err != nil {
		return fmt.Errorf("the result could not be read back: %s", err.Error())
	}
	return driver.CheckResult(got, after)
}

// stage copies the new parts beside the store and the old ones to keepIn, and checks that nothing has changed.
func (s *Store) stage(ctx context.Context, fresh *Store, keepIn string) error {
	if err := s.keep(keepIn); err != nil {
		return fmt.Errorf("keep the old store in %s: %w", keepIn, files.Cause(err))
	}
	if err := s.markOvertaken(); err != nil {
		return err
	}
	for i, part := range s.parts {
		if path := fresh.paths()[i]; files.Exists(path) {
			if err := files.Copy(path, s.swap().staged(part)); err != nil {
				return fmt.Errorf("copy the new store into the profile: %w", err)
			}
		}
	}
	if err := errors.Join(ctx.Err(), s.checkClosed()); err != nil {
		return err
	}
	if files.StampOf(s.paths()...) != s.asRead {
		return fault.Errorf(idbdump.ErrBusy, "the store's files changed after they were read; run the command again")
	}
	return nil
}

// keep copies the store's parts into a new folder.
func (s *Store) keep(folder string) error {
	if folder == "" || !files.Exists(s.live(s.parts[0])) {
		return nil
	}
	return files.Publish(folder, func(temp string) error {
		for _, part := range s.parts {
			if !files.Exists(s.live(part)) {
				continue
			}
			if err := files.Copy(s.live(part), filepath.Join(temp, part)); err != nil {
				return err
			}
		}
		return nil
	})
}
