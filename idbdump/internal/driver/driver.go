// Package driver defines what package source needs from each way of storing IndexedDB data.
//
// A [Format] recognises and opens files. What it opens is a [Store], which can be read. A store
// may also be [Writable], [Limited], [Recoverable] or a [Swapper].
// The rest of this package is shared by the drivers.
package driver

import (
	"context"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// A Store holds the databases of one origin: a browser's folder, a single file, or a running browser's storage.
type Store interface {
	Info() Info
	// Catalog returns each database with its object stores. The rows may be left out.
	// If only some databases can be listed, it returns those together with an error.
	Catalog(ctx context.Context) ([]*idbdump.Database, error)
	// Read returns one database with all its rows, or fails with [idbdump.ErrMissing].
	Read(ctx context.Context, database string) (*idbdump.Database, error)
}

// Info describes a store.
type Info struct {
	// Origin is empty if it is known only once a database has been read.
	Origin string
	// Partition tells apart several stores of one origin, such as that of an iframe under another
	// site, of a storage bucket, or of a private window. It is empty for the origin's usual store.
	Partition string
	// Format is the name of the format, as users see it.
	Format string
	// Profile is the folder of the browser profile, if it is known.
	Profile string
	// Path is the file or folder to name in order to open this store and no other. It is empty in a running browser.
	Path string
	// Files are the paths whose sizes add up to the store's size on disk.
	Files []string
	// Lock is the path that a process locks while it changes the store. It is empty in a running browser.
	Lock string
	// Single is set for a file that holds exactly one database, so that the user need not give its name.
	Single bool
	// HasCaptureTime is set if the format records when its rows were copied from the device.
	HasCaptureTime bool
	// Warnings are facts about the store that the user should be told.
	Warnings []string
}

// Label is the origin, followed by the partition if there is one.
func (i Info) Label() string { return i.Origin + i.Partition }

// WindowPrefix comes before the id of a profile or a private window in a running browser. Both are added to
// [Info.Partition], which gives a label such as "https://app.example.com^window-1a2b3c4d".
const WindowPrefix = "^window-"

// WithoutWindow removes [WindowPrefix] and the id after it from an [Info.Label].
func WithoutWindow(label string) string {
	label, _, _ = strings.Cut(label, WindowPrefix)
	return label
}

// SplitStorageKey splits Chromium's name for an origin's storage, such as
// "https://widget.example/^0https://top.example", into the origin and the partition.
func SplitStorageKey(key string) (origin, partition string) {
	origin = key
	if start := strings.IndexByte(key, '^'); start >= 0 {
		origin, partition = key[:start], key[start:]
	}
	if origin == "file:///" {
		return "file://", partition
	}
	return strings.TrimSuffix(origin, "/"), partition
}

// A Writable is a store that can be changed.
type Writable interface {
	Store
	// Prepare reports the store's state, or fails if the store cannot be changed at present. It writes nothing.
	// In a dry run, a failure that may pass is reported as [Status.Obstacle].
	Prepare(ctx context.Context, options Options) (Status, error)
	// Apply makes the whole edit or none of it. before is the database as it was read.
	// The caller holds the lock on [Info.Lock].
	Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options Options) error
}

// A Limited is a [Writable] that cannot take every edit. Its methods write nothing, so a dry run calls them too.
// They are called before [Writable.Apply], which need not check the same again.
type Limited interface {
	// CheckDatabase fails if no edit at all can be made to the database where it is. Its rows may be left out.
	CheckDatabase(db *idbdump.Database) error
	// CheckEdit fails if this edit cannot be made. before is the database as it was read.
	CheckEdit(before *idbdump.Database, edit idbdump.Edit, options Options) error
}

// Status is what a caller must know about a store before it plans a change.
type Status struct {
	// OpenTabs counts the open tabs and frames of the origin.
	OpenTabs int
	// Shared is set if the database is reached through a running browser. The app may then write to it at any moment,
	// and its version cannot be lowered.
	Shared bool
	// Swaps is set if a change puts new folders in place of the store's own. The old folders can then be kept.
	Swaps bool
	// Interrupted is set if an earlier change was killed and left files to clean up.
	Interrupted bool
	// Obstacle is set only in a dry run. It is what would stop a change at present, but may be gone by the time of
	// the real one, such as a program that has the store open.
	Obstacle error
}

// Allow fails with [idbdump.ErrBusy] and [ErrTabsOpen] if a tab is open and the edit needs all tabs closed.
// It also fails if there is an obstacle, unless the edit is empty.
func (s Status) Allow(edit idbdump.Edit) error {
	if s.Obstacle != nil && !edit.Empty() {
		return s.Obstacle
	}
	if edit.Alone == "" || s.OpenTabs == 0 {
		return nil
	}
	tabs := words.Count(s.OpenTabs, "tab")
	verb := words.Pick(s.OpenTabs, "is", "are")
	reason := strings.TrimSuffix(edit.Alone, ".")
	request := words.Pick(s.OpenTabs, "Close the tab first", "Close the tabs first")
	err := fault.Errorf(idbdump.ErrBusy, "%s of %s %s open. %s. %s", tabs, edit.Origin, verb, reason, request)
	return fault.Mark(err, ErrTabsOpen)
}

// Options are the settings of one change.
type Options struct {
	DryRun bool
	// Browser is the program to start for changing a closed profile. Empty means the profile's own browser.
	Browser string
	// Backup is the absolute path of the dump of the old rows, if there is one.
	Backup string
	// KeepIn is a new folder for a copy of the files that a swap replaces. If it is empty, they are discarded.
	KeepIn string
	// Progress, if set, is called at the start of each long step.
	Progress func(step string)
	// Getenv gives the variables that locate the installed browsers.
	Getenv func(string) string
}

// Report passes a step to o.Progress, if that is set.
func (o Options) Report(step string) {
	if o.Progress != nil {
		o.Progress(step)
	}
}

// A Swapper is a store that is changed by a swap: its folders are moved away, and changed copies are put in their
// place. If the process is killed, a swap can be left half done.
type Swapper interface {
	// Interruptions describes the swaps that killed processes left half done.
	Interruptions(ctx context.Context) []Interruption
	// RestoreTarget returns the path to name when restoring the old rows after a killed swap.
	RestoreTarget() string
	// CleanUp puts back the folders that a killed swap moved away, and removes those that are not needed.
	// The caller holds the lock on [Info.Lock].
	CleanUp(ctx context.Context) error
}

// An Interruption describes a swap (see [Swapper]) that a killed process left half done.
type Interruption struct {
	// Warning tells the user what state the store is in.
	Warning string
	// Changed names the database that was being changed, and Backup is the path of the dump of its old rows. Each is
	// empty if it is not known.
	Changed, Backup string
	// OldStore is the path to which the store from before the change was moved. It is set only if the browser will not
	// find the store there.
	OldStore string
	// Databases names the databases in OldStore.
	Databases []string
	// Superseded is set if a browser has made a new store since, so that OldStore cannot simply be moved back.
	Superseded bool
	// LacksBlobs is set if OldStore was moved without its blobs, the separate files that hold large values. A browser
	// deletes those files when it starts.
	LacksBlobs bool
}

// A Recoverable is a store whose files can still hold rows that were deleted or overwritten.
type Recoverable interface {
	// DeletedRows returns every version of every row in the files, oldest first, except those that skip accepts.
	DeletedRows(database string, skip SkipFunc) ([]idbdump.Remnant, error)
}

// A SkipFunc reports whether to leave a row out of a result.
type SkipFunc = func(store string, row idbdump.Row) bool
