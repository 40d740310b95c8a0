package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/driver"
	"recached/internal/files"
	"recached/internal/words"
)

// An Interruption is a change of a closed profile that was killed while it swapped the store's folders.
type Interruption struct {
	// Warning says what state the store is in. It is also among the Warnings of the store's caches.
	Warning string
	// Target and Label are the Path and Origin of a [Query] that finds the store.
	Target, Label string
	// Restores say how to get back each database as it was before the change.
	Restores []Restore
}

// A Restore says where the old rows of one database are.
type Restore struct {
	// Database is its name, and From the path of a backup or of the old store.
	Database, From string
	// Incomplete is set if From has rows that cannot be read. The killed change was allowed to drop them.
	Incomplete bool
}

const (
	warnBlobsAtRisk = ". A browser deletes the old store's large values as it starts, but the change's backup has them"
	warnNoRestore   = ". No command can restore all of %s, since some values cannot be read or kept in a dump. " +
		"To get those back, close the browser, and put the folders in %s in place of the new store's"
)

// interruptionsIn describes the killed changes of a store.
func (f *Found) interruptionsIn(ctx context.Context, store driver.Store) (found []Interruption) {
	swapper, ok := store.(driver.Swapper)
	if !ok {
		return nil
	}
	for _, killed := range swapper.Interruptions(ctx) {
		killed = f.withBackup(killed)
		interruption := Interruption{Target: swapper.RestoreTarget(), Label: store.Info().Label()}
		if f.whyReadOnly == "" {
			var unrestorable []string
			interruption.Restores, unrestorable = f.restoresAfter(ctx, killed)
			if len(unrestorable) > 0 {
				killed.Warning += fmt.Sprintf(warnNoRestore, words.Some(unrestorable), filepath.Dir(killed.OldStore))
			}
		}
		interruption.Warning = f.userPaths(killed.Warning)
		found = append(found, interruption)
	}
	return found
}

// withBackup adds the backup to the warning, if it still exists.
// If the old store has lost its blobs, it looks for a whole copy of it to restore from.
func (f *Found) withBackup(killed driver.Interruption) driver.Interruption {
	if !files.Exists(killed.Backup) {
		killed.Backup = ""
	}
	backup := killed.Backup
	if killed.LacksBlobs {
		wholeCopy := f.state.keptCopyOf(killed.OldStore)
		if wholeCopy == "" {
			killed.Warning += warnBlobsAtRisk
		} else {
			killed.OldStore = wholeCopy
			backup = strings.TrimSuffix(filepath.Dir(wholeCopy), keptSuffix)
		}
	}
	if backup != "" {
		killed.Warning += ". The backup is " + backup
	}
	return killed
}

// restoresAfter returns the restores that would lose nothing, and the databases for which there is no such restore.
func (f *Found) restoresAfter(
	ctx context.Context, killed driver.Interruption,
) (restores []Restore, unrestorable []string) {
	names := killed.Databases
	if killed.Changed != "" { // put the changed database first
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == killed.Changed })
		names = append([]string{killed.Changed}, others...)
	}
	for _, name := range names {
		restore := Restore{Database: name, From: killed.OldStore}
		if name == killed.Changed && killed.Backup != "" {
			restore.From = killed.Backup
		}
		if restore.From == "" {
			continue
		}
		restore.Incomplete = !f.canReadEveryRow(ctx, restore)
		if restore.Incomplete && name != killed.Changed {
			unrestorable = append(unrestorable, name)
			continue
		}
		restores = append(restores, restore)
		if !killed.Superseded {
			// One restore is enough, since any change first moves the whole old store back.
			return restores, nil
		}
	}
	return restores, unrestorable
}

func (f *Found) canReadEveryRow(ctx context.Context, restore Restore) bool {
	found, err := Find(ctx, Query{Path: restore.From, Name: restore.Database, Getenv: f.query.Getenv})
	if err != nil {
		return false
	}
	defer found.Close()
	cache, err := found.One()
	if err != nil {
		return false
	}
	db, err := cache.Read(ctx)
	return err == nil && len(db.Problems()) == 0
}

// keptCopyOf returns the newest copy of a store among the backups in the state folder, or "".
// It compares contents, because the first release did not name the backup in a swap's journal.
func (s stateFolder) keptCopyOf(store string) string {
	backups, err := s.backups()
	if err != nil {
		return ""
	}
	entries, _ := os.ReadDir(backups) // with no folder there is no copy
	for _, entry := range slices.Backward(entries) {
		kept := filepath.Join(backups, entry.Name(), filepath.Base(store))
		if strings.HasSuffix(entry.Name(), keptSuffix) && files.SameContent(kept, store) {
			return kept
		}
	}
	return ""
}
