package cmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/inspect/holdsend"
	"recached/replay"
)

// noValue is what --profile gets when it stands alone.
const noValue = "*"

// A place is where the user said to look. With neither field set, it is the installed browsers.
type place struct{ path, cdp string }

// sources are the flags and arguments that choose a cache, and the clock.
type sources struct {
	origin, database string
	cdpProfile       string
	clock            clock
	// anyName makes database only a preference, for the source of a restore that may load it under another name.
	anyName bool
	// flagged are the places that flags gave, each with the number of arguments before it.
	flagged []flaggedPlace
}

type flaggedPlace struct {
	place
	after int
}

// A placeFlag hears of each use, so that the order of two sources is known.
type placeFlag func(value string)

func (f placeFlag) Set(value string) error {
	if value == "" {
		return usage("it is empty; is a variable unset?")
	}
	f(value)
	return nil
}

func (placeFlag) String() string { return "" }
func (placeFlag) Type() string   { return "" }

func (s *sources) register(command *cobra.Command) {
	flags := command.Flags()
	add := func(p place) { s.flagged = append(s.flagged, flaggedPlace{p, flags.NArg()}) }
	// With a space, the folder arrives as an argument, since the flag may also stand alone.
	profile := func(dir string) {
		if dir == noValue {
			dir = ""
		}
		add(place{path: dir})
	}
	flags.VarPF(placeFlag(profile), "profile", "", "the browser profile in the folder that follows; alone, search the installed browsers").NoOptDefVal = noValue
	flags.Var(placeFlag(func(address string) { add(place{cdp: address}) }), "cdp", "a running browser's debugging `URL` or port")
	flags.StringVar(&s.cdpProfile, "cdp-profile", "", "with --cdp, the `folder` of the profile that is meant, such as Default")
	flags.StringVar(&s.origin, "origin", "", "the `origin` whose cache is meant")
	flags.StringVar(&s.database, "database", "", "the database's `name`, if not recached")
	flags.Var(&s.clock, "at", "the clock: RFC 3339, Unix ms, or an offset such as +1h")
}

// places returns the places on the command line, in its order. It wants that many.
func (s *sources) places(args []string, want int) ([]place, error) {
	if slices.Contains(args, "") {
		return nil, usage("a source is empty; is a variable unset?")
	}
	var places []place
	for i := range len(args) + 1 {
		for _, f := range s.flagged {
			if f.after == i {
				places = append(places, f.place)
			}
		}
		if i < len(args) {
			places = append(places, place{path: args[i]})
		}
	}
	for len(places) > want && slices.Contains(places, place{}) {
		i := slices.Index(places, place{})
		places = slices.Delete(places, i, i+1)
	}
	if len(places) == 0 && want == 1 {
		places = []place{{}}
	}
	if len(places) != want {
		return nil, usage("this command takes %s, not %d; quote a path that has spaces", [...]string{1: "one source", 2: "two sources"}[want], len(places))
	}
	if s.cdpProfile != "" && !slices.ContainsFunc(places, func(p place) bool { return p.cdp != "" }) {
		return nil, usage("--cdp-profile goes with --cdp; for a profile's files, give its folder as the source")
	}
	return places, nil
}

func (a *app) find(ctx context.Context, s *sources, p place) (*source.Found, error) {
	query := source.Query{Path: p.path, CDP: p.cdp, CDPProfile: s.cdpProfile, Stdin: a.in, Origin: s.origin, Name: cmp.Or(s.database, replay.Name)}
	query.LocalStorageSuffixes = []string{holdsend.LeaseSuffix}
	if s.database == "" {
		query.Shape = holdsend.Holds // apps rename its database
	} else if s.anyName {
		query.Shape = func(db *idbdump.Database) bool { return db.Name == replay.Name || holdsend.Holds(db) }
	}
	a.progress.Step("Looking for the cache")
	found, err := source.Find(ctx, query)
	if err != nil {
		return nil, err
	}
	a.warnOfInterruptions(found)
	return found, nil
}

// warnAbout prints those of a cache's warnings that the user has not seen yet.
func (a *app) warnAbout(cache *source.Cache) {
	for _, warning := range cache.Warnings {
		if !slices.Contains(a.warned, warning) {
			a.warn("%s", warning)
			a.warned = append(a.warned, warning)
		}
	}
}

// advise passes on what the user should know about the cache that was chosen.
func (a *app) advise(s *sources, found *source.Found, cache *source.Cache) {
	a.warnAbout(cache)
	for _, problem := range found.Problems {
		a.warn("%s", describeError(problem))
	}
	for _, other := range found.Caches {
		if other.Name != cache.Name && !s.anyName {
			a.warn("%s also has a cache named %q; --database chooses it", other.Label(), other.Name)
		}
	}
}

// A subject is a database that has been read, and how the user named it.
type subject struct {
	*sources
	place place
	cache *source.Cache
	db    *idbdump.Database
}

// open reads the one cache in a place. While it is still open, it calls more, which may be nil.
func (a *app) open(ctx context.Context, s *sources, p place, more func(*subject) error) (*subject, error) {
	found, err := a.find(ctx, s, p)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	opened := &subject{sources: s, place: p}
	if opened.cache, err = found.One(); err != nil {
		return nil, err
	}
	a.advise(s, found, opened.cache)
	a.progress.Step("Reading the cache")
	if opened.db, err = opened.cache.Read(ctx); err == nil && more != nil {
		err = more(opened)
	}
	if err == nil && replay.IsCache(opened.db) && replay.HasNewerSchema(opened.db) {
		a.warn("schema version %d is newer than any that this build knows; it is read, and never written", opened.db.Version)
	}
	return opened, cmp.Or(ctx.Err(), err)
}

// read is open for a command with one source and nothing to clean up afterwards.
func (a *app) read(ctx context.Context, s *sources, args []string) (*subject, error) {
	places, err := s.places(args, 1)
	if err != nil {
		return nil, err
	}
	opened, err := a.open(ctx, s, places[0], nil)
	a.unguard()
	return opened, err
}

// command returns a command line that runs a verb with flags on the same cache.
func (s *subject) command(verb string, flags ...string) string {
	words := []string{"recached", verb}
	switch path := cmp.Or(s.place.path, s.cache.Path); {
	case s.place.cdp != "":
		words = append(words, "--cdp", s.place.cdp)
	case path != "-" && strings.HasPrefix(path, "-"):
		words = append(words, "./"+path)
	default:
		words = append(words, path)
	}
	switch {
	case s.place.cdp != "" && s.cache.Profile != "":
		words = append(words, "--cdp-profile", s.cache.Profile, "--origin", s.cache.LabelInProfile())
	case s.origin != "" || s.place.cdp != "":
		words = append(words, "--origin", s.cache.Label())
	}
	if s.database != "" {
		words = append(words, "--database", s.database)
	}
	return view.ShellLine(append(words, flags...)...)
}
