package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/migrate"
)

type recoverFlags struct {
	*sourceFlags
	output string
	kept   []string
}

func (a *app) recoverCommand() *cobra.Command {
	flags := &recoverFlags{sourceFlags: newSourceFlags()}
	command := &cobra.Command{
		Use:   "recover [SOURCE]",
		Short: "Find deleted rows in the browser's files, and save them in a dump",
		Long: `A browser does not erase a deleted or overwritten row at once. This command
looks for such rows in its files, and in the old files that earlier changes
kept. It writes a dump that restore can load, and says where each row was found.

Copy the profile first. The browser erases these rows for good when it tidies
its files.

A deleted write is not always a lost one: the server may have received it, or
the app may have cleared it on purpose. Each write keeps its wire id, so a
server that still remembers the client skips a repeat. A server that has
forgotten the client runs it a second time.`,
		Example: `  recached recover --profile ./customer-profile -o recovered.json
  recached restore --profile ./customer-profile --from recovered.json`,
		RunE: func(command *cobra.Command, args []string) error { return a.runRecover(command.Context(), flags, args) },
	}
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write to `file`, not to standard output")
	command.Flags().StringArrayVar(&flags.kept, "kept", nil,
		"also search this `folder` of the browser's old files, saved by an earlier change; may be repeated")
	flags.register(command)
	return command
}

func (a *app) runRecover(ctx context.Context, flags *recoverFlags, args []string) error {
	where, err := flags.location(args)
	if err != nil {
		return err
	}
	var deleted []idbdump.Remnant
	in, err := a.read(ctx, flags.sourceFlags, where, func(in *input) (err error) {
		a.progress.Step("Searching the files")
		deleted, err = in.cache.Remnants(ctx, migrate.AlreadyInLog(in.db), flags.kept...)
		return err
	})
	if err != nil {
		return err
	}
	in.db = in.cache.Captured(in.db)
	cache, err := in.load(in.at.resolve(a.now(), in.db))
	if err != nil {
		return err
	}
	unknown := adviseOnUnreadable(in.db.Problems())
	r := &report.Recover{Recovery: cache.recover(deleted), Complete: len(unknown) == 0, Unknown: unknown}
	r.Cautions = withNextSteps(r.Cautions, r.Advice)
	r.Dump.Undoes = "" // with rows added, it is no longer the backup of a change
	if err := a.writeDump(flags.output, r.Dump); err != nil {
		return err
	}
	if isStdout(flags.output) {
		return a.show(a.err, r)
	}
	r.Output = flags.output
	r.Restore = in.changeCommand("restore", append([]string{"--from", flags.output}, in.at.args()...)...)
	if a.printsText() {
		return a.show(a.err, r)
	}
	return a.show(a.out, r)
}
