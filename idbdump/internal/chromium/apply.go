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
	"recached/internal/memory"
)

// Prepare fails if the profile is in use.
func (s *Store) Prepare(_ context.Context, options driver.Options) (driver.Status, error) {
	profile := s.profile().resolved
	if options.KeepIn != "" && profile != "" && files.Inside(options.KeepIn, profile) {
		err := driver.UsageError(driver.ErrNeedsOtherBackup, "the backup would lie inside the profile %s", profile)
		return driver.Status{}, err
	}
	status := driver.Status{Interrupted: s.currentSwap().begun()}
	status.Swaps = status.Interrupted || len(s.existingParts(s.livePath)) > 0 // a new store replaces nothing
	err := s.checkClosed()
	if options.DryRun {
		_, noBrowser := chooseBrowser(s, options)
		status.Obstacle = cmp.Or(err, noBrowser)
		return status, nil
	}
	return status, err
}

// Apply makes the edit in a temporary profile, checks the resulting files, and swaps them in.
// The old store stays in the swap's folder until [Store.CleanUp].
func (s *Store) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options driver.Options) error {
	after, err := edit.Apply(before)
	if err != nil {
		return err
	}
	mustKeep, err := s.format.invariants(s, before.Name)
	if err != nil {
		return err
	}
	temp, err := newTempProfile(s, before.Origin, options)
	if err != nil {
		return err
	}
	defer temp.remove()
	if err := temp.change(ctx, before, after, edit, mustKeep); err != nil {
		return err
	}
	options.Report("Verifying the new store")
	err = temp.verify(ctx, after, mustKeep)
	if errors.Is(err, memory.ErrShort) { // that is no fault of the browser
		return err
	}
	if err != nil {
		err = fault.Errorf(driver.ErrNeedsOtherBrowser,
			"%w. %s may not be the browser that this profile belongs to", err, temp.program)
		return errors.Join(ctx.Err(), cmp.Or(temp.checkSpace(spaceForBrowser), err))
	}
	options.Report("Swapping it in")
	next := s.currentSwap()
	if err := s.stage(ctx, temp.store, options.KeepIn); err != nil {
		return errors.Join(err, next.remove())
	}
	return next.run(next.steps(journal{Backup: options.Backup, Database: before.Name}))
}

// verify reads the changed copy from disk. It checks that the changed database equals after, and that nothing in
// mustKeep has changed.
func (p *tempProfile) verify(ctx context.Context, after *idbdump.Database, mustKeep invariants) error {
	if !files.Exists(p.store.paths()[0]) {
		return fmt.Errorf("the browser did not write the changed copy in the %s format", p.store.format.name())
	}
	result, err := p.store.format.invariants(p.store, after.Name)
	switch {
	case err != nil:
		return err
	case mustKeep.dataVersion != 0 && result.dataVersion != mustKeep.dataVersion:
		return fmt.Errorf("the store's data version, which says what browser wrote it, would change from %#x to %#x, "+
			"which can make the profile's own browser erase the store", mustKeep.dataVersion, result.dataVersion)
	case !maps.Equal(result.others, mustKeep.others):
		return errors.New("the change would also alter the origin's other databases")
	}
	got, err := p.store.Read(ctx, after.Name)
	if errors.Is(err, memory.ErrShort) {
		return err
	}
	if err != nil {
		// Keep only the text of err. If the database is missing from the copy, a wrapped error would make the
		// caller think that it is missing from the user's store.
		return fmt.Errorf("the result could not be read back: %s", err.Error())
	}
	return driver.CheckResult(got, after)
}

// stage prepares the swap. It saves a copy of the store in the folder keepIn, if one is given, and copies
// replacement into the swap's folder. Then it checks once more that no browser has opened or written to the store.
func (s *Store) stage(ctx context.Context, replacement *Store, keepIn string) error {
	if err := s.copyTo(keepIn); err != nil {
		return fmt.Errorf("keep the old store in %s: %w", keepIn, files.Cause(err))
	}
	if err := s.markSuperseded(); err != nil {
		return err
	}
	for i, part := range s.parts {
		path := replacement.paths()[i]
		if !files.Exists(path) {
			continue
		}
		if err := files.Copy(path, s.currentSwap().newPath(part)); err != nil {
			return fmt.Errorf("copy the new store into the profile: %w", err)
		}
	}
	if err := errors.Join(ctx.Err(), s.checkClosed()); err != nil {
		return err
	}
	if files.StampOf(s.paths()...) != s.lastRead {
		return fault.Errorf(idbdump.ErrBusy, "the store's files changed after they were read. Try again")
	}
	return nil
}

// copyTo copies the store's folders into a new folder. It does nothing if folder is "" or there is no store yet.
func (s *Store) copyTo(folder string) error {
	if folder == "" || !files.Exists(s.mainPath()) {
		return nil
	}
	return files.CreateWith(folder, func(temp string) error {
		for _, part := range s.existingParts(s.livePath) {
			if err := files.Copy(s.livePath(part), filepath.Join(temp, part)); err != nil {
				return err
			}
		}
		return nil
	})
}
