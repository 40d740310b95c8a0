package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"recached/cmd/internal/text"
	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay/delivery"
	"recached/replay/server"
)

type sendFlags struct {
	*sourceFlags
	connect                           connectFlags
	yes, dryRun, lost, dropUnreadable bool
	options                           delivery.Options
	kept                              []string
}

func (a *app) sendCommand() *cobra.Command {
	flags := &sendFlags{sourceFlags: newSourceFlags(), connect: connectFlags{getenv: a.getenv}}
	command := &cobra.Command{
		Use:   "send [SOURCE] --server URL",
		Short: "Deliver pending or lost writes to the server",
		Long: `Send a cache's pending writes to the server's WebSocket port, in an order in
which the server skips none, and report its reply to each. Like the app, this
overwrites newer values. A customer's dump is enough, and it is not changed.

With --lost, also find the writes that have left the outbox, as recover does.
Then read each key from the server, and send only what its value shows to be
missing. If the device's log does not explain that value, as after somebody
else's edit, the key is held: both values are shown, and you decide with --key.

It prints its plan first. On a terminal it then asks; elsewhere it needs --yes
and a named SOURCE. Running it again is safe, also after Ctrl-C or a lost
connection, which exit with 6. It exits with 3 if a write was held or refused.

The password comes from $` + passwordVariable + `, and a token from $` + tokenVariable + `.`,
		Example: `  recached send dump.json --server wss://sync.example.com
  recached send ./customer-profile --lost --server ws://localhost:6380 -n
  recached send recovered.json --lost --key draft --server ws://localhost:6380`,
		RunE: func(command *cobra.Command, args []string) error { return a.runSend(command.Context(), flags, args) },
	}
	flags.connect.register(command, "the `URL` that the app syncs with, which starts with ws:// or wss://")
	set := command.Flags()
	set.BoolVar(&flags.lost, "lost", false, "send what the server lacks, including writes that have left the outbox")
	set.StringArrayVar(&flags.options.Keys, "key", nil,
		"with --lost, send the writes of this `key` although it is held; may be repeated")
	set.StringArrayVar(&flags.options.Writes, "write", nil,
		"with --lost, send the write with this `id` (WIRE_ID or CLIENT:WIRE_ID) although it is held "+
			"or was answered; may be repeated")
	set.BoolVar(&flags.options.Unprotected, "unprotected", false,
		"also send the writes that have no wire id, and so run again each time")
	set.BoolVarP(&flags.yes, "yes", "y", false, "go ahead without asking, if you name the source")
	set.BoolVarP(&flags.dryRun, "dry-run", "n", false, "print the plan and send nothing")
	set.BoolVar(&flags.dropUnreadable, "drop-unreadable", false, "go on without the rows that cannot be read")
	registerKept(command, &flags.kept)
	flags.register(command)
	return command
}

func (f *sendFlags) check() error {
	switch {
	case f.connect.url == "":
		return usageError("name the server with --server, by the ws:// or wss:// URL that the app syncs with")
	case !server.IsSyncURL(f.connect.url):
		return usageError("--server must be the ws:// or wss:// URL that the app syncs with, by default on port 6380. " +
			"Only there does the server spot a repeated write.")
	case !f.lost && len(f.options.Keys)+len(f.options.Writes)+len(f.kept) > 0:
		return usageError("--key, --write and --kept work only with --lost")
	}
	return nil
}

// A sending is one run of send.
type sending struct {
	*sendFlags
	cache *loadedCache
	plan  *delivery.Plan
	// lacksWrites is set if the log shows a lost edit that cannot be sent.
	lacksWrites bool
	// conn is nil until the server is needed. A plain send does not need it for its plan.
	conn *server.Conn
}

func (a *app) runSend(ctx context.Context, flags *sendFlags, args []string) error {
	if err := flags.check(); err != nil {
		return err
	}
	s := &sending{sendFlags: flags}
	defer s.disconnect()
	if err := a.planSend(ctx, s, args); err != nil {
		return err
	}
	r := s.newReport()
	printPlan := func(w io.Writer) error {
		p := a.printer(w)
		text.PrintSendPlan(p, r)
		return p.Flush()
	}
	if a.printsText() {
		if err := printPlan(a.out); err != nil {
			return err
		}
	}
	var failure error
	if !s.dryRun && r.Planned > 0 {
		if err := a.ask(ctx, s.yes && s.cache.from.location.isNamed(), r, printPlan); err != nil {
			return err
		}
		failure = a.deliver(ctx, s)
		if failure != nil && !errors.Is(failure, delivery.ErrCut) {
			return failure
		}
		s.addResults(r)
	}
	a.foundSomething = s.plan.NeedsAttention() || s.lacksWrites
	if err := a.show(a.out, r); err != nil {
		// This is only a warning, because a failing exit code would tell a script that nothing was sent.
		a.warn("the report could not be printed: %v", err)
	}
	if failure != nil {
		return s.explainCut(failure)
	}
	return nil
}

func (s *sending) dial(ctx context.Context) (err error) {
	if s.conn == nil {
		s.conn, err = s.connect.dial(ctx, s.cache.header.Origin)
	}
	return err
}

func (s *sending) disconnect() {
	if s.conn != nil {
		s.conn.Close()
	}
}

func (a *app) deliver(ctx context.Context, s *sending) error {
	a.progress.Step("Connecting")
	if err := s.dial(ctx); err != nil {
		return err
	}
	a.progress.Step("Sending")
	err := s.plan.Deliver(ctx, s.conn, func(answered, total int) {
		a.progress.Step(fmt.Sprintf("Sending: %s of %s answered", words.Number(answered), words.Number(total)))
	})
	switch {
	case errors.Is(err, delivery.ErrChanged):
		return fault.Mark(err, idbdump.ErrBusy)
	case err != nil && !errors.Is(err, delivery.ErrCut):
		return lostContactBeforeSending(err)
	}
	return err
}
