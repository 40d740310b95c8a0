package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"recached/inspect"
	"recached/replay"
)

// serverFlags give what the stored rows cannot show: what the server holds, and how the app is set up.
type serverFlags struct {
	connectFlags
	stateFile   string
	liveQueries []string
	outboxCap   uint
}

func (f *serverFlags) register(command *cobra.Command) {
	f.connectFlags.register(command, "compare with the server at this ws://, wss:// or redis:// `URL`; "+
		"secrets come from $"+passwordVariable+" and $"+tokenVariable)
	flags := command.Flags()
	flags.StringVar(&f.stateFile, "server-state", "",
		"compare with the server's keys in this `file`, in the form that replay --json prints")
	flags.StringArrayVar(&f.liveQueries, "live-query", nil,
		"a `pattern` of keys that the app gets from the server at each reconnect; may be repeated")
	flags.UintVar(&f.outboxCap, "outbox-cap", replay.OutboxCap, "the app's limit on pending writes")
}

func (f *serverFlags) comparesWithServer() bool {
	return f.url != "" || f.stateFile != "" || len(f.liveQueries) > 0
}

// serverState returns the server's values for the keys that a cache knows or the live queries cover.
// It returns nil if the user gave no server.
func (f *serverFlags) serverState(ctx context.Context, cache *replay.Cache) (replay.State, error) {
	switch {
	case f.outboxCap == 0:
		return nil, usageError("--outbox-cap must be at least 1")
	case f.stateFile != "" && f.url != "":
		return nil, usageError("give only one of --server and --server-state")
	case f.stateFile != "":
		return readStateFile(f.stateFile)
	case f.url == "":
		return nil, nil
	}
	conn, err := f.dial(ctx, cache.DB.Origin)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	keys, err := conn.Read(ctx, inspect.KnownKeys(cache), f.liveQueries, cache.At)
	if err == nil && len(keys.Refused)+len(keys.Unlisted) > 0 {
		return nil, errors.New("the server withheld some keys, so the cache cannot be compared with it")
	}
	return keys.State, err
}

func readStateFile(path string) (replay.State, error) {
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
