package cmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
)

func (a *app) diff() *cobra.Command {
	var s sources
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Show how two caches differ",
		Long: `Replay both caches at one clock, and show the keys that B adds, removes or changes,
and the pending writes that appeared or went. A row that only has another key or
another place in the queue is no difference. The clock is --at, else the later
of the two caches' own.

The exit code is 3 if they differ.`,
		Example: `  recached diff before.json after.json
  recached diff backup.json --cdp 9222`,
		RunE: func(command *cobra.Command, args []string) error { return a.runDiff(command.Context(), &s, args) },
	}
	s.register(command)
	return command
}

func (a *app) runDiff(ctx context.Context, s *sources, args []string) error {
	places, err := s.places(args, 2)
	if err != nil {
		return err
	}
	if places[0].path == "-" && places[1].path == "-" {
		return usage("only one of the two sources can be standard input")
	}
	var subjects [2]*subject
	for i, p := range places {
		if subjects[i], err = a.open(ctx, s, p, nil); err != nil {
			return err
		}
	}
	a.unguard()
	r := &report.Diff{At: s.clock.at(subjects[0].db, subjects[1].db)}
	var kinds [2]kind
	for i, opened := range subjects {
		if kinds[i], err = opened.kindAt(r.At, nil); err != nil {
			return err
		}
	}
	if first, second := kinds[0].head().Kind, kinds[1].head().Kind; first != second {
		return usage("a %s cache cannot be compared with a %s one; --database chooses another", first, second)
	}
	r.Difference, r.Unknown = kinds[0].diff(kinds[1]), slices.Concat(kinds[0].head().Unknown, kinds[1].head().Unknown)
	r.Same, r.Complete, a.flagged = r.Empty(), len(r.Unknown) == 0, !r.Empty()
	return a.show(a.out, r)
}
