package cmd

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/replay"
)

type replayFlags struct {
	keyFilter
	search  string
	largest bool
}

func (a *app) replayCommand() *cobra.Command {
	source := newSourceFlags()
	var flags replayFlags
	command := &cobra.Command{
		Use:   "replay [SOURCE]",
		Short: "Show the keys and values that an offline reload would show",
		Long: `Run the commands in the log, as the SDK does when the app loads with no network.
Show each key with its type, its value and the time until it expires.
"recached get" prints one value whole.

Expiry is judged at the time when the dump was captured, or now for any other
source. --at sets another time, or moves that one by an offset such as +2h. It
only moves the clock. To see the cache as it was, give --until.`,
		Example: `  recached replay --profile ~/.config/chromium
  recached replay dump.json --key "cart/*" --at +2h
  recached replay dump.json --until 2025-03-14T09:01:00Z
  recached replay dump.json --largest
  recached replay dump.json --search "launch moves"
  recached replay --cdp 9222 --json > state.json`,
		RunE: func(command *cobra.Command, args []string) error {
			cache, err := a.load(command.Context(), source, args, nil)
			if err != nil {
				return err
			}
			a.suggestKeys(cache, &flags.keyFilter)
			r, err := cache.replay(cache.header, &flags)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	flags.register(command)
	command.Flags().StringVar(&flags.search, "search", "",
		"show only the keys whose value contains this `text`, in upper or lower case")
	command.Flags().BoolVar(&flags.largest, "largest", false, "show each value's size, and put the largest first")
	source.register(command)
	source.registerUntil(command)
	return command
}

//nolint:unparam // the interface has the error for the kinds that have nothing to replay
func (c *recachedContents) replay(header report.Header, flags *replayFlags) (report.Report, error) {
	state := c.cache.State()
	maps.DeleteFunc(state, func(key string, value replay.Value) bool {
		return !flags.matches(key) || flags.search != "" && !value.Contains(flags.search)
	})
	r := &report.Replay{Header: header, Rows: c.cache.Counts, State: state, Search: flags.search}
	r.IsFiltered = !flags.acceptsAll()
	if flags.largest {
		r.Largest = largestFirst(state)
	}
	return r, nil
}

func largestFirst(state replay.State) []report.KeySize {
	sizes := make([]report.KeySize, 0, len(state))
	for key, value := range state {
		sizes = append(sizes, report.KeySize{Key: replay.Bytes(key), Bytes: value.Size()})
	}
	slices.SortFunc(sizes, func(a, b report.KeySize) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Key, b.Key)) })
	return sizes
}
