package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
)

func (a *app) check() *cobra.Command {
	var (
		s      sources
		o      serverOptions
		policy policyOptions
	)
	command := &cobra.Command{
		Use:   "check [SOURCE]",
		Short: "Find what is wrong, and the command that mends it",
		Long: `Look for every known way in which a cache goes wrong. Each finding has an id, a
severity, whether the rows prove it, those rows, what the app's user would
notice, and the command that mends it.

The exit code is 3 if there is a warning or an error. Findings of severity info
also occur in a sound cache.`,
		Example: `  recached check --profile ~/.config/chromium
  recached check dump.json --json
  recached check dump.json --server localhost:6379`,
		RunE: func(command *cobra.Command, args []string) error {
			opened, k, err := a.readKind(command.Context(), &s, args, &policy)
			if err != nil {
				return err
			}
			findings, err := k.findings(command.Context(), &o)
			if err != nil {
				return err
			}
			r := &report.Check{Header: k.head()}
			for _, f := range findings {
				finding := opened.withFix(f, &policy)
				for _, row := range f.Rows {
					finding.RowContents = append(finding.RowContents, k.describe(row))
				}
				r.Findings = append(r.Findings, finding)
			}
			a.flagged = inspect.CountProblems(findings) > 0
			return a.show(a.out, r)
		},
	}
	o.register(command)
	s.register(command)
	policy.register(command)
	return command
}

// withFix adds the command that mends a finding, or advice where no command works on this source.
func (s *subject) withFix(f inspect.Finding, policy *policyOptions) report.Finding {
	if f.AltersStores && (s.place.cdp != "" || !s.cache.Writable) {
		f.Advice = "a page cannot add a store at this version, so close the browser and run repair on its Chromium profile. " +
			"Elsewhere, export the cache, delete the database, let the app create it again, and restore the dump with --script"
		return report.Finding{Finding: f}
	}
	return report.Finding{Finding: f, Fix: s.fix(f.Run, policy)}
}

// fix returns the command line for a finding's mend, in a form that works on this source.
func (s *subject) fix(run []string, policy *policyOptions) string {
	if run == nil {
		return ""
	}
	flags := slices.Concat(run[1:], s.clockFlags())
	if run[0] == "repair" {
		flags = append(flags, policy.given()...)
	}
	if run[0] != "export" && len(s.db.Problems()) > 0 {
		flags = append(flags, "--drop-unreadable")
	}
	switch {
	case s.cache.Writable || run[0] == "export":
	case s.cache.Origin == "":
		flags = append(flags, "-o", "mended.json")
	default:
		flags = append(flags, "--script")
	}
	return s.command(run[0], flags...)
}
