package cmd

import "github.com/spf13/cobra"

type explainFlags struct {
	serverFlags
	key, sdk string
}

func (a *app) explainCommand() *cobra.Command {
	source := newSourceFlags()
	flags := explainFlags{serverFlags: a.newServerFlags()}
	command := &cobra.Command{
		Use:   "explain [SOURCE]",
		Short: "Forecast a reload and a reconnect, or say why a key has its value",
		Long: `Forecast what the SDK will do with this cache at the next reload, step by step,
and what the server will do with each pending write. If the reload would destroy
anything, that comes first.

With --key, show every log row that changed the key and the value after each, or
why the key is missing.

With --server-files, the forecast goes by the server's marks, which show the
writes that it will skip. With --live-query and the server's keys, from
--server, --server-files or --server-state, also show which keys the server's
answer will replace, remove or leave. The server is only read.

Where versions of the server or the SDK differ, each outcome is given, unless
the server tells its version or you give it with --server-version and --sdk.

For a HoldSend outbox, say what the next attempt to send will do with each item.`,
		Example: `  recached explain dump.json
  recached explain dump.json --key draft
  recached explain dump.json --server-files /var/lib/recached --server-version 0.3.2
  recached explain --cdp 9222 --server ws://localhost:6380 --live-query 'todo:*'`,
		RunE: func(command *cobra.Command, args []string) error {
			cache, err := a.load(command.Context(), source, args, nil)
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
