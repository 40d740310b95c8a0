package cmd

import "github.com/spf13/cobra"

type explainOptions struct {
	serverOptions
	key, sdk string
}

func (a *app) explain() *cobra.Command {
	var (
		s      sources
		o      explainOptions
		policy policyOptions
	)
	command := &cobra.Command{
		Use:   "explain [SOURCE]",
		Short: "Explain a load and a reconnect, or why a key has its value",
		Long: `Go through the SDK's start-up steps on this cache, and say what the server would
do with each pending write. Whatever the load would destroy comes first.

With --key, show every row that touched the key and the value after each, or why
the key is missing. With --live-query and the server's state, show which keys
the reconnect replaces, removes or leaves. The server is only read.

For a HoldSend outbox, say what the next flush does with each item.`,
		Example: `  recached explain dump.json
  recached explain dump.json --key draft
  recached explain --cdp 9222 --server localhost:6379 --live-query 'todo:*'`,
		RunE: func(command *cobra.Command, args []string) error {
			_, k, err := a.readKind(command.Context(), &s, args, &policy)
			if err != nil {
				return err
			}
			r, err := k.explain(command.Context(), &o)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	command.Flags().StringVar(&o.key, "key", "", "explain one `key`")
	command.Flags().StringVar(&o.sdk, "sdk", "", "the app's SDK `version`, if not the one that the rows suggest")
	o.register(command)
	s.register(command)
	policy.register(command)
	return command
}
