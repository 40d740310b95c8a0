package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) migrate() *cobra.Command {
	plan := func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		if err := target.mustReplay("migrate"); err != nil {
			return nil, err
		}
		return migrate.Upgrade(target.db, options)
	}
	return a.changeCommand(&change{plan: plan}, &cobra.Command{
		Use:   "migrate [TARGET]",
		Short: "Upgrade a cache to what SDK 0.5 writes",
		Long: `Take schema 1, schema 2, or schema 3 with numeric keys to version 3 with all three
stores, array keys and bytes of exact size. Frames and the log's order stay as
they are, no write time is invented, and each client's pending writes come out
in ascending wire id. It erases only the old keys, and what lay outside a view.

The app must be on SDK 0.5 or later afterwards. In a running browser, every tab
of the origin must be closed. A second run changes nothing.`,
		Example: `  recached migrate --profile ~/.config/chromium
  recached migrate --cdp 9222 --origin https://app.example.com`,
	})
}
