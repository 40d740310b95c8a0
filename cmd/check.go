package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/replay/server"
)

func (a *app) checkCommand() *cobra.Command {
	source := newSourceFlags()
	flags := a.newServerFlags()
	command := &cobra.Command{
		Use:   "check [SOURCE]",
		Short: "Find what is wrong, and the command that repairs it",
		Long: `Look for every known way in which a cache goes wrong. Each finding says what
happened, what the app's user will notice, which rows show it, and what to do. A
finding is marked "not certain" if the rows only suggest it. A command that
throws a write away is labelled "Discard", and any other "Fix".

With --server or --server-files, it also compares the cache with the server,
and finds the writes that have left the outbox and never arrived.
Only the server's files show which writes it will skip. The server is only read.

The exit code is 3 if there is an error or a warning. Findings of severity info
also occur in a healthy cache.

"recached help findings" lists them all, and "recached help ID" explains one.`,
		Example: `  recached check --profile ~/.config/chromium
  recached check dump.json --json
  recached check dump.json --server ws://localhost:6380
  recached check dump.json --server-files /var/lib/recached`,
		RunE: func(command *cobra.Command, args []string) error {
			cache, err := a.load(command.Context(), source, args, func(c *loadedCache) bool {
				// With no server to ask, the search can only show that there are such writes, as leftovers already do.
				return flags.givesKeys() || c.from.db.Leftovers == nil && c.looksLost()
			})
			if err != nil {
				return err
			}
			findings, err := cache.check(command.Context(), &cache.header, &flags)
			if err != nil {
				return err
			}
			r := &report.Check{Header: cache.header, NotChecked: cache.notChecked(cache.header.Server)}
			for _, finding := range findings {
				r.Findings = append(r.Findings, cache.reportFinding(finding, &flags))
			}
			a.foundSomething = inspect.CountProblems(findings) > 0
			return a.show(a.out, r)
		},
	}
	flags.register(command)
	source.register(command)
	source.registerUntil(command)
	source.kinds.registerSettings(command)
	return command
}

// reportFinding adds to a finding what its rows hold, and the commands that deal with it on this source.
func (c *loadedCache) reportFinding(finding inspect.Finding, flags *serverFlags) report.Finding {
	r := report.Finding{Finding: finding, RowContents: make([]string, len(finding.Rows))}
	for i, row := range finding.Rows {
		r.RowContents[i] = c.describeRow(row)
	}
	goesThroughAPage := c.from.location.cdp != "" || !c.from.cache.Writable
	if finding.AltersStores && goesThroughAPage {
		r.Advice = "A page cannot add an object store without raising the database's version. " +
			"For Chromium, close the browser and run `recached repair` on its profile. For other browsers, " +
			"export the cache, delete the database, let the app create it again, and restore the dump with --script."
		return r
	}
	otherActions := finding.Next
	if len(finding.Next) > 0 {
		r.Fix = c.fixCommand(finding)
	}
	if r.Fix != "" {
		otherActions = finding.Next[1:]
	}
	if len(finding.Next) > 0 && finding.Next[0] == inspect.ActionSendLost && server.IsSyncURL(flags.url) {
		r.Fix = c.from.command("send", append(flags.connectFlags.args(), "--lost")...)
	}
	r.Advice = adviceWithActions(finding, otherActions)
	c.pointToUntil(&r)
	return r
}

// fixCommand returns the command for the first thing to do about a finding, or "" if no one command deals with it.
func (c *loadedCache) fixCommand(finding inspect.Finding) string {
	at := c.from.at.args()
	switch finding.Next[0] {
	case inspect.ActionRepair:
		var fix []string
		if finding.Remedy == inspect.ByName {
			fix = []string{"--fix", finding.ID}
		}
		return c.from.changeCommand("repair", slices.Concat(fix, at, c.kind.givenSettings())...)
	case inspect.ActionMigrate:
		return c.from.changeCommand("migrate", at...)
	case inspect.ActionCompact:
		return c.from.changeCommand("compact", at...)
	case inspect.ActionExport:
		return c.from.command("export", append([]string{"-o", "readable.json"}, at...)...)
	}
	return ""
}
