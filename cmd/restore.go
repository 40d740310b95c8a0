package cmd

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/migrate"
)

type restoreOptions struct {
	from         string
	discardNewer bool
}

func (a *app) restore() *cobra.Command {
	var (
		c change
		o restoreOptions
	)
	command := &cobra.Command{
		Use:   "restore [TARGET] --from DUMP",
		Short: "Undo a change, or load a dump into a profile",
		Long: `Give the target the rows and the version of a dump, and erase the rows that it has.
If writes were made since the dump, it lists them and needs --discard-newer.
Undoing a change that nothing has followed needs no such flag.

The dump goes to its own origin, or to --origin. A profile with no cache there
gets one, and an empty folder becomes a profile. A running browser cannot lower
the version, so it keeps its own. Any app's database can be restored.`,
		Example: `  recached restore --profile ~/.config/chromium --from backup.json
  recached restore ./scratch-profile --from customer.json --origin http://localhost:5173`,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runRestore(command.Context(), &c, &o, args)
		},
	}
	command.Flags().StringVar(&o.from, "from", "", "the `dump` to load")
	command.Flags().BoolVar(&o.discardNewer, "discard-newer", false, "go on although writes made since the dump are lost")
	return a.changeCommand(&c, command)
}

func (a *app) runRestore(ctx context.Context, c *change, o *restoreOptions, args []string) error {
	if o.from == "" {
		return usage("give --from the dump to restore")
	}
	dump, err := a.open(ctx, &sources{database: c.database, anyName: true}, place{path: o.from}, nil)
	if err != nil {
		return err
	}
	c.origin, c.database = cmp.Or(c.origin, dump.db.Origin), cmp.Or(c.database, dump.db.Name)
	c.choose = func(ctx context.Context, found *source.Found) (*source.Cache, error) {
		return found.OneOrNew(ctx, c.origin)
	}
	c.plan = func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		return planRestore(target, dump, options, o.discardNewer)
	}
	return a.runChange(ctx, c, args)
}

// planRestore goes by what the rows mean where that is known, and else row by row.
func planRestore(target, dump *subject, options migrate.Options, discardNewer bool) (*migrate.Plan, error) {
	// Each is nil for another app's database, and for a cache that no longer has a row that shows its kind.
	wanted, _ := dump.kindAt(options.At, nil)
	current, _ := target.kindAt(options.At, nil)
	sameName := func(a, b idbdump.Store) bool { return a.Name == b.Name }
	isEmpty, isUndo := len(target.db.Stores) == 0, dump.db.Undoes == target.db.Digest()
	switch {
	case wanted != nil && (isEmpty || kindName(current) == kindName(wanted)):
		return wanted.restoreInto(target.db, options, discardNewer)
	case wanted == nil && current == nil, isEmpty, isUndo, len(dump.db.Stores) == 0, slices.EqualFunc(target.db.Stores, dump.db.Stores, sameName):
		return migrate.RestoreRows(target.db, dump.db, options, discardNewer)
	}
	return nil, usage("the dump is %s, and the target %s; --database chooses another", kindName(wanted), kindName(current))
}

func kindName(k kind) string {
	if k == nil {
		return "another app's database"
	}
	return "a " + k.head().Kind + " cache"
}
