package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/chromium"
	"recached/idbdump/internal/place"
	"recached/internal/files"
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
type Restore struct{ Database, From string }

// interruptionsIn returns what killed changes have left in a place.
func (f *Found) interruptionsIn(ctx context.Context, p place.Place) (found []Interruption) {
	store, isStore := p.(*chromium.Store)
	if !isStore {
		return nil
	}
	site := store.Site()
	for _, left := range store.Interruptions(ctx) {
		left = withBackup(left)
		i := Interruption{Warning: f.shown(left.Warning), Label: site.Origin + site.Partition}
		// The profile stays the right target even if the browser makes a store in the other format.
		i.Target = cmp.Or(store.Profile(), files.Absolute(site.Path))
		if f.readOnly == "" {
			i.Restores = restoresOf(left)
		}
		found = append(found, i)
	}
	return found
}

// withBackup names the backup in the warning, if it still exists.
func withBackup(left place.Interruption) place.Interruption {
	if !files.Exists(left.Backup) {
		left.Backup = ""
	}
	backup := left.Backup
	if left.LacksBlobs {
		if kept := keptCopyOf(left.OldStore); kept != "" {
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

func restoresOf(left place.Interruption) (restores []Restore) {
	if left.Backup != "" {
		restores = append(restores, Restore{left.Changed, left.Backup})
	}
	for _, name := range left.Databases {
		if left.Backup == "" || name != left.Changed {
			restores = append(restores, Restore{name, left.OldStore})
		}
	}
	return restores
}

// keptCopyOf returns the newest copy of a store that lies with a backup in the user's state folder, or "".
// The first release did not name the backup in its journal.
func keptCopyOf(store string) string {
	backups, err := backupsFolder()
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
