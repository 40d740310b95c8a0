package cmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/replay"
)

type explainFlags struct {
	serverFlags
	keys keyFilter
	sdk  string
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

With --key, show every log row of the key and what each changed, or why the key
is missing. With --json, each row has the key's whole value after it. Give --key
several times, or with a pattern such as 'todo:*', for several keys. If a key
has exactly that name, it alone is shown.

With --server-files, the forecast goes by the server's marks, which show the
writes that it will skip. With --live-query and the server's keys, from
--server, --server-files or --server-state, also show which keys the server's
answer will replace, remove or leave. The server is only read.

Where versions of the server or the SDK differ, each outcome is given, unless
the server tells its version or you give it with --server-version and --sdk.

For a HoldSend outbox, say what the next attempt to send will do with each item.`,
		Example: `  recached explain dump.json
  recached explain dump.json --key draft --key "todo:*"
  recached explain dump.json --server-files /var/lib/recached --server-version 0.3.2
  recached explain --cdp 9222 --server ws://localhost:6380 --live-query "todo:*"`,
		RunE: func(command *cobra.Command, args []string) error {
			if !flags.keys.acceptsAll() {
				a.collectGarbageOften() // each row of a history is dropped once it has been printed
			}
			cache, err := a.load(command.Context(), source, args, nil)
			if err != nil {
				return err
			}
			a.suggestKeys(cache, &flags.keys)
			r, err := cache.explain(command.Context(), cache.header, &flags)
			if err != nil {
				return err
			}
			return a.show(a.out, r)
		},
	}
	command.Flags().StringArrayVar(&flags.keys.patterns, "key", nil,
		"explain this `key`, or those that match it, where * is any text and ? is one byte; may be repeated")
	command.Flags().StringVar(&flags.sdk, "sdk", "", "the app's SDK `version`, in place of a guess from the rows")
	flags.register(command)
	source.register(command)
	source.registerUntil(command)
	source.kinds.registerSettings(command)
	return command
}

func (c *recachedContents) explain(
	ctx context.Context, header report.Header, flags *explainFlags,
) (report.Report, error) {
	sdk, err := c.sdk(flags.sdk)
	if err != nil {
		return nil, err
	}
	server, err := c.readServer(ctx, &header, &flags.serverFlags)
	if err != nil {
		return nil, err
	}
	forecast := c.cache.ReconnectTo(server)
	r := &report.Explain{
		Header:    header,
		StartUp:   c.cache.StartUp(sdk),
		Reconnect: inspect.Forecast(c.cache, forecast, sdk, int(flags.outboxCap)),
		SDKGiven:  flags.sdk != "",
	}
	if dangers := r.StartUp.Dangers; r.StartUp.DependsOnSDK {
		dangers[len(dangers)-1] += " For a surer forecast, give the app's exact SDK version with --sdk."
	}
	if !flags.keys.acceptsAll() {
		c.explainKeys(r, forecast, server, &flags.keys)
	}
	if len(flags.liveQueries) > 0 {
		if server.Keys == nil {
			return nil, usageError("--live-query needs to know what the server holds. " +
				"Add --server URL, --server-state FILE, or --server-files with the server's snapshot.")
		}
		r.Reconcile = new(c.cache.ReconcileWith(sdk, flags.liveQueries, server))
	}
	return r, nil
}

// explainKeys adds to a report the history of each key that the filter names.
func (c *recachedContents) explainKeys(
	r *report.Explain, forecast replay.Forecast, server replay.Server, filter *keyFilter,
) {
	known := c.knownKeys()
	given := filter.given()
	keys := filter.expand(known)
	explained := make([]report.ExplainedKey, len(keys))
	for i, trail := range inspect.Trails(c.cache, forecast, keys) {
		key := keys[i]
		explained[i].Trail = trail
		_, isKnown := slices.BinarySearch(known, key)
		if isKnown && server.Keys != nil && !server.Unread[key] {
			explained[i].OnServer = &report.ServerValue{Value: server.Keys.Lookup(key)}
		}
		if len(keys) == 1 || key == given[len(given)-1] {
			r.Key = &explained[i].Trail
			r.OnServer = explained[i].OnServer
		}
	}
	if len(given) > 1 || !slices.Equal(keys, given) {
		r.Keys = explained
	}
}

// sdk returns the SDK whose version the user gave or, with none given, the one that the rows suggest.
func (c *recachedContents) sdk(version string) (replay.SDK, error) {
	if version == "" {
		return c.cache.SDK(), nil
	}
	return parseSDKFlag(version)
}

func parseSDKFlag(version string) (replay.SDK, error) {
	sdk, err := replay.ParseSDK(version)
	if err != nil {
		return sdk, usageError("--sdk: %w", err)
	}
	return sdk, nil
}
