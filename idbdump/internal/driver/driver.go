// Package driver is what every place where a database lives has in common.
package driver

import (
	"context"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// A Store holds the databases of one origin.
type Store interface {
	Info() Info
	// Catalog returns each database with its stores. Rows may be absent.
	Catalog(ctx context.Context) ([]*idbdump.Database, error)
	Read(ctx context.Context, database string) (*idbdump.Database, error)
}

// A Info describes a place.
type Info struct {
	// Origin is empty if only the databases know it.
	Origin string
	// Partition tells apart storage of one origin: another top-level site, a bucket, a private window.
	Partition string
	Format    string
	// Profile is the folder of the browser profile, where the place itself knows it.
	Profile string
	// Path opens just this place. It is empty in a running browser.
	Path string
	// Files are the paths whose sizes add up to the size on disk.
	Files []string
	// Lock is the path whose lock a process holds while it changes the place. It is empty in a running browser.
	Lock string
	// Single is set for a file that is one database, which then needs no name to be chosen.
	Single bool
	// Warnings are what a reader must know, beyond the rows.
	Warnings []string
}

// A Writable is a place that can be changed.
type Writable interface {
	Store
	// Prepare reports what an edit may assume, or why none can be applied now. It writes nothing.
	Prepare(ctx context.Context, options Options) (Status, error)
	// Apply makes the edit to the database that was read as before, or changes nothing.
	// The caller holds the lock on [Info.Lock].
	Apply(ctx context.Context, before *idbdump.Database, edit idbdump.Edit, options Options) error
}

// A Swapper is a target that is changed by swapping directories, which a kill can leave half done.
type Swapper interface {
	// CleanUp puts back what a killed change moved away, and removes what is no longer needed.
	// The caller holds the lock on [Info.Lock].
	CleanUp(ctx context.Context) error
}

// An Interruption is what a killed swap has left.
type Interruption struct {
	Warning string
	// Backup is the dump of the database named Changed. It is empty if the journal names none.
	Backup, Changed string
	// OldStore, if set, is the store from before the change, which the browser cannot see. It holds Databases.
	OldStore  string
	Databases []string
	// Overtaken means that a browser has made a new store, so that OldStore cannot simply be put back.
	Overtaken bool
	// LacksBlobs means that the blobs of OldStore were left where a browser deletes them.
	LacksBlobs bool
}

// Status are what a plan must know about a target.
type Status struct {
	// OpenTabs counts the open tabs and frames of the origin.
	OpenTabs int
	// Shared means that the app may write at any moment, and that the version cannot be lowered.
	Shared bool
	// Swaps means that whole directories are replaced, so that the old ones can be kept.
	Swaps bool
	// Interrupted means that a killed change has left something to clear up.
	Interrupted bool
}

// Allow fails with [idbdump.ErrBusy] if the edit must be alone and a tab is open.
func (t Status) Allow(edit idbdump.Edit) error {
	if edit.Alone == "" || t.OpenTabs == 0 {
		return nil
	}
	open := words.Count(t.OpenTabs, "tab") + " of " + edit.Origin + words.Pick(t.OpenTabs, " is open", " are open")
	reason := strings.TrimSuffix(edit.Alone, ".")
	err := fault.Errorf(idbdump.ErrBusy, "%s. %s. Close %s first", open, reason, words.Pick(t.OpenTabs, "the tab", "the tabs"))
	return fault.Mark(err, ErrTabsOpen)
}

// Options steer a change.
type Options struct {
	DryRun bool
	// Browser is the program that changes a closed profile, if not the profile's own.
	Browser string
	// Backup is the absolute path of the dump of the old rows, if there is one.
	Backup string
	// KeepIn is a new directory for the files that a swap replaces. Empty discards them.
	KeepIn string
	// Progress, if set, hears of each long step.
	Progress func(step string)
	// Getenv gives the variables that locate the installed browsers.
	Getenv func(string) string
}

// Report passes a step to o.Progress.
func (o Options) Report(step string) {
	if o.Progress != nil {
		o.Progress(step)
	}
}

// A Recoverable is a place whose files can hold rows that were deleted or overwritten.
type Recoverable interface {
	// DeletedRows returns every version of every row in the files that skip does not accept, oldest first.
	DeletedRows(database string, skip SkipFunc) ([]idbdump.Remnant, error)
}

// A SkipFunc accepts the rows that are of no interest.
type SkipFunc = func(store string, row idbdump.Row) bool

// SplitStorageKey splits Chromium's name for an origin's storage, such as
// "https://widget.example/^0https://top.example", into the origin and the partition.
func SplitStorageKey(key string) (origin, partition string) {
	if cut := strings.IndexByte(key, '^'); cut >= 0 {
		key, partition = key[:cut], key[cut:]
	}
	if key == "file:///" {
		return "file://", partition
	}
	return strings.TrimSuffix(key, "/"), partition
}
