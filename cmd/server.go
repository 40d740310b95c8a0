package cmd

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"recached/replay"
	"recached/replay/server"
)

// serverFlags give what the stored rows cannot show: what the server is and holds, and how the app is set up.
type serverFlags struct {
	connectFlags
	stateFile, version string
	files, liveQueries []string
	outboxCap          uint
}

func (a *app) newServerFlags() serverFlags {
	return serverFlags{connectFlags: connectFlags{getenv: a.getenv}}
}

func (f *serverFlags) register(command *cobra.Command) {
	f.connectFlags.register(command, "compare with the server at this ws://, wss:// or redis:// `URL`; "+
		"secrets come from $"+passwordVariable+" and $"+tokenVariable)
	flags := command.Flags()
	flags.StringArrayVar(&f.files, "server-files", nil,
		"read the server's .dedup, .rdb and append-only file in `DIR`, or one such file; may be repeated")
	flags.StringVar(&f.stateFile, "server-state", "",
		"compare with the server's keys in this `file`, in the form that replay --json prints")
	flags.StringVar(&f.version, "server-version", "", "the server's `version`, if the server itself does not tell")
	flags.StringArrayVar(&f.liveQueries, "live-query", nil,
		"a `pattern` of keys that the app gets from the server at each reconnect; may be repeated")
	f.registerOutboxCap(command)
}

func (f *serverFlags) registerOutboxCap(command *cobra.Command) {
	command.Flags().UintVar(&f.outboxCap, "outbox-cap", replay.OutboxCap, "the app's limit on pending writes")
}

func (f *serverFlags) comparesWithServer() bool { return f.namesServer() || len(f.liveQueries) > 0 }

func (f *serverFlags) namesServer() bool { return f.givesKeys() || f.version != "" }

func (f *serverFlags) givesKeys() bool { return f.url != "" || f.stateFile != "" || len(f.files) > 0 }

func (f *serverFlags) validate() error {
	switch {
	case f.outboxCap == 0:
		return usageError("--outbox-cap must be at least 1")
	case f.stateFile != "" && f.url != "":
		return usageError("give only one of --server and --server-state")
	case f.origin != "" && !server.IsSyncURL(f.url):
		return usageError("--server-origin needs --server with a ws:// or wss:// URL")
	}
	return nil
}

// args repeats the flags that were given, for a suggested command.
func (f *serverFlags) args() []string {
	args := f.connectFlags.args()
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	add("--server-files", f.files...)
	add("--server-state", f.stateFile)
	add("--server-version", f.version)
	add("--live-query", f.liveQueries...)
	if f.outboxCap != replay.OutboxCap {
		add("--outbox-cap", fmt.Sprint(f.outboxCap))
	}
	return args
}

// read finds out what the flags can tell of the server. Of its keys, it reads those that the cache knows or that
// the live queries cover. A running server or a state file is newer than the files, so the keys come from that.
func (f *serverFlags) read(ctx context.Context, cache *replay.Cache) (*serverView, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	view := &serverView{}
	if !f.namesServer() {
		return view, nil
	}
	if err := view.useVersionFlag(f.version); err != nil {
		return nil, err
	}
	if err := view.readFiles(f, cache); err != nil {
		return nil, err
	}
	var err error
	switch {
	case f.url != "":
		err = view.readRunning(ctx, f, cache)
	case f.stateFile != "":
		view.Keys, err = readStateFile(f.stateFile)
		view.report.KeysFrom = "state"
	}
	view.notePlaceholders(cache)
	return view, err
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
