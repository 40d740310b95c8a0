package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) clear() *cobra.Command {
	var wal, outbox bool
	plan := func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		if err := target.mustReplay("clear"); err != nil {
			return nil, err
		}
		return migrate.Clear(target.db, options, wal || !outbox, outbox || !wal)
	}
	command := &cobra.Command{
		Use:   "clear [TARGET]",
		Short: "Empty the log and the outbox",
		Long: `Do what clearPersistence() does: erase every key and every pending write, and keep
meta and the database. The plan counts the writes that will never be sent. They
stay in the backup, so give --no-backup if the data must be gone.`,
		Example: `  recached clear --cdp 9222
  recached clear --profile ~/.config/chromium --outbox`,
	}
	command.Flags().BoolVar(&wal, "wal", false, "clear only the log")
	command.Flags().BoolVar(&outbox, "outbox", false, "clear only the outbox")
	return a.changeCommand(&change{plan: plan}, command)
}
