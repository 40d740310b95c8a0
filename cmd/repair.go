package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

type repairFlags struct {
	choice migrate.Choice
	items  []string
}

func (a *app) repairCommand() *cobra.Command {
	var flags repairFlags
	c := newChange()
	c.plan = func(target *input, options migrate.Options) (*migrate.Plan, error) {
		k, err := target.kind()
		if err != nil {
			return nil, err
		}
		return k.repair(target.db, options, &flags)
	}
	command := &cobra.Command{
		Use:   "repair [TARGET]",
		Short: "Repair what check finds",
		Long: `Make the repairs that are certain and lose no write, such as putting pending
writes back in order. The bytes that will be sent to the server are never
altered, and a second run changes nothing.

A repair that discards something, or that needs your decision, runs only if you
name it with --fix. With --fix or --drop, only what you name is done. Removed
rows remain in the backup. "recached help ID" says what each repair does.

In a HoldSend outbox, it retries stuck items under the same idempotency key, and
deletes delivered ones. It never touches an item that a tab is sending.`,
		Example: `  recached repair --cdp 9222
  recached repair dump.json --fix frame-refused
  recached repair dump.json --drop 3f9c2a71:4294967300
  recached repair dump.json --script > patch.js`,
	}
	command.Flags().StringSliceVar(&flags.choice.Fix, "fix", nil, "repair the finding with this `id`; may be repeated")
	completeFindingIDs(command, "fix")
	command.Flags().StringArrayVar(&flags.choice.Drop, "drop", nil,
		"remove one pending `write`, named as inspect shows it (WIRE_ID or CLIENT:WIRE_ID), "+
			"by its row's key, or by a HoldSend item's key")
	a.makeChangeCommand(c, command)
	command.Flags().StringArrayVar(&flags.items, "item", nil,
		forHoldSend+"repair only the request with this `key`; may be repeated")
	c.kinds.registerSettings(command)
	return command
}
