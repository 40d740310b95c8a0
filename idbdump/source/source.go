// Package source finds the places where databases live, reads them, and changes them safely.
//
// [Find] tells a path apart by its content: a Chromium or Firefox profile or any folder above or
// inside one, a zip of those, a dump file, a Playwright storage state, or a mobile SQLite file.
// It also reaches a running browser. Finding and reading change nothing.
package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/fault"
	"recached/internal/parallel"
)

// A Query says where to look and what for. With no Path and no CDP, it searches the installed browsers.
type Query struct {
	// Path is a file or a folder, or "-" for Stdin.
	Path  string
	Stdin io.Reader
	// CDP is the port or URL of a running browser.
	CDP string
	// CDPProfile, if set, is the path or the name of the folder of the one profile of that browser to look in.
	CDPProfile string
	// Origin, if set, keeps only that origin's databases. It may be a [Cache.Label].
	Origin string
	// Name is the name of the database.
	Name string
	// Shape, if set, also accepts databases of other names. It is asked first without rows.
	Shape func(*idbdump.Database) bool
	// LocalStorageSuffixes chooses the localStorage items that a running browser reports in
	// [idbdump.PageState]: those whose names end in one of these. No suffix may be empty, since localStorage
	// can hold secrets. An empty list reads none, and nil reads those of the deprecated PageState.Leases.
	LocalStorageSuffixes []string
	// Now gives the time for a dump's CapturedAt and a backup's name. Nil means [time.Now].
	Now func() time.Time
	// Getenv gives the variables that locate the home folder, the state folder and the installed browsers,
	// including PATH. Nil means [os.Getenv]. Temporary files always go to [os.TempDir].
	Getenv func(name string) string
}

// Found is the result of a search. It must be closed.
type Found struct {
	// Caches are ordered by path and origin.
	Caches []*Cache
	// Problems are the places that could not be searched. A cache may lie in one of them.
	Problems []error
	// Interruptions are the killed changes of the stores that were searched. Such a store may show no cache.
	Interruptions []Interruption

	query   Query
	state   stateFolder
	places  []driver.Store
	skipped []string
	cleanUp []func()
	// shown gives a path as the user knows it, and readOnly why nothing here can be changed.
	shown    func(string) string
	readOnly string
	unzipped bool
	// changing is a store that another process was changing during the search, which may have missed it.
	changing string
	// create makes the place for an origin that has none yet.
	create func(ctx context.Context, origin string) (driver.Store, error)
}

// Find searches for databases. Finding none is no error: see [Found.One].
func Find(ctx context.Context, query Query) (*Found, error) {
	if query.Now == nil {
		query.Now = time.Now
	}
	if query.Getenv == nil {
		query.Getenv = os.Getenv
	}
	f := &Found{query: query, state: findStateFolder(query.Getenv), shown: func(path string) string { return path }}
	var err error
	if f.query.Origin, err = normalOrigin(query.Origin); err != nil {
		return nil, err
	}
	switch {
	case slices.Contains(query.LocalStorageSuffixes, ""):
		err = fault.Errorf(idbdump.ErrUsage, "the query has an empty suffix, which would read all of localStorage")
	case query.CDP != "":
		err = f.connect(ctx)
	case query.Path == "":
		f.searchInstalled(ctx)
	case query.Path == "-" && query.Stdin == nil:
		err = fault.Errorf(idbdump.ErrUsage, `the path "-" means standard input, and the query has no Stdin`)
	case query.Path == "-":
		err = f.openStream(ctx, query.Stdin, "standard input")
	default:
		err = f.openPath(ctx, query.Path)
	}
	if err == nil {
		f.catalog(ctx)
		err = ctx.Err()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close removes scratch files and ends connections.
func (f *Found) Close() {
	for _, step := range slices.Backward(f.cleanUp) {
		step()
	}
	f.cleanUp = nil
}

func (f *Found) catalog(ctx context.Context) {
	caches, problems := make([][]*Cache, len(f.places)), make([]error, len(f.places))
	interruptions := make([][]Interruption, len(f.places))
	parallel.Each(len(f.places), func() func(int) {
		return func(i int) {
			site := f.places[i].Info()
			if site.Origin != "" && !originMatches(f.query.Origin, site.Origin, site.Partition) || ctx.Err() != nil {
				return
			}
			interruptions[i] = f.interruptionsIn(ctx, f.places[i])
			for _, interruption := range interruptions[i] {
				site.Warnings = append(slices.Clip(site.Warnings), interruption.Warning)
			}
			caches[i], problems[i] = f.cachesIn(ctx, f.places[i], site)
		}
	})
	f.Interruptions = slices.Concat(interruptions...)
	f.Caches = slices.Concat(caches...)
	slices.SortStableFunc(f.Caches, func(a, b *Cache) int {
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Label(), b.Label()))
	})
	for _, problem := range problems {
		if problem != nil {
			f.Problems = append(f.Problems, problem)
		}
	}
}

func (f *Found) cachesIn(ctx context.Context, p driver.Store, site driver.Info) (caches []*Cache, _ error) {
	databases, failure := p.Catalog(ctx)
	for _, db := range databases {
		cache := f.newCache(p, site, db)
		if !originMatches(f.query.Origin, cache.Origin, cache.Partition) && (cache.Origin != "" || !site.Single) {
			continue
		}
		if db.Name == f.query.Name {
			failure = nil // its own read reports any damage
		} else if f.query.Shape == nil || !site.Single && !f.hasShape(ctx, cache, db) {
			continue
		}
		caches = append(caches, cache)
	}
	if failure != nil {
		return caches, fault.Errorf(failure, "%s", f.shown(failure.Error()))
	}
	return caches, nil
}

func (f *Found) hasShape(ctx context.Context, cache *Cache, outline *idbdump.Database) bool {
	if !f.query.Shape(outline) {
		return false
	}
	db, err := cache.Read(ctx)
	return err != nil && !errors.Is(err, idbdump.ErrMissing) || err == nil && f.query.Shape(db)
}
