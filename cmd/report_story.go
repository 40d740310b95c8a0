package cmd

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/story"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/manual"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/server"
)

// A telling is what a kind needs in order to tell the story of a cache.
type telling struct {
	// header is that of the cache. The kind adds to it what it has found out about the server.
	header *report.Header
	server *serverFlags
	// redacted is the copy to show in place of the cache. It is nil unless the user gave --redact.
	redacted contents
	// describe adds to the findings on the cache their commands and explanations, and redacts them if need be.
	describe func([]inspect.Finding) []*story.Finding
}

// tellStory gathers all that the page says about a cache.
func tellStory(ctx context.Context, cache *loadedCache, flags *reportFlags) (*story.Story, error) {
	if flags.redact {
		return tellRedactedStory(ctx, cache, flags)
	}
	cache.from.location.cdp = hostAndPort(cache.from.location.cdp)
	describe := func(findings []inspect.Finding) []*story.Finding { return cache.storyFindings(findings, &flags.server) }
	s, err := cache.tell(ctx, telling{header: &cache.header, server: &flags.server, describe: describe})
	if err != nil {
		return nil, err
	}
	s.Header = cache.header
	s.Subject = cache.kind.title
	s.NotChecked = cache.notChecked(cache.header.Server)
	s.Privacy = privacyOfPlainPage(cache.from.db.Redacted)
	return s, nil
}

// hostAndPort cuts a browser's debugging URL down to its address, since the rest may be a token.
func hostAndPort(cdp string) string {
	if !strings.Contains(cdp, "://") {
		return cdp
	}
	parsed, err := url.Parse(cdp)
	if err != nil {
		return "PORT"
	}
	return parsed.Host
}

func (c *loadedCache) storyFindings(findings []inspect.Finding, flags *serverFlags) (described []*story.Finding) {
	// The reader may have an address for the server, even if this run had none that writes can be sent to.
	if !server.IsSyncURL(flags.url) {
		flags = &serverFlags{connectFlags: connectFlags{url: serverPlaceholder}}
	}
	for _, finding := range findings {
		reported := c.reportFinding(finding, flags)
		if slices.Contains(finding.Next, inspect.ActionAskServer) && reported.Fix == "" {
			reported.Fix = c.from.command("check", flags.connectFlags.args()...)
		}
		described = append(described, &story.Finding{Finding: reported, Definition: c.kind.definitionOf(finding.ID)})
	}
	return described
}

// definitionOf explains a finding. Any kind can have the findings on unreadable rows, which are among Recached's.
func (k *kind) definitionOf(id string) inspect.Definition {
	for _, definition := range slices.Concat(k.findings, inspect.Definitions()) {
		if definition.ID == id {
			return definition
		}
	}
	return inspect.Definition{ID: id, Title: id}
}

func (c *recachedContents) tell(ctx context.Context, t telling) (*story.Story, error) {
	server, err := c.readServer(ctx, t.header, t.server)
	if err != nil {
		return nil, err
	}
	options := inspect.Options{Server: server.Keys, UnreadKeys: server.Unread}
	c.addLostWrites(&options)
	known := story.Knowledge{Server: server, Forecast: c.cache.ReconnectTo(server), Lost: story.FindLost(c.cache, options)}
	shown := c.cache
	if t.redacted != nil {
		shown = t.redacted.(interface{ replayed() *replay.Cache }).replayed()
		known = known.Redact(c.cache, shown)
	}
	s := story.OfCache(shown, t.describe(c.findings(server, t.server)), known)
	s.Facts = c.facts()
	s.Terms = termsNamed("cache", "log", "outbox", "pending write", "tab", "reload", "reconnect", "wire id", "repeat",
		"lost write", "finding")
	if !c.cache.Platform().HasLog() {
		s.WhyNoTabs = "This kind of cache has no tabs and no log, and records no times. " +
			"So only its pending writes are drawn, in the order of their wire ids."
		s.WhyNoHistory = "This kind of cache stores only each key's current value, so a history has only pending writes."
	}
	return s, nil
}

func (c *recachedContents) facts() []manual.Entry {
	summary := inspect.Summarize(c.cache)
	sized := func(count int, noun string, bytes int64) string {
		return words.Count(count, noun) + ", " + words.Size(bytes)
	}
	facts := []manual.Entry{{Term: "SDK", Meaning: summary.SDK + ", going by the rows"}}
	if c.cache.Platform().HasLog() {
		facts = append(facts, manual.Entry{Term: "Log", Meaning: sized(summary.WALRows, "row", summary.WALBytes)})
	}
	return append(facts,
		manual.Entry{Term: "Outbox", Meaning: sized(summary.OutboxRows, "pending write", summary.OutboxBytes)},
		manual.Entry{Term: "After a reload", Meaning: words.Count(summary.Keys, "key")})
}

func (c *holdSendContents) tell(ctx context.Context, t telling) (*story.Story, error) {
	findings, err := c.check(ctx, t.header, t.server)
	if err != nil {
		return nil, err
	}
	shown := c.outbox
	if t.redacted != nil {
		if c.outbox.Policy.Owner != "" {
			return nil, usageError("--redact replaces the owners, so it cannot be used with --owner")
		}
		shown = t.redacted.(*holdSendContents).outbox
	}
	s := story.OfHoldSend(shown, t.describe(findings))
	s.Assumption = describePolicy(c.outbox.Policy)
	s.Facts = []manual.Entry{{Term: "Outbox", Meaning: words.Count(len(c.outbox.DB.Rows(holdsend.Store)), "item")}}
	s.Terms = termsNamed("HoldSend", "item", "claim", "finding")
	return s, nil
}

// termsNamed returns some entries of the glossary.
func termsNamed(names ...string) (terms []manual.Entry) {
	for _, name := range names {
		section, _ := glossaryEntry(name)
		terms = append(terms, section.Entries...)
	}
	return terms
}
