package cmd

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
)

func (a *app) diffCommand() *cobra.Command {
	source := newSourceFlags()
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Show how two caches differ",
		Long: `Show the keys that B adds, removes or changes compared with A, the pending
writes that only one of them has, and any change in the send order.

Both caches are replayed at the same time: --at, or else the later of the times
at which they were captured.

The exit code is 3 if their keys or their pending writes differ. If only the
send order does, as after a repair, it is 0.`,
		Example: `  recached diff before.json after.json
  recached diff backup.json --cdp 9222`,
		RunE: func(command *cobra.Command, args []string) error { return a.runDiff(command.Context(), source, args) },
	}
	source.register(command)
	source.registerUntil(command)
	return command
}

func (a *app) runDiff(ctx context.Context, source *sourceFlags, args []string) error {
	locations, err := source.locations(args, 2)
	if err != nil {
		return err
	}
	if locations[0].path == "-" && locations[1].path == "-" {
		return usageError("only one of the two sources can be standard input")
	}
	var inputs [2]*input
	for i, where := range locations {
		inputs[i], err = a.read(ctx, source, where, nil)
		if err != nil {
			return err
		}
	}
	a.exitOnInterrupt()
	r, err := compare(inputs[0], inputs[1], source.at.resolve(a.now(), inputs[0].db, inputs[1].db))
	if err != nil {
		return err
	}
	a.foundSomething = !r.Same
	return a.show(a.out, r)
}

func compare(first, second *input, at time.Time) (*report.Diff, error) {
	before, err := first.load(at)
	if err != nil {
		return nil, err
	}
	after, err := second.load(at)
	if err != nil {
		return nil, err
	}
	if before.kind.name != after.kind.name {
		return nil, usageError("%s cannot be compared with %s. Choose another database with --database.",
			before.kind.title, after.kind.title)
	}
	difference := before.diff(after.contents)
	difference.Notes = withNextSteps(difference.Notes, difference.Advice)
	unknown := slices.Concat(before.header.Unknown, after.header.Unknown)
	r := &report.Diff{
		At:         at,
		Same:       difference.Empty(),
		Complete:   len(unknown) == 0,
		Unknown:    unknown,
		Difference: difference,
	}
	for _, caveat := range before.header.Caveats {
		r.Caveats = append(r.Caveats, "the first: "+caveat)
	}
	for _, caveat := range after.header.Caveats {
		r.Caveats = append(r.Caveats, "the second: "+caveat)
	}
	if first.past != nil {
		r.Until = []*inspect.Past{first.past, second.past}
	}
	return r, nil
}
