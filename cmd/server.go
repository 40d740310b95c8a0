package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"recached/inspect"
	"recached/replay"
	"recached/replay/server"
)

const passwordVariable = "RECACHED_PASSWORD"

// serverOptions are the flags for what rows cannot show: the server, and the app's settings.
type serverOptions struct {
	url, file   string
	liveQueries []string
	outboxCap   uint
}

func (o *serverOptions) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.url, "server", "", "read the server's state over RESP from `URL`; the password is $"+passwordVariable)
	flags.StringVar(&o.file, "server-state", "", "read the server's state from a `file` with the JSON of replay")
	flags.StringArrayVar(&o.liveQueries, "live-query", nil, "a `pattern` that the app watches; may be repeated")
	flags.UintVar(&o.outboxCap, "outbox-cap", replay.OutboxCap, "the app's limit on pending writes")
}

// state returns what the server holds of the keys that matter to a cache, or nil if no flag gave it.
func (o *serverOptions) state(ctx context.Context, c *replay.Cache) (replay.State, error) {
	switch {
	case o.outboxCap == 0:
		return nil, usage("--outbox-cap must be at least 1")
	case o.file != "" && o.url != "":
		return nil, usage("give one of --server and --server-state")
	case o.file != "":
		return readState(o.file)
	case o.url == "":
		return nil, nil
	}
	query := server.Query{URL: o.url, Password: os.Getenv(passwordVariable), Keys: inspect.KnownKeys(c), Patterns: o.liveQueries, At: c.At}
	state, err := server.Read(ctx, query)
	if errors.Is(err, server.ErrURL) {
		return nil, usage("--server: %w; give the server's RESP port, not its WebSocket", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w; check the address, and the password in $%s", err, passwordVariable)
	}
	return state, nil
}

func readState(path string) (replay.State, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--server-state: %w", err)
	}
	defer file.Close()
	state, err := replay.ReadState(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not the JSON that `recached replay --json` prints: %w", path, err)
	}
	return state, nil
}
