package chromium

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"recached/idbdump"
	"recached/idbdump/internal/place"
	"recached/internal/fault"
	"recached/internal/files"
)

// Prepare fails if the profile is in use, and puts back a store that an interrupted swap moved away.
func (s *Store) Prepare(_ context.Context, options place.Options) (place.Traits, error) {
	if profile := s.Profile(); options.KeepIn != "" && profile != "" && files.Inside(options.KeepIn, profile) {
		return place.Traits{}, fault.Errorf(idbdump.ErrUsage, "the backup would lie inside the profile %s; give --backup a path outside it", profile)
	}
	if options.DryRun {
		return place.Traits{Swaps: true}, nil
	}
	if err := s.checkClosed(); err != nil {
		return place.Traits{}, err
	}
	return place.Traits{Swaps: true}, s.swap().settle()
}

// Apply makes the edit in a scratch profile, verifies the files that result, and swaps them in.
func (s *Store) Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options place.Options) error {
	after, err := edit.Apply(before)
	if err != nil {
		return err
	}
	if s.only != "" && s.only != sqliteName(before.Name) {
		return fault.Errorf(idbdump.ErrUsage, "%s is not under the name that a browser gives it; name the profile instead", s.site.Path)
	}
	around, err := s.format.surroundings(s, before.Name)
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
		return errors.Join(ctx.Err(), fmt.Errorf("%w, with %s; give --browser the program that this profile belongs to", err, work.program))
	}
	options.Report("Swapping it in")
	swap := s.swap()
	if err := s.stage(ctx, work.store, options.KeepIn); err != nil {
		return errors.Join(err, os.RemoveAll(swap.folder()))
	}
	return swap.run(swap.steps())
}

func (w *scratch) verify(ctx context.Context, after *idbdump.Database, before surroundings) error {
	if !files.Exists(w.store.paths()[0]) {
		return fmt.Errorf("the result is not in the %s format", w.store.format.name())
	}
	around, err := w.store.format.surroundings(w.store, after.Name)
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
	return place.Confirm(got, after)
}

// stage copies the new parts beside the store and the old ones to keepIn, and checks that nothing has changed.
func (s *Store) stage(ctx context.Context, fresh *Store, keepIn string) error {
	swap := s.swap()
	for i, part := range s.parts {
		if path := fresh.paths()[i]; files.Exists(path) {
			if err := files.Copy(path, swap.staged(part)); err != nil {
				return fmt.Errorf("copy the new store into the profile: %w", err)
			}
		}
		if keepIn != "" && files.Exists(swap.live(part)) {
			if err := files.Copy(swap.live(part), filepath.Join(keepIn, part)); err != nil {
				return fmt.Errorf("keep the old store: %w", err)
			}
		}
	}
	owner, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	if err := errors.Join(files.OwnLike(swap.folder(), owner), ctx.Err(), s.checkClosed()); err != nil {
		return err
	}
	if files.StampOf(s.paths()...) != s.asRead {
		return fault.Errorf(idbdump.ErrBusy, "the store's files changed after they were read; run the command again")
	}
	return nil
}
