package cmd

import "github.com/spf13/cobra"

func (a *app) replayCommand() *cobra.Command {
	source := newSourceFlags()
	var filter keyFilter
	command := &cobra.Command{
		Use:   "replay [SOURCE]",
		Short: "Show the keys and values that an offline reload would show",
		Long: `Run the commands in the log, as the SDK does when the app loads with no network.
Show each key with its type, its value and the time until it expires.

Expiry is judged at the time when the dump was captured, or now for any other
source. --at sets another time, or moves that one by an offset such as +2h.`,
		Example: `  recached replay --profile ~/.config/chromium
  recached replay dump.json --key 'cart/*' --at +2h
  recached replay --cdp 9222 --json > state.json`,
		RunE: func(command *cobra.Command, args []string) error {
			cache, err := a.load(command.Context(), source, args, nil)
			if err != nil {
				return err
			}
			a.suggestKeys(cache, &filter)
			r, err := cache.replay(cache.header, &filter)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	filter.register(command)
	source.register(command)
	return command
}
