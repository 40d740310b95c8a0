package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) clear() *cobra.Command {
	var wal, outbox bool
	command := &cobra.Command{
		Use:   "clear [TARGET]",
		Short: "Empty the log and the outbox",
		Long: `Do what clearPersistence() does: erase every key and every pending write, and keep
meta and the database. The plan counts the writes that will never be sent. They
stay in the backup, so give --no-backup if the data must be gone.

--wal or --outbox clears only that one. With =false, it spares that one.`,
		Example: `  recached clear --cdp 9222
  recached clear --profile ~/.config/chromium --outbox`,
	}
	command.Flags().BoolVar(&wal, "wal", false, "clear only the log")
	command.Flags().BoolVar(&outbox, "outbox", false, "clear only the outbox")
	plan := func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		if !wal && !outbox { // neither is chosen, so each is cleared unless its flag was given as false
			wal = !command.Flags().Changed("wal")
			outbox = !command.Flags().Changed("outbox")
		}
		if !wal && !outbox {
			return nil, usage("--wal=false and --outbox=false leave nothing to clear")
		}
		if err := target.mustReplay("clear"); err != nil {
			return nil, err
		}
		return migrate.Clear(target.db, options, wal, outbox)
	}
	return a.changeCommand(&change{plan: plan}, command)
}
