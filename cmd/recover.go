package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/idbdump/source"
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
		Short: "Find lost writes and deleted rows, and save them in a dump",
		Long: `A browser does not erase a deleted or overwritten row at once. This command
looks for such rows in its files, and in the old files that earlier changes
kept. It writes a dump that send --lost can deliver and restore can load, and
says where each row was found.

SDK 0.2.2 to 0.4 also stores its memory with each row, and lost writes lie in
that. Those are found in the files too, and with --cdp, in a backup, and in the
dump that the script from "recached export --script" downloads.

Copy the profile first. The browser erases these rows for good when it tidies
its files.

A deleted write is not always a lost one: the server may have received it, or
the app may have cleared it on purpose. Each write keeps its wire id. So after a
restore, the server skips it if it has run a newer write of the same client, and
runs it a second time if it has forgotten the client. send --lost avoids both.`,
		Example: `  recached recover --profile ./customer-profile -o recovered.json
  recached send recovered.json --lost --server wss://sync.example.com
  recached restore --profile ./customer-profile --from recovered.json`,
		RunE: func(command *cobra.Command, args []string) error { return a.runRecover(command.Context(), flags, args) },
	}
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write to `file`, not to standard output")
	registerKept(command, &flags.kept)
	flags.register(command)
	return command
}

func registerKept(command *cobra.Command, folders *[]string) {
	command.Flags().StringArrayVar(folders, "kept", nil,
		"also search this `folder` of the browser's old files, saved by an earlier change; may be repeated")
}

// searchFiles returns the rows that lie in the files of the cache and in the kept folders.
func (a *app) searchFiles(ctx context.Context, in *input, kept []string) ([]idbdump.Remnant, error) {
	a.progress.Step("Searching the files")
	return in.cache.Remnants(ctx, migrate.AlreadyInLog(in.db), kept...)
}

// warnOfPassedOverFolders names the kept folders that a search of the files has left out.
func (a *app) warnOfPassedOverFolders(cache *source.Cache) {
	for _, folder := range cache.PassedOver() {
		a.warn("old files that were kept from this path were not searched, since they have no client id in common "+
			"with this cache and may be another device's. If they are this one's, give %s to recover or send --lost.",
			view.ShellLine("--kept", folder))
	}
}

// hasSearchedBuffers reports whether a database came with what lay in the buffers of its wide rows.
func hasSearchedBuffers(db *idbdump.Database) bool {
	return db.Leftovers != nil && (hasWideRows(db) || countWritesInBuffers(db) > 0)
}

func (a *app) runRecover(ctx context.Context, flags *recoverFlags, args []string) error {
	where, err := flags.location(args)
	if err != nil {
		return err
	}
	var deleted []idbdump.Remnant
	onlyBuffers := false
	in, err := a.read(ctx, flags.sourceFlags, where, func(in *input) (err error) {
		onlyBuffers = !in.cache.HasRemnants() && len(flags.kept) == 0 && hasSearchedBuffers(in.db)
		if !onlyBuffers {
			deleted, err = a.searchFiles(ctx, in, flags.kept)
		}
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
	if onlyBuffers {
		r.Cautions = append(r.Cautions, "Only the memory that the SDK stored with the rows was searched. "+
			"Deleted rows lie in the browser's own files, so to find those too, give the profile's folder.")
	}
	r.Dump.Undoes = "" // with rows added, it is no longer the backup of a change
	if err := a.writeDump(flags.output, r.Dump); err != nil {
		return err
	}
	if isStdout(flags.output) {
		return a.show(a.err, r)
	}
	r.Output = flags.output
	r.Restore = in.changeCommand("restore", append([]string{"--from", flags.output}, in.at.args()...)...)
	if len(r.Dump.Leftovers) > 0 {
		r.Send = view.ShellLine("recached", "send", pathArgument(flags.output), "--lost", "--server", serverPlaceholder)
	}
	if a.printsText() {
		return a.show(a.err, r)
	}
	return a.show(a.out, r)
}
