package cmd

import (
	"cmp"
	"context"
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/inspect"
	"recached/internal/fault"
	"recached/replay"
)

// An input is a database that has been read, together with the flags and the location by which the user named it.
type input struct {
	*sourceFlags
	location location
	cache    *source.Cache
	db       *idbdump.Database
	// past is set if --until has taken the later rows out of db.
	past *inspect.Past
	// deleted holds what a search of the cache's files has found. It is nil unless the command has made one.
	deleted []idbdump.Remnant
	// searchErr is why that search failed, for a command that goes on without it.
	searchErr error
}

// query says what the flags ask for in a location.
func (a *app) query(flags *sourceFlags, where location) source.Query {
	query := source.Query{
		Path:                 where.path,
		Stdin:                a.in,
		CDP:                  where.cdp,
		CDPProfile:           flags.cdpProfile,
		Origin:               flags.origin,
		Name:                 cmp.Or(flags.database, replay.Name),
		LocalStorageSuffixes: flags.kinds.localStorageSuffixes(),
		AllDatabases:         flags.allDatabases,
		AllFiles:             flags.allFiles,
		Now:                  a.now,
		Getenv:               a.getenv,
	}
	if flags.database == "" {
		query.Shape = flags.kinds.recognisesUnderAnyName
	} else if flags.databaseIsOptional {
		query.Shape = func(db *idbdump.Database) bool {
			return db.Name == replay.Name || flags.kinds.recognisesUnderAnyName(db)
		}
	}
	return query
}

// find searches a location for caches. The caller closes the result.
func (a *app) find(ctx context.Context, flags *sourceFlags, where location) (*source.Found, error) {
	a.progress.Step("Looking for the cache")
	found, err := source.Find(ctx, a.query(flags, where))
	if err != nil {
		return nil, explainBadPath(err, where.path)
	}
	a.warnOfInterruptions(found)
	return found, nil
}

// warnAboutCache prints those of a cache's warnings that the user has not seen yet.
func (a *app) warnAboutCache(cache *source.Cache) {
	for _, warning := range cache.Warnings {
		if !slices.Contains(a.printedWarnings, warning) {
			a.warn("%s", warning)
			a.printedWarnings = append(a.printedWarnings, warning)
		}
	}
}

// warnAboutChoice tells the user what could make the chosen cache the wrong one.
func (a *app) warnAboutChoice(flags *sourceFlags, found *source.Found, chosen *source.Cache) {
	a.warnAboutCache(chosen)
	for _, problem := range found.Problems {
		a.warn("%s", describeError(problem))
	}
	for _, other := range found.Caches {
		if other.Name != chosen.Name && !flags.databaseIsOptional {
			a.warn("%s also has a cache named %q. Choose it with --database.",
				cmp.Or(other.Label(), "the source"), other.Name)
		}
	}
}

// read reads the one cache in a location. If whileOpen is not nil, it is called before the location is closed.
func (a *app) read(
	ctx context.Context, flags *sourceFlags, where location, whileOpen func(*input) error,
) (*input, error) {
	found, err := a.find(ctx, flags, where)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	cache, err := found.One()
	if err != nil {
		return nil, err
	}
	a.warnAboutChoice(flags, found, cache)
	a.progress.Step("Reading the cache")
	in := &input{sourceFlags: flags, location: where, cache: cache}
	const memoryPerDiskByte = 3
	a.expectMemory(memoryPerDiskByte * cache.DiskBytes)
	in.db, err = cache.Read(ctx)
	a.collectGarbage()
	if err == nil {
		err = in.goBack(a.now())
	}
	if err == nil && whileOpen != nil {
		err = whileOpen(in)
		a.warnOfPassedOverFolders(cache)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if k := flags.kinds.of(in.db); k != nil && k.warning != nil {
		if warning := k.warning(in.db); warning != "" {
			a.warn("%s", warning)
		}
	}
	return in, nil
}

// load reads the one source of a command that only prints a report, and works out what its rows mean.
//
// It also searches the browser's files for deleted writes, if wantsSearch is not nil and says so. That is not done
// always, because it takes time, and every healthy cache has deleted writes too.
func (a *app) load(
	ctx context.Context, flags *sourceFlags, args []string, wantsSearch func(*loadedCache) bool,
) (*loadedCache, error) {
	where, err := flags.location(args)
	if err != nil {
		return nil, err
	}
	replayRows := func(in *input) (*loadedCache, error) {
		a.progress.Step("Replaying")
		return in.load(flags.at.resolve(a.now(), in.db))
	}
	var loaded *loadedCache
	in, err := a.read(ctx, flags, where, func(in *input) (err error) {
		if wantsSearch == nil || !in.cache.HasRemnants() || in.past != nil {
			return nil
		}
		// The search needs the source to be open, and only the replayed rows show whether it is wanted.
		loaded, err = replayRows(in)
		if err == nil && wantsSearch(loaded) {
			// Damage that stops the search must not stop the other checks.
			in.deleted, in.searchErr = a.searchFiles(ctx, in, nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	a.exitOnInterrupt()
	if loaded == nil {
		loaded, err = replayRows(in)
	}
	if err != nil {
		return nil, err
	}
	a.warnOfLaterRows(loaded)
	return loaded, nil
}

// kind returns the kind of the database, and fails if it is not a cache.
func (in *input) kind() (*kind, error) {
	if k := in.kinds.of(in.db); k != nil {
		return k, nil
	}
	return nil, fault.Errorf(idbdump.ErrMissing, "the database %q is not a Recached cache or a HoldSend outbox. "+
		"`recached export` can still save it, and `recached restore` can load it.", in.db.Name)
}

// A loadedCache is an input whose rows have been interpreted at one time.
type loadedCache struct {
	contents
	from   *input
	kind   *kind
	header report.Header
	// atIsInThePast is set if there are log rows after --at, and none after the time that would be used without it.
	atIsInThePast bool
}

func (in *input) load(at time.Time) (*loadedCache, error) {
	k, err := in.kind()
	if err != nil {
		return nil, err
	}
	loaded := k.load(in, at)
	unknown := adviseOnUnreadable(loaded.unknown())
	if in.past != nil {
		unknown = append(unknown, in.past.Unknown...)
	}
	header := report.Header{
		Kind:      k.name,
		Origin:    in.cache.Origin,
		Partition: in.cache.Partition,
		Database:  in.db.Name,
		Storage:   in.cache.Format,
		DiskBytes: in.cache.DiskBytes,
		At:        at,
		Until:     in.past,
		Complete:  len(unknown) == 0,
		Unknown:   unknown,
		Warnings:  in.cache.Warnings,
		Caveats:   in.db.Caveats,
	}
	return &loadedCache{contents: loaded, from: in, kind: k, header: header}, nil
}
