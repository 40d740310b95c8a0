package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

func (a *app) clearCommand() *cobra.Command {
	var log, outbox bool
	command := &cobra.Command{
		Use:   "clear [TARGET]",
		Short: "Erase every key and every pending write",
		Long: `Erase every key and every pending write, as the SDK's clearPersistence() does.
The database itself and the client id stay. The plan says how many writes will
never be sent. They remain in the backup, so add --no-backup if the data must be
gone.

--wal clears only the log, which holds the keys. --outbox clears only the
pending writes. --wal=false and --outbox=false each clear only the other.`,
		Example: `  recached clear --cdp 9222
  recached clear --profile ~/.config/chromium --outbox`,
	}
	command.Flags().BoolVar(&log, "wal", false, "clear only the log")
	command.Flags().BoolVar(&outbox, "outbox", false, "clear only the outbox")
	c := newChange()
	c.plan = func(target *input, options migrate.Options) (*migrate.Plan, error) {
		if !log && !outbox { // neither was chosen, so each is cleared unless its flag was given as false
			log = !command.Flags().Changed("wal")
			outbox = !command.Flags().Changed("outbox")
		}
		if !log && !outbox {
			return nil, usageError("--wal=false and --outbox=false leave nothing to clear")
		}
		k, err := target.kind()
		if err != nil {
			return nil, err
		}
		if k.clear == nil {
			return nil, k.refuse("clear")
		}
		return k.clear(target.db, options, log, outbox)
	}
	return a.makeChangeCommand(c, command)
}
