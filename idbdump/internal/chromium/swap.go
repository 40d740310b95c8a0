package chromium

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recached/internal/files"
)

const (
	swapSuffix     = ".recached-swap"
	journalName    = "journal.json"
	journalFormat  = "recached-swap/1"
	maxJournalSize = 1 << 20
)

// A swap replaces a store's folders with new ones, in a way that can be undone if the process is killed. Each of
// those folders is called a part, and the main part is the one with the rows (see [layout]). A swap works in a
// folder of its own beside them:
//
//	new/PART       the checked replacement, until it is moved in
//	old/PART       the original
//	journal.json   written before anything is moved
//	next/          the folder of a later swap, if this one was interrupted and a browser then made a new store
//
// The main part is moved out first and moved in last, and that last rename commits the swap.
// So a swap is half done exactly while both new and old hold the main part. A half-done swap is rolled back.
//
// A browser that finds no main part makes a new store, and deletes the blobs beside it. So the blobs
// are copied to old before the main part is moved out, and copied back before it is moved back.
type swap struct {
	layout
	folder string
}

// A step is one operation on the files. The process may be killed between any two.
type step = func() error

// A journal marks a swap as begun, and says what is needed to undo it.
type journal struct {
	Format string `json:"format"`
	// OldParts names the folders that the store had before the swap.
	OldParts []string `json:"had"`
	// Backup is the dump of the old rows of Database, which is the database that was being changed.
	Backup   string `json:"backup,omitempty"`
	Database string `json:"database,omitempty"`
}

// swaps returns the store's interrupted swaps that can no longer be rolled back (see [swap.superseded]), oldest
// first. It also returns the swap that comes after them, which may not have begun.
func (l layout) swaps() (superseded []swap, current swap) {
	current = swap{layout: l, folder: l.mainPath() + swapSuffix}
	for current.superseded() {
		superseded = append(superseded, current)
		current = current.next()
	}
	return superseded, current
}

func (l layout) currentSwap() swap {
	_, current := l.swaps()
	return current
}

func (s swap) next() swap                 { return swap{layout: s.layout, folder: filepath.Join(s.folder, "next")} }
func (s swap) journalPath() string        { return filepath.Join(s.folder, journalName) }
func (s swap) oldFolder() string          { return filepath.Join(s.folder, "old") }
func (s swap) oldPath(part string) string { return filepath.Join(s.oldFolder(), part) }
func (s swap) newPath(part string) string { return filepath.Join(s.folder, "new", part) }

// begun reports whether the swap's folder holds anything. An empty one is only the marker that
// [Store.markSuperseded] leaves in the folder of an earlier swap.
func (s swap) begun() bool {
	entries, _ := os.ReadDir(s.folder) // usually there is no folder
	return len(entries) > 0
}

// uncommitted reports whether the new store's main folder is still waiting to be moved into the profile.
func (s swap) uncommitted() bool { return files.Exists(s.newPath(s.mainPart())) }

// halfDone reports whether the old store has been moved out and the new one not yet in, so a browser finds neither.
func (s swap) halfDone() bool {
	return files.Exists(s.journalPath()) && files.Exists(s.oldPath(s.mainPart())) && s.uncommitted()
}

// superseded reports whether a browser made a new store, in either format, while the swap was half done. The old
// store and the browser's may then both hold writes, so the swap is never rolled back. The folder "next" also
// counts as proof, because the browser's store is absent for a moment while a later swap replaces it.
func (s swap) superseded() bool {
	return s.halfDone() && (files.Exists(s.next().folder) || s.holdsStore() || s.otherFormat().holdsStore())
}

func (s swap) readJournal() (journal, error) {
	var record journal
	data, err := files.ReadLimited(s.journalPath(), maxJournalSize, nil)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Format != journalFormat {
		err = fmt.Errorf("it has format %q and this build reads %q. Use a newer recached", record.Format, journalFormat)
	}
	return record, err
}

func (s swap) writeJournal(record journal) error {
	// The path of the backup need not be UTF-8.
	write := func(w io.Writer) error { return json.MarshalWrite(w, record, jsontext.AllowInvalidUTF8(true)) }
	if err := files.Replace(s.journalPath(), write, nil); err != nil {
		return err
	}
	return s.giveToOwner(s.folder)
}

// leftInPlace reports whether one of the old store's folders was never saved in the swap's folder "old". That
// happens if the first release of recached was killed after it moved the main folder but before the blobs.
func (s swap) leftInPlace(part string) bool {
	record, err := s.readJournal()
	return !files.Exists(s.oldPath(part)) && (err != nil || slices.Contains(record.OldParts, part))
}

// pathToRead returns where to read one of the store's folders. During a half-done swap, that is the folder from
// before the swap.
func (s swap) pathToRead(part string) string {
	if !s.halfDone() || s.leftInPlace(part) {
		return s.livePath(part)
	}
	return s.oldPath(part)
}

// existingParts returns the names of those of the store's folders that exist on disk. pathOf turns a name into the
// path to check: [layout.livePath] for the store in use, or [swap.newPath] for its replacement.
func (l layout) existingParts(pathOf func(part string) string) []string {
	return slices.DeleteFunc(slices.Clone(l.parts), func(part string) bool { return !files.Exists(pathOf(part)) })
}

// steps returns the steps that put the new parts in place. record says where the backup is.
func (s swap) steps(record journal) []step {
	record.Format = journalFormat
	record.OldParts = s.existingParts(s.livePath)
	steps := []step{func() error { return os.Mkdir(s.oldFolder(), 0o700) }}
	var moveOut []step
	for _, part := range record.OldParts {
		destination := s.oldPath(part)
		if part != s.mainPart() {
			steps = append(steps, func() error { return s.copyAsOwner(s.livePath(part), s.oldPath(part)) })
			// The folder "old" already has a copy of the blobs, so the originals only need to be out of the way.
			destination = filepath.Join(s.folder, part)
		}
		moveOut = append(moveOut, func() error { return files.Rename(s.livePath(part), destination) })
	}
	steps = append(steps, func() error { return s.writeJournal(record) })
	steps = append(steps, moveOut...)
	for _, part := range slices.Backward(s.existingParts(s.newPath)) {
		steps = append(steps, func() error { return files.Rename(s.newPath(part), s.livePath(part)) })
	}
	return steps
}

// run carries out the steps in order. If one fails before the new store is in place, it puts the old store back.
func (s swap) run(steps []step) error {
	for _, take := range steps {
		err := take()
		if err != nil && s.uncommitted() {
			return errors.Join(fmt.Errorf("replace the store with the changed copy: %w", err), s.cleanUp())
		}
	}
	return nil
}

// rollBackSteps returns the steps that undo a half-done swap. The main folder is moved back last, so a rollback
// that is interrupted leaves the swap half done, and can be run again.
func (s swap) rollBackSteps() (steps []step) {
	for _, part := range slices.Backward(s.parts) {
		if s.leftInPlace(part) {
			continue
		}
		steps = append(steps, func() error { return os.RemoveAll(s.livePath(part)) })
		if part == s.mainPart() {
			steps = append(steps, func() error { return files.Rename(s.oldPath(part), s.livePath(part)) })
		} else if files.Exists(s.oldPath(part)) {
			steps = append(steps, func() error { return s.copyAsOwner(s.oldPath(part), s.livePath(part)) })
		}
	}
	return steps
}

// cleanUp rolls back the swap if it is half done, and removes its folder. It does neither if a browser has since
// made a new store, because the folder may then hold the only copy of the old rows.
func (s swap) cleanUp() error {
	if s.superseded() {
		return nil
	}
	if s.halfDone() {
		if _, err := s.readJournal(); err != nil {
			return fmt.Errorf("read the journal of an interrupted swap, %s: %w", s.journalPath(), err)
		}
		for _, take := range s.rollBackSteps() {
			if err := take(); err != nil {
				return fmt.Errorf("put the cache back from %s: %w", s.oldFolder(), err)
			}
		}
	}
	return s.remove()
}

// remove deletes the swap's folder. The journal goes first, so that a partly deleted folder is never taken for a
// swap that must be rolled back.
func (s swap) remove() error {
	if err := os.RemoveAll(s.journalPath()); err != nil {
		return err
	}
	return os.RemoveAll(s.folder)
}
