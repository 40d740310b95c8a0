package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/files"
)

// Backups is what the user's folder of backups holds.
type Backups struct {
	Folder string
	// List holds the backups, oldest first.
	List []*Backup
	// Others names what else is in the folder. This package cannot show that it wrote those, and never deletes them.
	Others []string
}

// A Backup is what one change saved at the path that [DefaultBackup] gave it.
type Backup struct {
	// Name is the dump's file name, and ID the random characters at its end.
	Name, ID string
	// Time and Action say when the change was made, and what it was.
	Time   time.Time
	Action string
	// Path is the dump, and Kept the folder with the browser's old files. Either is empty if it does not exist.
	Path, Kept string
	// Bytes is the size of both.
	Bytes int64
	// Target finds the cache that was changed. It is nil if that is not known, as for a backup of the first release.
	Target *Query
	// Protected, if not nil, says why the backup cannot be deleted.
	Protected error
	// Unchecked is set if a killed change may have left the only copy of a store's large values in Kept, and that store
	// could not be found to make sure.
	Unchecked bool

	found *Found
	// store is the file or folder that was changed. It is empty if that is not known, and for a running browser.
	store string
	// modified tells the order of backups that were made in the same second.
	modified time.Time
}

// backupName matches the names that [DefaultBackup] gives. Its groups are the time, the action and the random id.
var backupName = regexp.MustCompile(`^(\d{8}T\d{6}Z)-[\w.-]*-(\w+)-([a-z2-7]{4})\.json$`)

// FindBackups lists the backups in the user's state folder. It changes nothing. getenv is as in a [Query].
func FindBackups(ctx context.Context, getenv func(name string) string) (*Backups, error) {
	found, err := newFound(Query{Getenv: getenv})
	if err != nil {
		return nil, err
	}
	folder, err := found.state.backups()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	backups := &Backups{Folder: folder}
	for _, entry := range entries {
		_, isLock := files.PathOfLock(entry.Name())
		if !isLock && !files.IsUnfinished(entry.Name()) && !backups.add(found, entry) {
			backups.Others = append(backups.Others, entry.Name())
		}
	}
	slices.SortStableFunc(backups.List, func(a, b *Backup) int {
		return cmp.Or(a.Time.Compare(b.Time), a.modified.Compare(b.modified))
	})
	found.locateTargets(ctx, backups.List)
	checker := newSwapChecker(found)
	for _, backup := range backups.List {
		backup.Bytes = files.StampOf(backup.Path, backup.Kept).Bytes
		backup.Protected = backup.checkDeletable(ctx, checker)
	}
	return backups, ctx.Err()
}

// add lists an entry of the folder, and reports whether it is a backup's dump or kept folder.
func (all *Backups) add(found *Found, entry fs.DirEntry) bool {
	name, isKept := strings.CutSuffix(entry.Name(), keptSuffix)
	parts := backupName.FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	path := filepath.Join(all.Folder, entry.Name())
	made, err := time.Parse(backupTimeLayout, parts[1])
	if err != nil || isKept && !entry.IsDir() || !isKept && (!entry.Type().IsRegular() || !startsAsBackup(path)) {
		return false
	}
	position := slices.IndexFunc(all.List, func(b *Backup) bool { return b.Name == name })
	if position < 0 {
		position = len(all.List)
		all.List = append(all.List, &Backup{Name: name, Time: made, Action: parts[2], ID: parts[3], found: found})
	}
	backup := all.List[position]
	if isKept {
		backup.Kept = path
		return true
	}
	backup.Path = path
	if info, err := entry.Info(); err == nil {
		backup.modified = info.ModTime()
	}
	return true
}

// startsAsBackup reports whether a file begins as every backup does, so that one which is cut short still counts.
func startsAsBackup(path string) bool {
	const headSize = 4096
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize)) // what was read before an error is enough to tell
	return strings.HasPrefix(string(head), `{"format": "idbdump/`) && strings.Contains(string(head), `"undoes":`)
}

// checkDeletable fails if a change still needs the backup, or if someone has put files of their own into it.
func (b *Backup) checkDeletable(ctx context.Context, checker *swapChecker) error {
	if b.store != "" {
		if err := checker.checkSettled(ctx, b.store); err != nil {
			return err
		}
	}
	if b.Kept == "" {
		return nil
	}
	entries, err := os.ReadDir(b.Kept)
	if err != nil {
		return err
	}
	search := &Found{query: b.found.query}
	search.searchFolder(ctx, b.Kept)
	var storeFolders []string
	for _, store := range search.stores {
		storeFolders = append(storeFolders, store.Info().Files...)
	}
	for _, entry := range entries {
		isPartOfStore := func(path string) bool { return filepath.Base(path) == entry.Name() }
		if !entry.IsDir() || !slices.ContainsFunc(storeFolders, isPartOfStore) {
			return fault.Errorf(idbdump.ErrUsage,
				"%s is no part of a browser's store, and may be someone else's", filepath.Join(b.Kept, entry.Name()))
		}
	}
	// Only a store that has a second folder, for its large values, can be left without that by a swap.
	b.Unchecked = b.Target == nil && len(entries) > 1
	return nil
}

// Delete removes the dump and the kept folder for good. It first checks again what [Backup.Protected] says.
func (b *Backup) Delete(ctx context.Context) error {
	if err := b.checkDeletable(ctx, newSwapChecker(b.found)); err != nil {
		return err
	}
	for _, path := range []string{b.Kept, b.Path} {
		if path == "" {
			continue
		}
		if err := removeWhole(path); err != nil {
			return err
		}
	}
	b.found.state.forgetTarget(cmp.Or(b.Path, strings.TrimSuffix(b.Kept, keptSuffix)))
	return nil
}

// removeWhole takes a file or a folder's name away before it deletes it. If the process is killed, no half of a store
// is then left to be searched, and the next change removes the rest.
func removeWhole(path string) error {
	lock, err := files.AcquireIfPossible(path)
	if err != nil {
		return err
	}
	defer lock.Release()
	err = os.Rename(path, lock.Temp())
	if errors.Is(err, fs.ErrNotExist) { // another process was faster
		return nil
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(lock.Temp())
}
