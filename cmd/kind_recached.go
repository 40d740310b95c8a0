package cmd

import (
	"context"
	"fmt"
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/parallel"
	"recached/internal/words"
	"recached/migrate"
	"recached/replay"
)

// recachedKind fills in what the browser's cache and the mobile one have in common.
func recachedKind(platform replay.Platform, title string) *kind {
	return &kind{
		name:       "recached",
		title:      title,
		queueStore: replay.Outbox,
		recognises: func(db *idbdump.Database) bool {
			return replay.PlatformOf(db) == platform && replay.IsCache(db)
		},
		warning:  newerSchemaWarning,
		findings: inspect.Definitions(),
		repair:   repairRecached,
		restore:  migrate.Restore,
		clear:    migrate.Clear,
		write:    migrate.Write,
		// migrate.Compact and migrate.Upgrade themselves refuse a mobile cache, which has no log.
		compact: migrate.Compact,
		upgrade: migrate.Upgrade,
	}
}

func newerSchemaWarning(db *idbdump.Database) string {
	if !replay.HasNewerSchema(db) {
		return ""
	}
	return fmt.Sprintf("the cache has schema version %d, which is newer than any that this build knows. "+
		"It may be misread, and will not be changed. Use a newer recached.", db.Version)
}

func repairRecached(db *idbdump.Database, options migrate.Options, flags *repairFlags) (*migrate.Plan, error) {
	if len(flags.items) > 0 {
		return nil, usageError("--item is only for a HoldSend outbox. To remove one pending write, use --drop.")
	}
	return migrate.Repair(db, options, flags.choice)
}

// recachedContents has the methods of [contents] that the browser's cache and the mobile one share.
type recachedContents struct {
	from  *input
	cache *replay.Cache
}

func loadRecached(from *input, at time.Time) *recachedContents {
	return &recachedContents{from: from, cache: replay.Load(from.db, at)}
}

func (c *recachedContents) replayed() *replay.Cache { return c.cache }
func (c *recachedContents) unknown() []string       { return c.cache.Unknown }
func (c *recachedContents) pendingCount() int       { return len(c.cache.Pending) }

func (c *recachedContents) knownKeys() []string { return inspect.KnownKeys(c.cache) }

// readServer finds out what the flags can tell of the server, and notes that in the header.
func (c *recachedContents) readServer(
	ctx context.Context, header *report.Header, flags *serverFlags,
) (replay.Server, error) {
	if c.from.past != nil && flags.givesKeys() {
		return replay.Server{}, usageError("--until cannot be combined with a comparison with the server, " +
			"whose values at that time are not known")
	}
	view, err := flags.read(ctx, c.cache)
	if err != nil {
		return replay.Server{}, err
	}
	if flags.namesServer() {
		view.addTo(header)
	}
	return view.Server, nil
}

// findings runs the checks, for both inspect and check.
func (c *recachedContents) findings(server replay.Server, flags *serverFlags) []inspect.Finding {
	options := inspect.Options{
		OutboxCap:     int(flags.outboxCap),
		Server:        server.Keys,
		UnreadKeys:    server.Unread,
		Marks:         server.Marks,
		ServerVersion: server.Version,
		LiveQueries:   flags.liveQueries,
	}
	c.addLostWrites(&options)
	return inspect.Check(c.cache, options)
}

// overview is the part of inspect's report that does not depend on a log.
func (c *recachedContents) overview(
	ctx context.Context, header report.Header, flags *inspectFlags,
) (*report.Inspect, error) {
	server, err := c.readServer(ctx, &header, &flags.server)
	if err != nil {
		return nil, err
	}
	filter := &flags.keyFilter
	checkCommand := c.from.command("check", slices.Concat(c.from.timeArgs(), flags.server.args())...)
	waiting := words.Counted(c.pendingCount(), "write", "waits", "wait") + " for the server"
	wanted := func(write *replay.Write) bool {
		// A write that the server would refuse has no Keys, so its first argument is tried too.
		return filter.acceptsAll() || slices.ContainsFunc(write.Keys, filter.matches) ||
			len(write.Command) > 1 && filter.matches(write.Command[1])
	}
	r := &report.Inspect{Header: header, Durability: report.NewDurability(c.cache.DB)}
	var findings []inspect.Finding
	parallel.All(
		func() { findings = c.findings(server, &flags.server) },
		func() { r.Pending = inspect.PendingWrites(c.cache, c.cache.ReconnectTo(server), wanted) },
		func() { r.Summary = inspect.Summarize(c.cache) },
	)
	r.Verdict = report.NewVerdict(findings, waiting, c.notChecked(header.Server), checkCommand)
	return r, nil
}

func (c *recachedContents) check(
	ctx context.Context, header *report.Header, flags *serverFlags,
) ([]inspect.Finding, error) {
	server, err := c.readServer(ctx, header, flags)
	if err != nil {
		return nil, err
	}
	return c.findings(server, flags), nil
}

func (c *recachedContents) describeRow(row inspect.Evidence) string {
	// A pending write starts with "DEDUP", its client id and its wire id.
	const prefixLength = 3
	const maxRawLength = 60
	value, _ := c.cache.DB.Get(row.Store, row.Key)
	command := replay.Decode(value)
	if row.Store == replay.Outbox && len(command) > prefixLength && command[0] == "DEDUP" {
		command = command[prefixLength:]
	}
	if command == nil && row.Store != replay.KV { // the kv table of a mobile cache holds binary values
		return words.Literal(words.Clip(value.Data, maxRawLength))
	}
	return words.Command(command)
}

func (c *recachedContents) diff(other contents) inspect.Difference {
	return inspect.Diff(c.cache, other.(interface{ replayed() *replay.Cache }).replayed())
}

func (c *recachedContents) redact(keep []string) *idbdump.Database {
	return inspect.Redact(c.cache, keep)
}

func (c *recachedContents) recover(deleted []idbdump.Remnant) *migrate.Recovery {
	return migrate.Recover(c.cache.DB, deleted, c.cache.At)
}
