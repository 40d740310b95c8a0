package cmd

import (
	"context"
	"slices"

	"recached/cmd/internal/report"
	"recached/cmd/internal/story"
	"recached/idbdump/source"
	"recached/inspect"
	"recached/internal/words"
)

// sourcePlaceholder stands for the source in the commands of a redacted page.
const sourcePlaceholder = "SOURCE"

// tellRedactedStory is [tellStory] for --redact. It starts from a copy that knows nothing of the customer,
// and adds to it only what is known to be safe.
func tellRedactedStory(ctx context.Context, cache *loadedCache, flags *reportFlags) (*story.Story, error) {
	redacted, err := cache.redactedCopy(flags.keep)
	if err != nil {
		return nil, err
	}
	safeFlags := &serverFlags{outboxCap: flags.server.outboxCap, version: flags.server.version}
	onCopy, err := redacted.check(ctx, &report.Header{}, safeFlags)
	if err != nil {
		return nil, err
	}
	describe := func(findings []inspect.Finding) []*story.Finding {
		var safe []inspect.Finding
		for _, finding := range findings {
			safe = append(safe, story.RedactFinding(finding, cache.kind.definitionOf(finding.ID), redacted.from.db, onCopy))
		}
		return redacted.storyFindings(safe, safeFlags)
	}
	unknownInCache := len(cache.header.Unknown)
	t := telling{header: &cache.header, server: &flags.server, redacted: redacted.contents, describe: describe}
	s, err := cache.tell(ctx, t)
	if err != nil {
		return nil, err
	}
	s.Header = redactedHeader(cache.header, redacted.header, unknownInCache)
	s.Subject = cache.kind.title
	s.NotChecked = "writes that have left the outbox without reaching the server, because the search of the files failed."
	if cache.from.searchErr == nil { // the error may name a path
		s.NotChecked = cache.notChecked(cache.header.Server)
	}
	s.Privacy = privacyOfRedactedPage(flags.keep)
	return s, nil
}

// redactedCopy returns the cache with placeholders for its keys and values, and with no trace of where it was found.
func (c *loadedCache) redactedCopy(keep []string) (*loadedCache, error) {
	db := c.redact(keep)
	in := &input{
		sourceFlags: &sourceFlags{at: c.from.at, kinds: c.from.kinds},
		location:    location{path: sourcePlaceholder},
		cache: &source.Cache{
			Origin:    db.Origin,
			Format:    c.from.cache.Format,
			DiskBytes: c.from.cache.DiskBytes,
			Writable:  c.from.cache.Writable,
		},
		db: db,
	}
	redacted, err := in.load(c.header.At)
	if err != nil {
		return nil, usageError("a redacted page would be of no use: %s", err.Error())
	}
	redacted.atIsInThePast = c.atIsInThePast
	return redacted, nil
}

// redactedHeader adds to the header of the copy what can be said of the original without naming anything.
// unknownInCache counts those of the original's reasons for being incomplete that are not about the server.
func redactedHeader(original, redacted report.Header, unknownInCache int) report.Header {
	header := redacted
	header.Origin = ""
	header.Database = ""
	header.Complete = original.Complete
	header.Until = original.Until
	if unknownInCache == 0 {
		header.Unknown = nil
	} else if len(header.Unknown) == 0 {
		header.Unknown = []string{"part of the cache could not be read or understood"}
	}
	if len(original.Unknown) > unknownInCache {
		header.Unknown = append(slices.Clip(header.Unknown), "part of what the server holds could not be read")
	}
	if count := len(original.Warnings); count > 0 {
		header.Warnings = []string{words.Count(count, "warning") + " about the store, left out by the redaction"}
	}
	if known := original.Server; known != nil {
		header.Server = &report.Server{Version: known.Version, KeysFrom: known.KeysFrom, MarksKnown: known.MarksKnown}
		header.Server.Notes = []string{"Its address, its files and its values are left out by the redaction."}
	}
	return header
}

func privacyOfPlainPage(sourceIsRedacted bool) report.Privacy {
	notice := "The page holds the customer's data, such as keys, values and the app's address."
	if sourceIsRedacted {
		notice = "The source is a redacted dump, but the page holds its path, and any of the customer's data that it kept."
	}
	return report.Privacy{CustomerData: true, Notice: notice}
}

func privacyOfRedactedPage(keep []string) report.Privacy {
	const stays = " Times, tab ids and wire ids are real."
	if len(keep) == 0 {
		return report.Privacy{Redacted: true, Notice: "The page is redacted: keys and values are placeholders." + stays}
	}
	notice := "The page is redacted, but holds the customer's data under the keys that match " + words.Some(keep) + "."
	return report.Privacy{Redacted: true, CustomerData: true, Notice: notice + stays}
}
