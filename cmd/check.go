package cmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/replay/server"
)

type checkFlags struct {
	*sourceFlags
	server  serverFlags
	drained bool
	ignore  ignoreFlag
}

func (a *app) checkCommand() *cobra.Command {
	flags := &checkFlags{sourceFlags: newSourceFlags(), server: a.newServerFlags()}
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
also occur in a healthy cache. In a test, --drained also makes it 3 while a
write is pending, and --ignore accepts a finding that you know of.

"recached help findings" lists them all, and "recached help ID" explains one.`,
		Example: `  recached check --profile ~/.config/chromium
  recached check dump.json --json
  recached check dump.json --server ws://localhost:6380
  recached check dump.json --server-files /var/lib/recached
  recached check state.json --drained --ignore relative-ttl`,
		RunE: func(command *cobra.Command, args []string) error { return a.runCheck(command.Context(), flags, args) },
	}
	command.Flags().BoolVar(&flags.drained, "drained", false, "also exit 3 while a write is pending")
	flags.ignore.register(command, "leave the finding with this `id` out of the exit code")
	flags.server.register(command)
	flags.register(command)
	flags.registerUntil(command)
	flags.kinds.registerSettings(command)
	return command
}

func (a *app) runCheck(ctx context.Context, flags *checkFlags, args []string) error {
	if err := flags.ignore.validate(); err != nil {
		return err
	}
	if flags.drained && flags.until.isGiven() {
		return usageError("--drained cannot be combined with --until, since a write that the server has answered " +
			"leaves no trace of when it was pending")
	}
	cache, err := a.load(ctx, flags.sourceFlags, args, flags.server.wantsDeletedWrites)
	if err != nil {
		return err
	}
	findings, err := cache.check(ctx, &cache.header, &flags.server)
	if err != nil {
		return err
	}
	r := &report.Check{
		Header:     cache.header,
		Pending:    cache.pendingCount(),
		NotChecked: cache.notChecked(cache.header.Server),
	}
	for _, finding := range findings {
		reported := cache.reportFinding(finding, &flags.server)
		reported.Ignored = slices.Contains(flags.ignore, finding.ID)
		r.Findings = append(r.Findings, reported)
		if finding.Severity != inspect.Info && !reported.Ignored {
			a.foundSomething = true
		}
	}
	if flags.drained {
		// A pending write could lie in any part that cannot be read.
		isDrained := r.Pending == 0 && len(cache.from.db.Problems()) == 0
		r.Drained = &isDrained
		a.foundSomething = a.foundSomething || !isDrained
	}
	return a.show(a.out, r)
}

// wantsDeletedWrites reports whether the checks would gain from a search of the browser's files. With no server to ask,
// the search can only show that there are such writes, as leftovers already do.
func (f *serverFlags) wantsDeletedWrites(c *loadedCache) bool {
	return f.givesKeys() || c.from.db.Leftovers == nil && c.looksLost()
}

// reportFinding adds to a finding what its rows hold, and the commands that deal with it on this source.
func (c *loadedCache) reportFinding(finding inspect.Finding, flags *serverFlags) report.Finding {
	r := report.Finding{Finding: finding, RowContents: make([]string, len(finding.Rows))}
	// A row can be listed very often, such as a DEL once for each of its keys.
	described := make(map[inspect.Evidence]string, len(finding.Rows))
	for i, row := range finding.Rows {
		if _, isDescribed := described[row]; !isDescribed {
			described[row] = c.describeRow(row)
		}
		r.RowContents[i] = described[row]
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
