package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// The warnings for each state that a swap can be found in. %s is the swap's folder.
const (
	warnRunning    = "another recached process is changing this store now"
	warnSuperseded = "a change was interrupted while it replaced the store's files, " +
		"and the browser has since made a new store. " +
		"The old one is in %s. Keep that folder until its rows are restored. " +
		"If the app has written to the new store, restoring first shows which rows it would replace"
	warnHalfDone = "a change was interrupted while it replaced the store's files, " +
		"and this is the cache from before that change. " +
		"The browser cannot find this cache and would start an empty one, so restore it before starting the browser"
	warnUncommitted = "a change was interrupted before it took effect. " +
		"The cache is intact, and the next change removes the leftover folder %s"
	warnCommitted = "a change was interrupted just after it took effect. " +
		"The cache is intact, and the next change removes the leftover folder %s"
)

// supersededSwaps returns the swaps that were interrupted with the old store moved away, after which a browser made
// this store in its place. The old store may have had either format.
func (s *Store) supersededSwaps() []swap {
	inThisFormat, _ := s.swaps()
	inOtherFormat, _ := s.otherFormat().swaps()
	return append(inThisFormat, inOtherFormat...)
}

func (s swap) oldStore(ctx context.Context) *Store {
	return newStore(ctx, s.oldPath(s.mainPart()), s.format)
}

// Interruptions implements [driver.Swapper].
func (s *Store) Interruptions(ctx context.Context) (found []driver.Interruption) {
	for _, killed := range s.supersededSwaps() {
		found = append(found, killed.describeHalfDone(ctx, fmt.Sprintf(warnSuperseded, killed.folder)))
	}
	current := s.currentSwap()
	switch {
	case !files.Exists(current.journalPath()):
	case files.LockIsHeld(s.mainPath()):
		found = append(found, driver.Interruption{Warning: warnRunning})
	case current.halfDone():
		found = append(found, current.describeHalfDone(ctx, warnHalfDone))
	case current.uncommitted():
		found = append(found, driver.Interruption{Warning: fmt.Sprintf(warnUncommitted, current.folder)})
	default:
		found = append(found, current.describe(fmt.Sprintf(warnCommitted, current.folder)))
	}
	return found
}

// describe returns the report of an interrupted swap: the warning, which database was being changed, and where its
// backup is.
func (s swap) describe(warning string) driver.Interruption {
	record, _ := s.readJournal() // if it cannot be read, no backup is named
	return driver.Interruption{Warning: warning, Backup: record.Backup, Changed: record.Database}
}

// describeHalfDone is like [swap.describe], for a swap that has moved the old store away. It adds where that store
// is, and which databases it holds.
func (s swap) describeHalfDone(ctx context.Context, warning string) driver.Interruption {
	found := s.describe(warning)
	found.OldStore = s.oldPath(s.mainPart())
	found.LacksBlobs = slices.ContainsFunc(s.parts, s.leftInPlace)
	found.Superseded = s.superseded()
	databases, _ := s.oldStore(ctx).Catalog(ctx) // any damage is reported when the old store is read
	for _, db := range databases {
		found.Databases = append(found.Databases, db.Name)
	}
	return found
}

// RestoreTarget implements [driver.Swapper]. It returns the profile's path if there is one, because the store's own
// path changes if the browser makes a store in the other format. Symbolic links are not resolved, since the
// browser's lock file may be found only through them.
func (s *Store) RestoreTarget() string {
	return cmp.Or(s.profile().asNamed, files.Absolute(s.info.Path))
}

// CleanUp implements [driver.Swapper]. If a browser made this store after an interrupted swap, that swap's folder
// holds the old store. It is removed only once all of the old rows are in this store.
func (s *Store) CleanUp(ctx context.Context) error {
	if err := s.currentSwap().cleanUp(); err != nil {
		return err
	}
	for _, killed := range slices.Backward(s.supersededSwaps()) {
		holdsLaterSwap := files.Exists(killed.next().journalPath())
		if holdsLaterSwap || !s.holdsRowsOf(ctx, killed.oldStore(ctx)) {
			continue
		}
		if err := killed.remove(); err != nil {
			return err
		}
	}
	return nil
}

// markSuperseded creates the folder "next" in each of [Store.supersededSwaps], to record that a browser has made a
// store since. Otherwise those swaps would be rolled back by mistake while a new swap has this store moved away.
func (s *Store) markSuperseded() (err error) {
	for _, killed := range s.supersededSwaps() {
		err = errors.Join(err, os.MkdirAll(killed.next().folder, 0o700), files.SyncDir(killed.folder))
	}
	return err
}

// holdsRowsOf reports whether s has every row of every database in old.
// It is false if old has a row that cannot be read, such as a Blob, since that cannot have been restored.
func (s *Store) holdsRowsOf(ctx context.Context, old *Store) bool {
	databases, err := old.Catalog(ctx)
	if err != nil {
		return false
	}
	for _, listed := range databases {
		oldRows, oldErr := old.Read(ctx, listed.Name)
		current, err := s.Read(ctx, listed.Name)
		if oldErr != nil || err != nil || len(oldRows.Problems()) > 0 || !containsAll(current, oldRows) {
			return false
		}
	}
	return true
}

// containsAll reports whether db has every row of subset, with the same value.
func containsAll(db, subset *idbdump.Database) bool {
	for _, store := range subset.Stores {
		for wanted, found := range idbdump.Pairs(store.Rows, db.Rows(store.Name)) {
			if wanted != nil && (found == nil || !found.Value.Equal(wanted.Value)) {
				return false
			}
		}
	}
	return true
}
