package cmd

import (
	"maps"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/replay"
)

func (a *app) replay() *cobra.Command {
	var (
		s      sources
		filter keyFilter
	)
	command := &cobra.Command{
		Use:   "replay [SOURCE]",
		Short: "Show the keys and values that an offline reload would show",
		Long: `Replay the log as the SDK does, and show each key with its type, its value and
the time that it has left. The clock is --at, else when the dump was captured,
else now. An offset counts from the latter two.`,
		Example: `  recached replay --profile ~/.config/chromium
  recached replay dump.json --key 'cart/*' --at +2h
  recached replay --cdp 9222 --json > state.json`,
		RunE: func(command *cobra.Command, args []string) error {
			_, k, err := a.readKind(command.Context(), &s, args, nil)
			if err != nil {
				return err
			}
			c, err := k.replayed("replay")
			if err != nil {
				return err
			}
			state := c.State()
			maps.DeleteFunc(state, func(key string, _ replay.Value) bool { return !filter.matches(key) })
			return a.show(a.out, &report.Replay{Header: k.head(), Rows: c.Counts, State: state})
		},
	}
	filter.register(command)
	s.register(command)
	return command
}
