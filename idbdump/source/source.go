// Package source finds IndexedDB databases, reads them, and changes them safely.
//
// [Find] tells what a path is by its content. It takes a browser's profile or any folder above or inside one,
// a single file such as a dump, or an archive of those. The README lists the formats. It can also connect to
// a running browser. Finding and reading change nothing.
//
// To change a database, call [Cache.Begin], plan an [idbdump.Edit] from [Change.Before], and call [Change.Apply].
package source

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/browsers"
	"recached/internal/fault"
)

// A Query says where to look, and for which database. With no Path and no CDP, the installed browsers are searched.
type Query struct {
	// Path is a file or a folder, or "-" to read Stdin.
	Path  string
	Stdin io.Reader
	// CDP is the debugging port or URL of a running browser.
	CDP string
	// CDPProfile, if set, limits the search to one profile of that browser. It is the folder's path or name.
	CDPProfile string
	// Origin, if set, limits the search to one origin. It may also be a bare host or a [Cache.Label].
	Origin string
	// Name is the name of the database.
	Name string
	// Shape, if set, also accepts databases of other names by their content.
	// It is called with the object stores alone and, if it accepts those, again with the rows.
	Shape func(*idbdump.Database) bool
	// AllDatabases accepts every database, whatever its name and content.
	AllDatabases bool
	// AllFiles always opens the dumps, archives and renamed files in a folder or an archive. Without it they are opened
	// only if no store there has the cache, so that a backup beside a profile cannot make the choice ambiguous.
	AllFiles bool
	// LocalStorageSuffixes chooses the localStorage items that a running browser reports in [idbdump.PageState]: those
	// whose names end in one of these. An empty suffix is an error, since it would match every item, and some may be
	// secrets. An empty list reads no items. Nil means ".holder", for the deprecated PageState.Leases.
	LocalStorageSuffixes []string
	// Now gives the time for a dump's CapturedAt and a backup's name. Nil means [time.Now].
	Now func() time.Time
	// Getenv gives the variables that locate the home folder, the state folder and the installed browsers,
	// including PATH. Nil means [os.Getenv]. Temporary files always go to [os.TempDir].
	Getenv func(name string) string
}

// Found is the result of a search. It must be closed.
type Found struct {
	// Caches are ordered by profile and origin. Those from the dumps and archives in a folder come last.
	Caches []*Cache
	// Problems are the files and folders that could not be searched. A cache may lie in one of them.
	Problems []error
	// Interruptions are the changes to the searched stores that were killed part-way. Such a store may have been moved
	// away, and its cache is then missing from Caches.
	Interruptions []Interruption

	query  Query
	state  stateFolder
	stores []driver.Store
	// installs returns the installed browsers. It looks for them only once, since that reads files.
	installs func() []browsers.Install
	// listed counts the stores whose caches have been listed.
	listed int
	// heldBytes is the total size of the files whose rows are kept in memory.
	heldBytes int64
	// otherDatabases names the databases of the wanted origin that the query does not ask for.
	otherDatabases []string
	loose          looseOutcome
	copies         tempCopies
	isStream       bool
	// onClose lists what Close must do, in the order in which it was added.
	onClose []func()
	// beingChanged is a store that another process was changing. The search may have missed it.
	beingChanged string
	// create returns a store for an origin that has no database yet. It is nil where none can be made.
	create func(ctx context.Context, origin string) (driver.Store, error)
}

// Find searches for databases. Finding none is not an error here: see [Found.One].
func Find(ctx context.Context, query Query) (*Found, error) {
	f, err := newFound(query)
	if err != nil {
		return nil, err
	}
	err = f.findStores(ctx)
	if err == nil {
		f.listNewStores(ctx)
		slices.SortStableFunc(f.Caches, compareCaches)
		err = ctx.Err()
	}
	if err != nil {
		f.Close()
		return nil, f.copies.withUserPaths(err)
	}
	return f, nil
}

// newFound completes a query, and returns the result of a search that has not begun.
func newFound(query Query) (*Found, error) {
	origin, err := normaliseOrigin(query.Origin)
	if err != nil {
		return nil, err
	}
	query.Origin = origin
	if query.Now == nil {
		query.Now = time.Now
	}
	if query.Getenv == nil {
		query.Getenv = os.Getenv
	}
	installs := sync.OnceValue(func() []browsers.Install { return browsers.Known(query.Getenv) })
	return &Found{query: query, state: findStateFolder(query.Getenv), installs: installs}, nil
}

func (f *Found) findStores(ctx context.Context) error {
	query := f.query
	switch {
	case slices.Contains(query.LocalStorageSuffixes, ""):
		return fault.Errorf(idbdump.ErrUsage,
			"LocalStorageSuffixes has an empty suffix, which would read all of localStorage")
	case query.CDP != "":
		return f.searchRunningBrowser(ctx)
	case query.Path == "":
		f.searchInstalled(ctx)
		return nil
	case query.Path == "-" && query.Stdin == nil:
		return fault.Errorf(idbdump.ErrUsage, `the path "-" means standard input, and the query has no Stdin`)
	case query.Path == "-":
		return f.openStream(ctx, query.Stdin, "standard input")
	}
	return f.openPath(ctx, query.Path)
}

// Close removes temporary files and ends connections.
func (f *Found) Close() {
	for _, step := range slices.Backward(f.onClose) {
		step()
	}
	f.onClose = nil
	f.copies.removeAll()
}

// addProblem records that a file or a folder could not be searched.
func (f *Found) addProblem(err error) { f.Problems = append(f.Problems, f.copies.withUserPaths(err)) }
