package cmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump/source"
	"recached/internal/files"
)

func (a *app) listCommand() *cobra.Command {
	flags := newSourceFlags()
	flags.allFiles = true
	command := &cobra.Command{
		Use:   "list [PATH]",
		Short: "List the browsers, profiles and origins that hold a cache",
		Long: `List each cache with its size and its number of pending writes. In a folder or
an archive, that includes each dump and each further archive. With no PATH, it
searches the profiles of Chrome, Chromium, Edge, Brave, Vivaldi, Opera, Arc,
Firefox, Safari and GNOME Web.

A count that ends in "?" may be too low, because part of that cache could not be
read.`,
		Example: `  recached list
  recached list ~/Downloads/customer-profile.zip
  recached list --databases --origin https://app.example.com
  recached list --cdp 9222 --json`,
		RunE: func(command *cobra.Command, args []string) error { return a.runList(command.Context(), flags, args) },
	}
	flags.register(command)
	command.Flags().BoolVar(&flags.allDatabases, "databases", false, "list every database, even if it is not a cache")
	return command
}

func (a *app) runList(ctx context.Context, flags *sourceFlags, args []string) error {
	if flags.allDatabases && flags.database != "" {
		return usageError("--databases lists every database, and --database names one. Give only one of them.")
	}
	where, err := flags.location(args)
	if err != nil {
		return err
	}
	a.collectGarbageOften()
	found, err := a.find(ctx, flags, where)
	if err != nil {
		return err
	}
	defer found.Close()
	if len(found.Caches) == 0 {
		_, whyNone := found.One()
		return whyNone
	}
	r := &report.List{WorkingFolder: files.Resolve("."), AllDatabases: flags.allDatabases}
	for _, problem := range found.Problems {
		r.Unknown = append(r.Unknown, describeError(problem))
	}
	for _, cache := range found.Caches {
		a.warnAboutCache(cache)
		a.progress.Step("Reading " + cache.Label())
		listed, unknown := a.measure(ctx, flags, cache)
		r.Caches = append(r.Caches, listed)
		r.Unknown = append(r.Unknown, unknown...)
	}
	r.Complete = len(r.Unknown) == 0
	return cmp.Or(ctx.Err(), a.show(a.out, r))
}

// measure reads a cache for its size and its number of pending writes. It also returns what could not be read.
func (a *app) measure(ctx context.Context, flags *sourceFlags, cache *source.Cache) (report.ListedCache, []string) {
	listed := report.ListedCache{Cache: cache}
	db, err := cache.Read(ctx)
	if err != nil {
		return listed, []string{describeError(err)}
	}
	_, listed.Bytes = db.Size()
	in := &input{sourceFlags: flags, cache: cache, db: db}
	// Another app's database, which --database and --databases bring in, is listed without a kind or a count.
	if loaded, err := in.load(flags.at.resolve(a.now(), db)); err == nil {
		listed.Kind = loaded.kind.name
		listed.Pending = new(loaded.pendingCount())
	}
	unknown := adviseOnUnreadable(db.Problems())
	listed.Complete = len(unknown) == 0
	return listed, unknown
}
