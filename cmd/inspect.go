package cmd

import (
	"github.com/spf13/cobra"

	"recached/replay"
)

// A keyFilter is the --key flag of the commands that list rows.
type keyFilter struct{ key string }

func (f *keyFilter) register(command *cobra.Command) {
	command.Flags().StringVar(&f.key, "key", "", "only the keys that match `GLOB`, in which * is any run of bytes and ? is one")
}

func (f *keyFilter) matches(key string) bool { return f.key == "" || replay.Match(f.key, key) }

type inspectOptions struct {
	keyFilter
	wal, sessions bool
}

func (a *app) inspect() *cobra.Command {
	var (
		s      sources
		o      inspectOptions
		policy policyOptions
	)
	command := &cobra.Command{
		Use:   "inspect [SOURCE]",
		Short: "Show a verdict, a summary and the pending writes",
		Long: `Show a one-line verdict, a summary, and the pending writes in the order in which
they would be sent. A write has an age only where a log row shows it. SERVER
says what a server that has not seen the write would do with it.

For a HoldSend outbox, it lists the items and, in a running browser, who holds
the sender lock.`,
		Example: `  recached inspect --profile ~/.config/chromium
  recached inspect --cdp 9222 --wal --key 'todo:*'
  recached inspect dump.json --sessions`,
		RunE: func(command *cobra.Command, args []string) error {
			_, k, err := a.readKind(command.Context(), &s, args, &policy)
			if err != nil {
				return err
			}
			r, err := k.inspect(&o)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	command.Flags().BoolVar(&o.wal, "wal", false, "list the log")
	command.Flags().BoolVar(&o.sessions, "sessions", false, "draw each tab as a lane over time")
	o.register(command)
	s.register(command)
	policy.register(command)
	return command
}
