package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) migrateCommand() *cobra.Command {
	c := newChange()
	c.plan = planUpgrade
	return a.makeChangeCommand(c, &cobra.Command{
		Use:   "migrate [TARGET]",
		Short: "Upgrade an old cache to the format of SDK 0.5",
		Long: `Rewrite a cache from an older SDK in the format of SDK 0.5: schema version 3,
with all three object stores, array keys, and each value stored at its exact
size.

Every command and the order of the log stay as they are, and no row is given a
time that it did not have. Each client's pending writes are put in the order of
their wire ids. It erases only the rows' old keys, and the memory that SDKs
0.2.2 to 0.4 stored with each row by mistake.

The app must use SDK 0.5 or later afterwards. In a running browser, close every
tab of the app first. A second run changes nothing.`,
		Example: `  recached migrate --profile ~/.config/chromium
  recached migrate --cdp 9222 --origin https://app.example.com`,
	})
}

func planUpgrade(target *input, options migrate.Options) (*migrate.Plan, error) {
	k, err := target.kind()
	if err != nil {
		return nil, err
	}
	if k.upgrade == nil {
		return nil, k.refuse("migrate")
	}
	return k.upgrade(target.db, options)
}
