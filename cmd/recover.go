package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/migrate"
)

type recoverOptions struct {
	output string
	kept   []string
}

func (a *app) recover() *cobra.Command {
	var (
		s sources
		o recoverOptions
	)
	command := &cobra.Command{
		Use:   "recover [SOURCE]",
		Short: "Save a dump with the lost rows that still lie in the files",
		Long: `Look for rows that were overwritten or deleted: in LevelDB's logs and tables, in
SQLite's -wal file, and in the directories that earlier changes kept. Write a
dump that restore can load, and report each row's source on standard error.

A deleted write may have been acknowledged, or cleared on purpose. Wire ids are
kept, so a server that remembers the client skips a repeat; one that has
forgotten runs it twice. Copy the profile first: the browser erases such rows
for good when it tidies its files.`,
		Example: `  recached recover --profile ./customer-profile -o recovered.json
  recached restore --profile ./customer-profile --from recovered.json`,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runRecover(command.Context(), &s, &o, args)
		},
	}
	command.Flags().StringVarP(&o.output, "output", "o", "", "write to `file`, not to standard output")
	command.Flags().StringArrayVar(&o.kept, "kept", nil, "also search a `folder` that a change kept; may be repeated")
	s.register(command)
	return command
}

func (a *app) runRecover(ctx context.Context, s *sources, o *recoverOptions, args []string) error {
	places, err := s.places(args, 1)
	if err != nil {
		return err
	}
	var remnants []idbdump.Remnant
	opened, err := a.open(ctx, s, places[0], func(opened *subject) (err error) {
		a.progress.Step("Searching the files")
		remnants, err = opened.cache.Remnants(ctx, migrate.AlreadyInLog(opened.db), o.kept...)
		return err
	})
	if err != nil {
		return err
	}
	opened.db = opened.cache.Captured(opened.db)
	k, err := opened.kind(nil)
	if err != nil {
		return err
	}
	r := &report.Recover{Recovery: k.recover(remnants), Unknown: opened.db.Problems()}
	r.Complete, r.Dump.Undoes = len(r.Unknown) == 0, ""
	if isStdout(o.output) {
		a.unguard()
	} else {
		r.Output, r.Restore = o.output, opened.fix([]string{"restore", "--from", o.output}, nil)
	}
	if err := a.writeDump(o.output, r.Dump); err != nil {
		return err
	}
	if !a.printsText() && r.Output != "" {
		return a.show(a.out, r)
	}
	return a.show(a.err, r)
}
