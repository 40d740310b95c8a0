package chromium

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// overtakenSwaps returns the swaps whose old store this one has taken the place of, in either format.
func (s *Store) overtakenSwaps() []swap {
	own, _ := s.swaps()
	others, _ := s.otherFormat().swaps()
	return append(own, others...)
}

func (w swap) oldStore(ctx context.Context) *Store {
	return newStore(ctx, w.old(w.parts[0]), w.format)
}

// Interruptions describes what killed changes have left beside the store.
func (s *Store) Interruptions(ctx context.Context) (found []driver.Interruption) {
	for _, w := range s.overtakenSwaps() {
		found = append(found, w.interruption(ctx, fmt.Sprintf(
			"a change was interrupted while it swapped the store, and the browser has since made a new one. "+
				"The old one is in %s; keep that folder until its rows are restored. If the app has written since, restore first lists what it would replace", w.folder)))
	}
	switch w := s.swap(); {
	case !files.Exists(w.journal()):
	case files.Held(s.lockPath()):
		found = append(found, driver.Interruption{Warning: "another recached process is changing this store now"})
	case w.halfDone():
		found = append(found, w.interruption(ctx,
			"a change was interrupted while it swapped the store, and this is the cache from before it. "+
				"The browser cannot see it, and would start with an empty one, so restore it first"))
	case files.Exists(w.staged(w.parts[0])):
		found = append(found, driver.Interruption{
			Warning: "a change was interrupted before it took effect; the cache is whole, and the next change removes " + w.folder,
		})
	default:
		j, _ := w.readJournal() // without it, no backup is named
		found = append(found, driver.Interruption{
			Warning: "a change was interrupted just after it took effect; the cache is whole, and the next change removes " + w.folder,
			Backup:  j.Backup, Changed: j.Database,
		})
	}
	return found
}

// interruption says where the old rows of a half-done swap are.
func (w swap) interruption(ctx context.Context, warning string) driver.Interruption {
	j, _ := w.readJournal() // without it, no backup is named
	found := driver.Interruption{
		Warning: warning, Backup: j.Backup, Changed: j.Database,
		OldStore: w.old(w.parts[0]), LacksBlobs: slices.ContainsFunc(w.parts, w.leftInPlace),
	}
	found.Overtaken = w.overtaken()
	databases, _ := w.oldStore(ctx).Catalog(ctx) // restore reports any damage
	for _, outline := range databases {
		found.Databases = append(found.Databases, outline.Name)
	}
	return found
}

// CleanUp puts back a store that a killed change moved away, and removes the swap folders that are no longer needed.
func (s *Store) CleanUp(ctx context.Context) error {
	if err := s.swap().settle(); err != nil {
		return err
	}
	for _, w := range slices.Backward(s.overtakenSwaps()) {
		if files.Exists(w.next().journal()) || !s.holdsRowsOf(ctx, w.oldStore(ctx)) {
			continue
		}
		if err := w.remove(); err != nil {
			return err
		}
	}
	return nil
}

// markOvertaken makes sure that no earlier swap is rolled back while this store is moved away.
func (s *Store) markOvertaken() (err error) {
	for _, w := range s.overtakenSwaps() {
		err = errors.Join(err, os.MkdirAll(w.next().folder, 0o700), files.SyncDir(w.folder))
	}
	return err
}

// holdsRowsOf reports whether every row of every database in old has been restored to s.
// A row that cannot be read, such as a Blob, never has.
func (s *Store) holdsRowsOf(ctx context.Context, old *Store) bool {
	databases, err := old.Catalog(ctx)
	if err != nil {
		return false
	}
	for _, outline := range databases {
		was, failure := old.Read(ctx, outline.Name)
		is, err := s.Read(ctx, outline.Name)
		if failure != nil || err != nil || len(was.Problems()) > 0 || !hasEveryRow(is, was) {
			return false
		}
	}
	return true
}

func hasEveryRow(db, of *idbdump.Database) bool {
	for _, store := range of.Stores {
		for wanted, found := range idbdump.Pairs(store.Rows, db.Rows(store.Name)) {
			if wanted != nil && (found == nil || !found.Value.Equal(wanted.Value)) {
				return false
			}
		}
	}
	return true
}
