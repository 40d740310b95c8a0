package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/replay"
)

type exportFlags struct {
	*sourceFlags
	redactFlags
	output   string
	script   bool
	format   exportFormat
	asOrigin string
}

func (a *app) exportCommand() *cobra.Command {
	flags := &exportFlags{sourceFlags: newSourceFlags(), format: dumpFormat}
	command := &cobra.Command{
		Use:   "export [SOURCE]",
		Short: "Save a cache as a dump file",
		Long: `Save every row in a JSON file, called a dump, which all the other commands can
read. With --database, it saves any other IndexedDB database of plain data. If a
row cannot be read, both the dump and standard error say so.

If writes may be at risk, first take the device offline, and do not reload or
reopen the app. Going online or reloading can lose the writes it has not sent.

--script prints a script to paste into the console of any browser, on a page of
the app. It downloads the dump there. It only reads, and sends nothing anywhere.

--redact makes a dump for a public bug report. It replaces keys, fields,
members, values and the origin. It keeps types, order, times, tab ids and wire
ids, and values that were equal stay equal.

--format playwright writes a file for Playwright's storageState option, so that
a test starts with this cache. --as-origin makes it for the origin that the test
opens. If a storage state cannot hold something, export says so.`,
		Example: `  recached export --profile ~/.config/chromium -o dump.json
  recached export --script > capture.js
  recached export dump.json --redact --keep "config:*" -o public.json
  recached export dump.json --format playwright -o state.json
  recached export dump.json --format playwright --as-origin http://localhost:5173`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := flags.checkRedact(); err != nil {
				return err
			}
			switch {
			case flags.asOrigin != "" && flags.format != playwrightFormat:
				return usageError("--as-origin works only with --format playwright")
			case flags.script && flags.format != dumpFormat:
				return usageError("--script always downloads a dump. You can export that dump with --format.")
			case flags.script:
				return a.exportScript(flags, args)
			}
			return a.exportRows(command.Context(), flags, args)
		},
	}
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write to `file`, not to standard output")
	command.Flags().BoolVar(&flags.script, "script", false, "print a script that downloads a dump in a browser")
	flags.registerRedact(command, "dump")
	flags.format.register(command)
	command.Flags().StringVar(&flags.asOrigin, "as-origin", "",
		"with --format playwright, load the cache at this `origin`, and not at its own")
	flags.register(command)
	flags.registerUntil(command)
	return command
}

func (a *app) exportScript(flags *exportFlags, args []string) error {
	if flags.redact || len(args) > 0 || len(flags.fromFlags) > 0 {
		return usageError("--script reads the page that it is pasted into, so it takes no source and no --redact. " +
			"You can redact the dump that it downloads.")
	}
	if flags.until.isGiven() {
		return usageError("--script downloads every row. You can export that dump with --until.")
	}
	script, err := a.writeScript(flags.output, source.ExportScript(cmp.Or(flags.database, replay.Name)))
	if err != nil || a.printsText() {
		return err
	}
	return a.show(a.out, &script)
}

func (a *app) exportRows(ctx context.Context, flags *exportFlags, args []string) error {
	where, err := flags.location(args)
	if err != nil {
		return err
	}
	in, err := a.read(ctx, flags.sourceFlags, where, nil)
	if errors.Is(err, idbdump.ErrMissing) && flags.format == playwrightFormat && flags.origin != "" {
		a.warn("--origin chooses among the caches of the source. To load one at another origin, give --as-origin.")
	}
	if err != nil {
		return err
	}
	unknown := adviseOnUnreadable(in.db.Problems())
	if in.past == nil {
		in.db = in.cache.Captured(in.db)
	} else {
		unknown = append(unknown, in.past.Unknown...)
	}
	// Deleted writes leave a device only when the user asks for them, with recover. A redacted dump never has any.
	if !in.cache.IsDump() || flags.redact {
		in.db.Leftovers = nil
	}
	dump := in.db
	if flags.redact {
		dump, err = a.redact(ctx, *in, flags.keep)
		if err != nil {
			return err
		}
	}
	if in.past != nil {
		dump.Caveats = slices.Concat(dump.Caveats, []string{pastCaveat(in.past)}, in.past.Unknown)
	}
	r := &report.Export{Until: in.past, Complete: len(unknown) == 0, Unknown: unknown}
	r.Rows, _ = dump.Size()
	if flags.format == playwrightFormat {
		err = a.exportStorageState(flags, in, dump, r)
	} else {
		err = a.writeDump(flags.output, dump)
	}
	if err != nil {
		return err
	}
	if isStdout(flags.output) {
		return a.showText(a.err, r)
	}
	r.Output = flags.output
	return a.show(a.out, r)
}

// redact returns a redacted copy of the database. It warns if check finds something else in the copy,
// which can happen when a finding depends on a value that was replaced.
func (a *app) redact(ctx context.Context, in input, keep []string) (*idbdump.Database, error) {
	a.saveMemory()
	at := in.at.resolve(a.now(), in.db)
	original, err := in.load(at)
	if err != nil {
		return nil, usageError("--redact must know what the rows mean, but %s", err.Error())
	}
	before, err := findingNames(ctx, original)
	if err != nil {
		return nil, err
	}
	in.db = original.redact(keep)
	redacted, err := in.load(at)
	if err != nil {
		return nil, usageError("the redacted dump would be of no use: %s", err.Error())
	}
	after, err := findingNames(ctx, redacted)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(before, after) {
		a.warn("redacting changed the findings: the cache has %v, and the redacted dump has %v. "+
			"Mention that in your bug report.", before, after)
	}
	return in.db, nil
}

func findingNames(ctx context.Context, cache *loadedCache) ([]string, error) {
	findings, err := cache.check(ctx, &cache.header, &serverFlags{outboxCap: replay.OutboxCap})
	var names []string
	for _, finding := range findings {
		names = append(names, fmt.Sprintf("%s (%s)", finding.ID, finding.Severity))
	}
	return names, err
}
