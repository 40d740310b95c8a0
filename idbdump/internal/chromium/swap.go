package chromium

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"recached/internal/files"
)

const (
	swapSuffix    = ".recached-swap"
	journalName   = "journal.json"
	journalFormat = "recached-swap/1"
)

// A swap replaces a store's parts by renames, through a folder beside them:
//
//	new/PART       the verified replacement, until it is moved in
//	old/PART       the original, once it is moved out
//	journal.json   written when new is whole
//
// The first part moves out first and in last, and that last rename is the commit. So a swap is
// half done exactly while both folders hold the first part, and is then rolled back.
type swap struct {
	dir   string
	parts []string
}

type journal struct {
	Format string `json:"format"`
	// Had lists the parts that the old store had.
	Had []string `json:"had"`
}

func (s *Store) swap() swap { return swap{s.dir, s.parts} }

func (w swap) folder() string            { return filepath.Join(w.dir, w.parts[0]+swapSuffix) }
func (w swap) journal() string           { return filepath.Join(w.folder(), journalName) }
func (w swap) live(part string) string   { return filepath.Join(w.dir, part) }
func (w swap) old(part string) string    { return filepath.Join(w.folder(), "old", part) }
func (w swap) staged(part string) string { return filepath.Join(w.folder(), "new", part) }

func (w swap) halfDone() bool {
	return files.Exists(w.journal()) && files.Exists(w.old(w.parts[0])) && files.Exists(w.staged(w.parts[0]))
}

// overtaken reports whether a browser has made a new store, in either format, in a half-done swap's gap.
func (w swap) overtaken() bool {
	id := strings.TrimSuffix(w.parts[0], ".indexeddb"+levelSuffix)
	return slices.ContainsFunc([]string{w.parts[0], id, levelFormat{}.layout(id)[0]}, func(name string) bool { return files.Exists(w.live(name)) })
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

// locate returns where a part of the store lies, as it was before any half-done swap.
func (w swap) locate(part string) string {
	if !w.halfDone() || files.Exists(w.live(w.parts[0])) {
		return w.live(part)
	}
	if j, err := w.readJournal(); files.Exists(w.old(part)) || err == nil && !slices.Contains(j.Had, part) {
		return w.old(part)
	}
	return w.live(part)
}

func (w swap) warning() string {
	switch {
	case !files.Exists(w.journal()):
		return ""
	case !w.halfDone():
		return "a change was interrupted and left its swap folder " + w.folder() + "; the cache is whole, and the next change clears up"
	case w.overtaken():
		return w.overtakenError().Error()
	}
	return "a change was interrupted in mid-swap, and this is the cache from before it, whole. The browser cannot see it: " +
		"before you start the browser, run the change again, which first puts it back"
}

func (w swap) overtakenError() error {
	return fmt.Errorf("a change was interrupted in mid-swap, and the browser has since made a new store; the earlier cache is whole in %s: "+
		"export it, and then move %s out of the profile", w.old(w.parts[0]), w.folder())
}

// steps returns the moves that put the staged parts in place.
func (w swap) steps() []func() error {
	present := func(path func(string) string) []string {
		return slices.DeleteFunc(slices.Clone(w.parts), func(part string) bool { return !files.Exists(path(part)) })
	}
	had := present(w.live)
	steps := []func() error{
		func() error { return os.Mkdir(w.old(""), 0o700) },
		func() error {
			return files.Replace(w.journal(), func(out io.Writer) error { return json.MarshalWrite(out, journal{journalFormat, had}) }, nil)
		},
	}
	for _, part := range had {
		steps = append(steps, func() error { return files.Rename(w.live(part), w.old(part)) })
	}
	for _, part := range slices.Backward(present(w.staged)) {
		steps = append(steps, func() error { return files.Rename(w.staged(part), w.live(part)) })
	}
	return steps
}

// run takes the steps. Unless the commit happened, it puts the old store back.
func (w swap) run(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil && files.Exists(w.staged(w.parts[0])) {
			return errors.Join(fmt.Errorf("swap the new store in: %w", err), w.settle())
		}
	}
	_ = w.settle() // the change is made, and readers point out a folder that stays
	return nil
}

// rollBackSteps undo a half-done swap, and leave it half done until the last of them.
func (w swap) rollBackSteps(j journal) (steps []func() error) {
	for _, part := range slices.Backward(w.parts) {
		movedOut := files.Exists(w.old(part))
		if files.Exists(w.live(part)) && (movedOut || !slices.Contains(j.Had, part)) {
			steps = append(steps, func() error { return files.Rename(w.live(part), w.staged(part)) })
		}
		if movedOut {
			steps = append(steps, func() error { return files.Rename(w.old(part), w.live(part)) })
		}
	}
	return steps
}

// settle rolls back a half-done swap, and removes the folder.
func (w swap) settle() error {
	if w.halfDone() {
		j, err := w.readJournal()
		if err != nil {
			return fmt.Errorf("read the journal of an interrupted swap, %s: %w", w.journal(), err)
		}
		if w.overtaken() {
			return w.overtakenError()
		}
		for _, step := range w.rollBackSteps(j) {
			if err := step(); err != nil {
				return fmt.Errorf("put the cache back from %s: %w", w.old(""), err)
			}
		}
	}
	if err := os.RemoveAll(w.journal()); err != nil {
		return err
	}
	return os.RemoveAll(w.folder())
}
