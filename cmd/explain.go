package cmd

import "github.com/spf13/cobra"

type explainFlags struct {
	serverFlags
	key, sdk string
}

func (a *app) explainCommand() *cobra.Command {
	source := newSourceFlags()
	flags := explainFlags{serverFlags: serverFlags{connectFlags: connectFlags{getenv: a.getenv}}}
	command := &cobra.Command{
		Use:   "explain [SOURCE]",
		Short: "Forecast a reload and a reconnect, or say why a key has its value",
		Long: `Forecast what the SDK will do with this cache at the next reload, step by step,
and what the server will do with each pending write. If the reload would destroy
anything, that comes first.

With --key, show every log row that changed the key and the value after each, or
why the key is missing.

With --live-query and --server or --server-state, also show which keys the
server's answer will replace, remove or leave. The server is only read.

For a HoldSend outbox, say what the next attempt to send will do with each item.`,
		Example: `  recached explain dump.json
  recached explain dump.json --key draft
  recached explain --cdp 9222 --server localhost:6379 --live-query 'todo:*'`,
		RunE: func(command *cobra.Command, args []string) error {
			cache, err := a.load(command.Context(), source, args)
			if err != nil {
				return err
			}
			r, err := cache.explain(command.Context(), cache.header, &flags)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	command.Flags().StringVar(&flags.key, "key", "", "explain one `key`")
	command.Flags().StringVar(&flags.sdk, "sdk", "", "the app's SDK `version`, in place of a guess from the rows")
	flags.register(command)
	source.register(command)
	source.kinds.registerSettings(command)
	return command
}
