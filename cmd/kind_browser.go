package cmd

import (
	"context"
	"time"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/replay"
)

// browserKind is the cache of Recached's JavaScript SDK: a log of commands and an outbox, in IndexedDB.
func browserKind() *kind {
	k := recachedKind(replay.Browser, "a browser's cache")
	k.load = func(from *input, at time.Time) contents { return browserContents{loadRecached(from, at)} }
	return k
}

type browserContents struct{ *recachedContents }

func (c browserContents) inspect(
	ctx context.Context, header report.Header, flags *inspectFlags,
) (report.Report, error) {
	r, err := c.overview(ctx, header, flags)
	if err != nil {
		return nil, err
	}
	if flags.log {
		r.Log = c.logRows(&flags.keyFilter)
	}
	if flags.tabs {
		// An empty list must not be nil, which in the report means that the tabs were not asked for.
		r.Sessions = append([]*inspect.Session{}, inspect.Sessions(c.cache)...)
		r.Timeline = c.timeline()
	}
	return r, nil
}

// logRows returns the log rows that name a key which the filter accepts. With no filter, it returns all rows.
func (c browserContents) logRows(filter *keyFilter) []inspect.Logged {
	wanted := make([]bool, len(c.cache.Log))
	for key, history := range c.cache.Histories() {
		if filter.matches(key) {
			for _, i := range history {
				wanted[i] = true
			}
		}
	}
	rows := []inspect.Logged{} // not nil, which in the report means that the log was not asked for
	for i := range c.cache.Log {
		if filter.acceptsAll() || wanted[i] {
			rows = append(rows, inspect.LogRow(&c.cache.Log[i]))
		}
	}
	return rows
}

func (c browserContents) timeline() []report.TabWrite {
	isPending := make([]bool, len(c.cache.Log))
	for _, write := range c.cache.Pending {
		if write.Twin >= 0 {
			isPending[write.Twin] = true
		}
	}
	var writes []report.TabWrite
	for i := range c.cache.Log {
		row := &c.cache.Log[i]
		if when, hasTime := row.When(); hasTime {
			writes = append(writes, report.TabWrite{Tab: row.Session, Time: when, Pending: isPending[i]})
		}
	}
	return writes
}
