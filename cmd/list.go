package cmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
	"recached/internal/files"
)

func (a *app) list() *cobra.Command {
	var s sources
	command := &cobra.Command{
		Use:   "list [PATH]",
		Short: "List the browsers, profiles and origins that hold a cache",
		Long: `List each cache with its size and its number of pending writes. With no PATH, it
searches where Chrome, Chromium, Edge, Brave, Vivaldi, Opera and Firefox keep
their profiles. A count that ends in "?" is of a cache that was not read whole.`,
		Example: `  recached list
  recached list ~/Downloads/customer-profile.zip
  recached list --cdp 9222 --json`,
		RunE: func(command *cobra.Command, args []string) error { return a.runList(command.Context(), &s, args) },
	}
	s.register(command)
	return command
}

func (a *app) runList(ctx context.Context, s *sources, args []string) error {
	places, err := s.places(args, 1)
	if err != nil {
		return err
	}
	found, err := a.find(ctx, s, places[0])
	if err != nil {
		return err
	}
	defer found.Close()
	if len(found.Caches) == 0 {
		_, err := found.One()
		return err
	}
	r := &report.List{WorkingFolder: files.Resolve(".")}
	for _, problem := range found.Problems {
		r.Unknown = append(r.Unknown, describeError(problem))
	}
	for _, cache := range found.Caches {
		a.warnAbout(cache)
		a.progress.Step("Reading " + cache.Label())
		listed, unknown := measure(ctx, s, cache)
		r.Caches, r.Unknown = append(r.Caches, listed), append(r.Unknown, unknown...)
	}
	r.Complete = len(r.Unknown) == 0
	return cmp.Or(ctx.Err(), a.show(a.out, r))
}

func measure(ctx context.Context, s *sources, cache *source.Cache) (listed report.ListedCache, unknown []string) {
	listed.Cache = cache
	db, err := cache.Read(ctx)
	if err != nil {
		return listed, []string{err.Error()}
	}
	_, listed.Bytes = db.Size()
	if k, err := (&subject{sources: s, cache: cache, db: db}).kind(nil); err == nil {
		listed.Kind, listed.Pending = k.head().Kind, new(k.pending())
	}
	unknown = db.Problems()
	listed.Complete = len(unknown) == 0
	return listed, unknown
}
