package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/idbdump/source"
	"recached/replay"
)

type exportOptions struct {
	output         string
	script, redact bool
	keep           []string
}

func (a *app) export() *cobra.Command {
	var (
		s sources
		o exportOptions
	)
	command := &cobra.Command{
		Use:   "export [SOURCE]",
		Short: "Save a cache as a dump file",
		Long: `Write every row as a dump, which all other commands read. With --database, it
saves any other IndexedDB database of plain data. A row that cannot be read is
named in the dump, and on standard error.

--script prints a script to paste into any browser's console, which downloads
the dump there. It only reads, and sends nothing anywhere.

--redact replaces keys, fields, members, values and the origin, for a public bug
report. Types, order, times, sessions, wire ids and which things are equal still
show.`,
		Example: `  recached export --profile ~/.config/chromium -o dump.json
  recached export --script > capture.js
  recached export dump.json --redact --keep 'config:*' -o public.json`,
		RunE: func(command *cobra.Command, args []string) error { return a.runExport(command.Context(), &s, &o, args) },
	}
	command.Flags().StringVarP(&o.output, "output", "o", "", "write to `file`, not to standard output")
	command.Flags().BoolVar(&o.script, "script", false, "print a script that downloads a dump in a browser")
	command.Flags().BoolVar(&o.redact, "redact", false, "replace everything that users wrote")
	command.Flags().StringArrayVar(&o.keep, "keep", nil, "with --redact, spare the keys that match `GLOB`; may be repeated")
	s.register(command)
	return command
}

func (a *app) runExport(ctx context.Context, s *sources, o *exportOptions, args []string) error {
	switch {
	case len(o.keep) > 0 && !o.redact:
		return usage("--keep goes with --redact")
	case o.script && (o.redact || len(args)+len(s.flagged) > 0):
		return usage("--script reads the page that it is pasted into, so it takes no source; redact the dump that it downloads")
	case o.script:
		script, err := a.writeScript(o.output, source.ExportScript(cmp.Or(s.database, replay.Name)))
		if err != nil || a.printsText() {
			return err
		}
		return a.show(a.out, &script)
	}
	places, err := s.places(args, 1)
	if err != nil {
		return err
	}
	opened, err := a.open(ctx, s, places[0], nil)
	if err != nil {
		return err
	}
	db := opened.cache.Captured(opened.db)
	if o.redact {
		if db, err = a.redacted(ctx, opened, o.keep); err != nil {
			return err
		}
	}
	if isStdout(o.output) {
		a.unguard()
	}
	if err := a.writeDump(o.output, db); err != nil {
		return err
	}
	r := &report.Export{Unknown: opened.db.Problems()}
	r.Rows, _ = db.Size()
	if r.Complete = len(r.Unknown) == 0; !isStdout(o.output) {
		r.Output = o.output
		return a.show(a.out, r)
	}
	return a.showText(a.err, r)
}

// redacted also checks the copy, since a finding that depends on a secret value can be lost with it.
func (a *app) redacted(ctx context.Context, opened *subject, keep []string) (*idbdump.Database, error) {
	findings := func(db *idbdump.Database) (kind, []string, error) {
		k, err := (&subject{opened.sources, opened.place, opened.cache, db}).kindAt(opened.clock.at(opened.db), nil)
		if err != nil {
			return nil, nil, usage("--redact must know what rows mean: %s", err.Error())
		}
		found, err := k.findings(ctx, &serverOptions{outboxCap: replay.OutboxCap})
		var ids []string
		for _, f := range found {
			ids = append(ids, fmt.Sprintf("%s (%s)", f.ID, f.Severity))
		}
		return k, ids, err
	}
	k, before, err := findings(opened.cache.Captured(opened.db))
	if err != nil {
		return nil, err
	}
	db := k.redacted(keep)
	_, after, err := findings(db)
	if err == nil && !slices.Equal(before, after) {
		a.warn("check finds %v in the redacted dump, and %v in the cache itself; say so in your report", after, before)
	}
	return db, err
}
