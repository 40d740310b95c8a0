package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) compact() *cobra.Command {
	plan := func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		if err := target.mustReplay("compact"); err != nil {
			return nil, err
		}
		return migrate.Compact(target.db, options)
	}
	return a.changeCommand(&change{plan: plan}, &cobra.Command{
		Use:   "compact [TARGET]",
		Short: "Replace the log with a snapshot",
		Long: `Replace the log rows with one or two rows for each live key. A reload shows the
same keys, the outbox stays as it is, and the app's SDK can still read the rows.

It erases the history of every key, expired keys, unusable rows, and the rows
that show the age and order of pending writes, so run repair first. Relative
expiry times become fixed. It replays at the earlier of the clock and now, and
never loses a key that is live now.`,
		Example: `  recached compact --cdp 9222
  recached compact --profile ~/.config/chromium --dry-run
  recached compact dump.json -o small.json --yes`,
	})
}
