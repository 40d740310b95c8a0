package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/chromium"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
	"recached/internal/words"
)

// An Interruption is a change of a closed profile that was killed, and left its swap folder behind.
type Interruption struct {
	// Warning says what state the store is in. The store's caches have it among their own warnings too.
	Warning string
	// Target and Label choose the store, as a [Query]'s Path and Origin.
	Target, Label string
	// Restores say how to get back each database as it was before the change.
	Restores []Restore
}

// A Restore names a database, and the backup or store that holds its old rows.
type Restore struct {
	Database, From string
	// Incomplete means that From has rows that cannot be read, which the killed change had consent to drop.
	Incomplete bool
}

// interruptionsIn returns what killed changes have left in a place.
func (f *Found) interruptionsIn(ctx context.Context, p driver.Store) (found []Interruption) {
	store, isStore := p.(*chromium.Store)
	if !isStore {
		return nil
	}
	site := store.Info()
	for _, left := range store.Interruptions(ctx) {
		left = f.withBackup(left)
		i := Interruption{Label: site.Origin + site.Partition}
		// The profile stays the right target even if the browser makes a store in the other format.
		i.Target = cmp.Or(store.NamedProfile(), files.Absolute(site.Path))
		if f.readOnly == "" {
			var stranded []string
			i.Restores, stranded = restoresOf(ctx, left)
			if len(stranded) > 0 {
				left.Warning += fmt.Sprintf(". No command can restore all of %s, since some values cannot be read or kept in a dump; "+
					"for those, close the browser, and put the folders in %s in place of the new store's", words.Some(stranded), filepath.Dir(left.OldStore))
			}
		}
		i.Warning = f.shown(left.Warning)
		found = append(found, i)
	}
	return found
}

// withBackup names the backup in the warning, if it still exists.
func (f *Found) withBackup(left driver.Interruption) driver.Interruption {
	if !files.Exists(left.Backup) {
		left.Backup = ""
	}
	backup := left.Backup
	if left.LacksBlobs {
		if kept := f.state.keptCopyOf(left.OldStore); kept != "" {
			left.OldStore = kept
			backup = strings.TrimSuffix(filepath.Dir(kept), keptSuffix)
		} else {
			left.Warning += ". A browser deletes the old store's large values as it starts; the change's backup has them"
		}
	}
	if backup != "" {
		left.Warning += ". The backup is " + backup
	}
	return left
}

// restoresOf returns the restores that lose nothing, and the databases that have none.
func restoresOf(ctx context.Context, left driver.Interruption) (restores []Restore, stranded []string) {
	names := left.Databases
	if left.Changed != "" { // it comes first
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == left.Changed })
		names = append([]string{left.Changed}, others...)
	}
	for _, name := range names {
		restore := Restore{Database: name, From: left.OldStore}
		if name == left.Changed && left.Backup != "" {
			restore.From = left.Backup
		}
		if restore.From == "" {
			continue
		}
		restore.Incomplete = !readsWhole(ctx, restore)
		if restore.Incomplete && name != left.Changed {
			stranded = append(stranded, name)
			continue
		}
		restores = append(restores, restore)
		if !left.Overtaken { // any one restore puts the whole store back
			return restores, nil
		}
	}
	return restores, stranded
}

func readsWhole(ctx context.Context, restore Restore) bool {
	found, err := Find(ctx, Query{Path: restore.From, Name: restore.Database})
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

// keptCopyOf returns the newest copy of a store that lies with a backup in the user's state folder, or "".
// The first release did not name the backup in its journal.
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
