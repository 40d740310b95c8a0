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
	swapSuffix    = ".recached-swap"
	journalName   = "journal.json"
	journalFormat = "recached-swap/1"
)

// A swap replaces a store's parts through a folder beside them:
//
//	new/PART       the verified replacement, until it is moved in
//	old/PART       the original
//	journal.json   written before anything moves
//	next/          the folder of a later swap, if a browser overtook this one
//
// The first part moves out first and in last, and that last rename is the commit. So a swap is
// half done exactly while both folders hold the first part, and is then rolled back.
//
// A browser that finds no first part makes a new store, and deletes the blobs beside it. So the
// blobs are copied to old before the first part moves out, and copied back before it returns.
type swap struct {
	layout
	folder string
}

// anyPath lets a journal be written although the path of the backup is not UTF-8.
var anyPath = jsontext.AllowInvalidUTF8(true)

type journal struct {
	Format string `json:"format"`
	// Had lists the parts that the old store had.
	Had []string `json:"had"`
	// Backup is the dump of the old rows of Database, the one that was being changed.
	Backup   string `json:"backup,omitempty"`
	Database string `json:"database,omitempty"`
}

// swaps returns the swaps that a browser overtook, oldest first, and the one after them, which may not have begun.
func (l layout) swaps() (overtaken []swap, current swap) {
	current = swap{l, l.live(l.parts[0]) + swapSuffix}
	for current.overtaken() {
		overtaken = append(overtaken, current)
		current = current.next()
	}
	return overtaken, current
}

func (l layout) swap() swap {
	_, current := l.swaps()
	return current
}

func (w swap) next() swap                { return swap{w.layout, filepath.Join(w.folder, "next")} }
func (w swap) journal() string           { return filepath.Join(w.folder, journalName) }
func (w swap) old(part string) string    { return filepath.Join(w.folder, "old", part) }
func (w swap) staged(part string) string { return filepath.Join(w.folder, "new", part) }

// begun reports whether the folder holds anything. An empty one only marks an earlier swap as overtaken.
func (w swap) begun() bool {
	entries, _ := os.ReadDir(w.folder) // usually there is no folder
	return len(entries) > 0
}

func (w swap) halfDone() bool {
	return files.Exists(w.journal()) && files.Exists(w.old(w.parts[0])) && files.Exists(w.staged(w.parts[0]))
}

// overtaken reports whether a browser made a new store, in either format, while the swap was half done.
// Both stores may hold writes, so such a swap is never rolled back. Its next folder keeps that true
// while a later swap has moved the browser's store away.
func (w swap) overtaken() bool {
	return w.halfDone() && (files.Exists(w.next().folder) || w.holdsStore() || w.otherFormat().holdsStore())
}

func (w swap) readJournal() (j journal, err error) {
	data, err := files.ReadLimited(w.journal(), 1<<20, nil)
	if err == nil {
		err = json.Unmarshal(data, &j)
	}
	if err == nil && j.Format != journalFormat {
		err = fmt.Errorf("it has format %q and this build reads %q; use a newer recached", j.Format, journalFormat)
	}
	return j, err
}

// leftInPlace reports whether a part of the old store never reached old. Only the first release left blobs so.
func (w swap) leftInPlace(part string) bool {
	j, err := w.readJournal()
	return !files.Exists(w.old(part)) && (err != nil || slices.Contains(j.Had, part))
}

// locate returns where a part of the store lies, as it was before any half-done swap.
func (w swap) locate(part string) string {
	if !w.halfDone() || w.leftInPlace(part) {
		return w.live(part)
	}
	return w.old(part)
}

// steps returns what puts the staged parts in place. j says where the backup is.
func (w swap) steps(j journal) []func() error {
	present := func(path func(string) string) []string {
		return slices.DeleteFunc(slices.Clone(w.parts), func(part string) bool { return !files.Exists(path(part)) })
	}
	j.Format, j.Had = journalFormat, present(w.live)
	steps := []func() error{func() error { return os.Mkdir(w.old(""), 0o700) }}
	var moveOut []func() error
	for _, part := range j.Had {
		to := w.old(part)
		if part != w.parts[0] {
			steps = append(steps, func() error { return w.copyAsOwner(w.live(part), w.old(part)) })
			to = filepath.Join(w.folder, part)
		}
		moveOut = append(moveOut, func() error { return files.Rename(w.live(part), to) })
	}
	steps = append(steps, func() error { return w.writeJournal(j) })
	steps = append(steps, moveOut...)
	for _, part := range slices.Backward(present(w.staged)) {
		steps = append(steps, func() error { return files.Rename(w.staged(part), w.live(part)) })
	}
	return steps
}

func (w swap) writeJournal(j journal) error {
	err := files.Replace(w.journal(), func(out io.Writer) error { return json.MarshalWrite(out, j, anyPath) }, nil)
	if err != nil {
		return err
	}
	return w.giveToOwner(w.folder)
}

// run takes the steps. Unless the commit happened, it puts the old store back.
func (w swap) run(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil && files.Exists(w.staged(w.parts[0])) {
			return errors.Join(fmt.Errorf("swap the new store in: %w", err), w.settle())
		}
	}
	return nil
}

// rollBackSteps undo a half-done swap, and leave it half done until the last of them.
func (w swap) rollBackSteps() (steps []func() error) {
	for _, part := range slices.Backward(w.parts) {
		if w.leftInPlace(part) {
			continue
		}
		steps = append(steps, func() error { return os.RemoveAll(w.live(part)) })
		if part == w.parts[0] {
			steps = append(steps, func() error { return files.Rename(w.old(part), w.live(part)) })
		} else if files.Exists(w.old(part)) {
			steps = append(steps, func() error { return w.copyAsOwner(w.old(part), w.live(part)) })
		}
	}
	return steps
}

// settle rolls back a half-done swap, and removes the folder. It leaves an overtaken swap alone.
func (w swap) settle() error {
	if w.overtaken() {
		return nil
	}
	if w.halfDone() {
		if _, err := w.readJournal(); err != nil {
			return fmt.Errorf("read the journal of an interrupted swap, %s: %w", w.journal(), err)
		}
		for _, step := range w.rollBackSteps() {
			if err := step(); err != nil {
				return fmt.Errorf("put the cache back from %s: %w", w.old(""), err)
			}
		}
	}
	return w.remove()
}

// remove starts with the journal, so that a folder which is half removed is never rolled back.
func (w swap) remove() error {
	if err := os.RemoveAll(w.journal()); err != nil {
		return err
	}
	return os.RemoveAll(w.folder)
}
