package source

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/memory"
	"recached/internal/parallel"
)

// A listing is what one store adds to a [Found].
type listing struct {
	caches        []*Cache
	interruptions []Interruption
	// otherDatabases are those that the query does not ask for.
	otherDatabases []string
	problem        error
}

// listNewStores looks for the databases that match the query, in the stores that were found since its last call.
func (f *Found) listNewStores(ctx context.Context) {
	stores := f.stores[f.listed:]
	f.listed = len(f.stores)
	listings := make([]listing, len(stores))
	parallel.Each(len(stores), func() func(int) {
		return func(i int) { listings[i] = f.listStore(ctx, stores[i]) }
	})
	for _, listed := range listings {
		f.Caches = append(f.Caches, listed.caches...)
		f.Interruptions = append(f.Interruptions, listed.interruptions...)
		f.otherDatabases = append(f.otherDatabases, listed.otherDatabases...)
		if listed.problem != nil {
			f.addProblem(listed.problem)
		}
	}
}

func compareCaches(a, b *Cache) int {
	switch {
	case a.isLoose == b.isLoose:
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Label(), b.Label()))
	case a.isLoose:
		return 1
	}
	return -1
}

// isOtherOrigin reports whether a store is known to belong to an origin that the query does not ask for.
func (f *Found) isOtherOrigin(info driver.Info) bool {
	return info.Origin != "" && !originMatches(f.query.Origin, info.Origin, info.Partition)
}

func (f *Found) listStore(ctx context.Context, store driver.Store) (listed listing) {
	defer memory.Recover(&listed.problem)
	info := store.Info()
	if f.isOtherOrigin(info) || ctx.Err() != nil {
		return listed
	}
	listed.interruptions = f.interruptionsIn(ctx, store)
	for _, interruption := range listed.interruptions {
		info.Warnings = append(slices.Clip(info.Warnings), interruption.Warning)
	}
	databases, err := store.Catalog(ctx)
	for _, db := range databases {
		cache := f.newCache(store, info, db)
		// A file that does not record its origin, such as a mobile SDK's, matches whatever origin was asked for.
		suitsAnyOrigin := cache.Origin == ""
		if !suitsAnyOrigin && !originMatches(f.query.Origin, cache.Origin, cache.Partition) {
			continue
		}
		switch {
		case f.query.AllDatabases:
		case db.Name == f.query.Name:
			err = nil // The wanted database was listed. Reading it reports any damage that affects it.
		case f.query.Shape == nil || !info.Single && !f.matchesByContent(ctx, cache, db):
			listed.otherDatabases = append(listed.otherDatabases, db.Name)
			continue
		}
		listed.caches = append(listed.caches, cache)
	}
	listed.problem = err
	if damage := f.copies.damageTo(store); len(damage) > 0 && len(listed.caches) == 0 {
		listed.problem = notUnpackedError(damage[0].File, damage[0].Problem)
	}
	return listed
}

// matchesByContent reports whether Query.Shape accepts a database. A database that has the right object stores but
// cannot be read is accepted, so that the user sees why it cannot be read.
func (f *Found) matchesByContent(ctx context.Context, cache *Cache, withoutRows *idbdump.Database) bool {
	if !f.query.Shape(withoutRows) {
		return false
	}
	db, err := cache.Read(ctx)
	if err != nil {
		return !errors.Is(err, idbdump.ErrMissing)
	}
	return f.query.Shape(db)
}
