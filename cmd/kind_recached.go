package cmd

import (
	"context"
	"slices"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/migrate"
	"recached/replay"
)

// recachedKind is the cache of a Recached SDK, in a browser or on a phone.
type recachedKind struct {
	*subject
	c *replay.Cache
}

func (k *recachedKind) head() report.Header                    { return k.newHead("recached", k.c.At, k.c.Unknown) }
func (k *recachedKind) pending() int                           { return len(k.c.Pending) }
func (k *recachedKind) replayed(string) (*replay.Cache, error) { return k.c, nil }

func (k *recachedKind) inspect(o *inspectOptions) (report.Report, error) {
	if k.c.Mobile && (o.wal || o.sessions) {
		return nil, usage("a mobile cache has no log and no tabs; `recached replay` shows its keys")
	}
	waiting := words.Counted(k.pending(), "write", "waits", "wait") + " for the server"
	r := &report.Inspect{
		Header: k.head(), Summary: inspect.Summarize(k.c), Durability: report.NewDurability(k.db),
		Verdict: report.NewVerdict(inspect.Check(k.c, inspect.Options{}), waiting, k.command("check", k.clockFlags()...)),
	}
	r.Pending = inspect.PendingWrites(k.c, k.c.Reconnect(nil), func(w *replay.Write) bool {
		return o.key == "" || slices.ContainsFunc(w.Keys, o.matches) || len(w.Command) > 1 && o.matches(w.Command[1])
	})
	if o.wal {
		r.Log = k.logRows(o)
	}
	if o.sessions {
		r.Sessions = append([]*inspect.Session{}, inspect.Sessions(k.c)...)
		r.Timeline = timeline(k.c)
	}
	if !k.c.Platform().HasLog() {
		r.KeyRows = new(len(k.c.Entries))
	}
	return r, nil
}

func (k *recachedKind) logRows(o *inspectOptions) []inspect.Logged {
	wanted := make([]bool, len(k.c.Log))
	for key, history := range k.c.Histories() {
		for _, i := range history {
			wanted[i] = wanted[i] || o.matches(key)
		}
	}
	rows := []inspect.Logged{}
	for i := range k.c.Log {
		if o.key == "" || wanted[i] {
			rows = append(rows, inspect.LogRow(&k.c.Log[i]))
		}
	}
	return rows
}

func (k *recachedKind) explain(ctx context.Context, o *explainOptions) (_ report.Report, err error) {
	sdk := k.c.SDK()
	if o.sdk != "" {
		if sdk, err = replay.ParseSDK(o.sdk); err != nil {
			return nil, usage("--sdk: %w", err)
		}
	}
	server, err := o.state(ctx, k.c)
	if err != nil {
		return nil, err
	}
	forecast := k.c.Reconnect(server)
	r := &report.Explain{Header: k.head(), StartUp: k.c.StartUp(sdk), Reconnect: inspect.Forecast(k.c, forecast, sdk, int(o.outboxCap)), SDKGiven: o.sdk != ""}
	if o.key != "" {
		r.Key = new(inspect.Explain(k.c, forecast, o.key))
	}
	if len(o.liveQueries) > 0 {
		if server == nil {
			return nil, usage("--live-query needs the server's state; give --server URL or --server-state FILE")
		}
		r.Reconcile = new(k.c.Reconcile(sdk, o.liveQueries, server))
	}
	return r, nil
}

func (k *recachedKind) findings(ctx context.Context, o *serverOptions) ([]inspect.Finding, error) {
	server, err := o.state(ctx, k.c)
	if err != nil {
		return nil, err
	}
	return inspect.Check(k.c, inspect.Options{OutboxCap: int(o.outboxCap), Server: server, LiveQueries: o.liveQueries}), nil
}

func (k *recachedKind) describe(row inspect.Evidence) string {
	value, _ := k.db.Get(row.Store, row.Key)
	command := replay.Decode(value)
	if len(command) > 3 && command[0] == "DEDUP" && row.Store == replay.Outbox {
		command = command[3:]
	}
	if command == nil && row.Store != replay.KV {
		return words.Clip(value.Data, 60)
	}
	return words.Command(command)
}

func (k *recachedKind) diff(other kind) inspect.Difference {
	return inspect.Diff(k.c, other.(*recachedKind).c)
}

func (k *recachedKind) redacted(keep []string) *idbdump.Database { return inspect.Redact(k.c, keep) }

func (k *recachedKind) recover(remnants []idbdump.Remnant) *migrate.Recovery {
	return migrate.Recover(k.db, remnants, k.c.At)
}

func (k *recachedKind) repair(options migrate.Options, o *repairOptions) (*migrate.Plan, error) {
	if len(o.items) > 0 {
		return nil, usage("--item is for a HoldSend outbox; --drop removes one pending write")
	}
	return migrate.Repair(k.db, options, o.choice)
}

func (k *recachedKind) restoreInto(target *idbdump.Database, options migrate.Options, discardNewer bool) (*migrate.Plan, error) {
	return migrate.Restore(target, k.db, options, discardNewer)
}

func timeline(c *replay.Cache) []report.TabWrite {
	isPending := make([]bool, len(c.Log))
	for _, write := range c.Pending {
		if write.Twin >= 0 {
			isPending[write.Twin] = true
		}
	}
	var writes []report.TabWrite
	for i := range c.Log {
		if when, hasTime := c.Log[i].When(); hasTime {
			writes = append(writes, report.TabWrite{Tab: c.Log[i].Session, Time: when, Pending: isPending[i]})
		}
	}
	return writes
}
