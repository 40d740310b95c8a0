package cmd

import (
	"github.com/spf13/cobra"

	"recached/migrate"
)

type repairOptions struct {
	choice migrate.Choice
	items  []string
}

func (a *app) repair() *cobra.Command {
	var (
		o      repairOptions
		policy policyOptions
	)
	plan := func(target *subject, options migrate.Options) (*migrate.Plan, error) {
		k, err := target.kindAt(options.At, &policy)
		if err != nil {
			return nil, err
		}
		return k.repair(options, &o)
	}
	command := &cobra.Command{
		Use:   "repair [TARGET]",
		Short: "Mend what check finds",
		Long: `Apply the repairs that are certain and lose nothing: send order within a client
and across tabs, duplicate frames, doubled lists, expired bases and wide rows.
Frames keep their bytes, and a second run changes nothing.

A repair that discards something or needs a decision runs only by name. With
--fix or --drop, only what they name is done. Removed rows stay in the backup.

In a HoldSend outbox, it retries stuck items under the same key and deletes
delivered ones. It never touches an item that a sender has claimed.`,
		Example: `  recached repair --cdp 9222
  recached repair dump.json --fix frame-refused
  recached repair dump.json --drop 3f9c2a71:4294967300
  recached repair dump.json --script > patch.js`,
	}
	command.Flags().StringSliceVar(&o.choice.Fix, "fix", nil, "mend the finding with this `id`; may be repeated")
	command.Flags().StringArrayVar(&o.choice.Drop, "drop", nil, "remove one pending `write`: WIRE_ID, CLIENT:WIRE_ID, a row's key, or a HoldSend key")
	a.changeCommand(&change{plan: plan}, command)
	command.Flags().StringArrayVar(&o.items, "item", nil, "HoldSend: mend only the item with this `key`; may be repeated")
	policy.register(command)
	return command
}
