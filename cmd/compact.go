package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) compactCommand() *cobra.Command {
	c := newChange()
	c.plan = planCompact
	return a.makeChangeCommand(c, &cobra.Command{
		Use:   "compact [TARGET]",
		Short: "Shrink the log to a snapshot of the current keys",
		Long: `Replace the log with one or two rows for each key. A reload shows the same keys
as before, the outbox stays as it is, and the app's SDK can still read the
cache.

It erases the history of every key, the keys that have expired, and the rows
that a reload cannot use. That history is what shows the age and the order of
pending writes, so run repair first. A relative expiry such as EX 60 becomes a
fixed time.

It never erases a key that has not really expired, even if --at is in the
future.`,
		Example: `  recached compact --cdp 9222
  recached compact --profile ~/.config/chromium --dry-run
  recached compact dump.json -o small.json --yes`,
	})
}

func planCompact(target *input, options migrate.Options) (*migrate.Plan, error) {
	k, err := target.kind()
	if err != nil {
		return nil, err
	}
	if k.compact == nil {
		return nil, k.refuse("compact")
	}
	return k.compact(target.db, options)
}
