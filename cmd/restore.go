package cmd

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/fault"
	"recached/migrate"
)

type restoreFlags struct {
	from         string
	discardNewer bool
}

func (a *app) restoreCommand() *cobra.Command {
	c := newChange()
	var flags restoreFlags
	command := &cobra.Command{
		Use:   "restore [TARGET] --from DUMP",
		Short: "Undo a change, or load a dump into a profile",
		Long: `Replace the target's rows and version with those of a dump. If the target has
writes that the dump lacks, it lists them, and goes on only with
--discard-newer. Undoing a change needs no such flag if nothing has been written
since.

The dump is loaded into its own origin, or into --origin. If the profile has no
cache there, one is created, and an empty folder becomes a new profile. A
running browser cannot lower a database's version, so there the version stays as
it is. The dump may be of any app's database.`,
		Example: `  recached restore --profile ~/.config/chromium --from backup.json
  recached restore ./test-profile --from customer.json --origin http://localhost:5173`,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runRestore(command.Context(), c, &flags, args)
		},
	}
	command.Flags().StringVar(&flags.from, "from", "", "the `dump` to load")
	command.Flags().BoolVar(&flags.discardNewer, "discard-newer", false,
		"go on, although the writes made since the dump will be lost")
	return a.makeChangeCommand(c, command)
}

func (a *app) runRestore(ctx context.Context, c *change, flags *restoreFlags, args []string) error {
	if flags.from == "" {
		return usageError("name the dump to restore with --from")
	}
	dumpFlags := &sourceFlags{kinds: c.kinds, database: c.database, databaseIsOptional: true}
	dump, err := a.read(ctx, dumpFlags, location{path: flags.from}, nil)
	if err != nil {
		return err
	}
	c.origin = cmp.Or(c.origin, dump.db.Origin)
	c.database = cmp.Or(c.database, dump.db.Name)
	c.choose = func(ctx context.Context, found *source.Found) (*source.Cache, error) {
		return found.OneOrNew(ctx, c.origin)
	}
	c.plan = func(target *input, options migrate.Options) (*migrate.Plan, error) {
		return planRestore(c.kinds, target.db, dump.db, options, flags.discardNewer)
	}
	err = a.runChange(ctx, c, args)
	if errors.Is(err, source.ErrBadPath) && errors.Is(err, fs.ErrNotExist) {
		return fault.Errorf(source.ErrBadPath, "%w. To start a new profile there, create the empty folder first", err)
	}
	return err
}

// planRestore plans loading a dump into target. If both are the same kind of cache, that kind makes the plan, since it
// can tell which writes would be lost. Otherwise the two are compared row by row, and the restore is refused if they
// are clearly unrelated databases.
func planRestore(
	all kinds, target, dump *idbdump.Database, options migrate.Options, discardNewer bool,
) (*migrate.Plan, error) {
	// A kind is nil for another app's database, and for a cache that has no rows left by which to recognise it.
	dumpKind, targetKind := all.of(dump), all.of(target)
	targetIsEmpty := len(target.Stores) == 0
	if dumpKind != nil && (targetIsEmpty || targetKind != nil && targetKind.name == dumpKind.name) {
		return dumpKind.restore(target, dump, options, discardNewer)
	}
	neitherIsACache := dumpKind == nil && targetKind == nil
	eitherIsEmpty := targetIsEmpty || len(dump.Stores) == 0
	isUndo := dump.Undoes == target.Digest()
	sameStores := slices.EqualFunc(target.Stores, dump.Stores, func(a, b idbdump.Store) bool { return a.Name == b.Name })
	if neitherIsACache || eitherIsEmpty || isUndo || sameStores {
		return migrate.RestoreRows(target, dump, options, discardNewer)
	}
	return nil, usageError("the dump is %s, but the target is %s. Choose another database with --database.",
		titleOf(dumpKind), titleOf(targetKind))
}

func titleOf(k *kind) string {
	if k == nil {
		return "another app's database"
	}
	return k.title
}
