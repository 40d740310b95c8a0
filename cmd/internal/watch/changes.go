package watch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// OnRead takes a reading of the cache that began at readAt, and reports how it differs from the one before.
func (t *Tracker) OnRead(after *Snapshot, readAt, now time.Time) {
	before := t.snapshot
	t.snapshot = after
	t.readAt = readAt
	if before == nil {
		t.wasPendingAtStart = map[string]bool{}
		for _, entry := range after.Queue {
			t.wasPendingAtStart[entry.ID] = true
		}
	}
	for _, s := range t.sockets {
		t.checkStep(s)
		t.realign(s)
	}
	if len(after.Problems) > 0 && (before == nil || !slices.Equal(before.Problems, after.Problems)) {
		t.Note(now, "Part of the cache cannot be read, so a row may seem to come or go: "+after.Problems[0])
	}
	if before == nil {
		return
	}
	switch {
	case after.Exists && !before.Exists:
		t.Note(now, "The database has been created.")
	case before.Exists && !after.Exists:
		t.Note(now, "The database has been deleted.")
	}
	queued := after.onlyIn(before)
	if !t.isLive {
		t.compareKeys(before, after, queued, now)
	}
	t.reportQueued(queued, now)
	t.compareItems(before, after, now)
	t.reportLeft(before.onlyIn(after), now)
	if after.Pending != before.Pending {
		t.add(&report.Event{Name: report.EventOutbox, Time: now, Pending: &after.Pending})
	}
}

func (t *Tracker) entryEvent(name report.EventName, entry Entry, now time.Time) *report.Event {
	event := &report.Event{Name: name, Time: now, Item: entry.Item}
	if entry.Item == nil {
		event.WatchedWrite = t.describe(entry.ID)
	}
	return event
}

// reportQueued leaves out the writes that were seen on a socket, which get an event for their reply.
func (t *Tracker) reportQueued(entries []Entry, now time.Time) {
	for _, entry := range entries {
		if !t.history.wasSent(entry.ID) {
			t.add(t.entryEvent(report.EventQueued, entry, now))
		}
	}
}

func (t *Tracker) reportLeft(entries []Entry, now time.Time) {
	for _, entry := range entries {
		if t.history.accountsFor(entry.ID) {
			continue
		}
		event := t.entryEvent(report.EventLeft, entry, now)
		switch {
		case !t.isLive || entry.Item != nil:
		case t.wasPendingAtStart[entry.ID] && !t.history.wasSent(entry.ID):
			event.Message = "It may have been sent before the watch began, so its reply is not known."
		default:
			event.Message = "It left the outbox, and was not seen to be accepted."
		}
		t.add(event)
	}
}

func (t *Tracker) compareItems(before, after *Snapshot, now time.Time) {
	old := map[string]*report.WatchedItem{}
	for _, entry := range before.Queue {
		old[entry.ID] = entry.Item
	}
	for _, entry := range after.Queue {
		if was := old[entry.ID]; was != nil && entry.Item != nil && *was != *entry.Item {
			t.add(t.entryEvent(report.EventItem, entry, now))
		}
	}
}

// compareKeys shows the changes that did not stay in the outbox long enough to be seen there, and the server's own.
// A log has each of them, unless it has been rewritten. Without one, only each key's newest value is known.
func (t *Tracker) compareKeys(before, after *Snapshot, queued []Entry, now time.Time) {
	var added []*idbdump.Row
	removed := 0
	for old, row := range idbdump.Pairs(before.Log, after.Log) {
		switch {
		case old == nil:
			added = append(added, row)
		case row == nil || !row.Value.Equal(old.Value):
			removed++
		}
	}
	if removed == 0 && len(added) > 0 {
		t.reportLogged(added, queued, now)
		return
	}
	if removed > 0 {
		t.Note(now, fmt.Sprintf("The log was rewritten, as by a compaction. It had %s and now has %s.",
			words.Count(len(before.Log), "row"), words.Number(len(after.Log))))
	}
	t.reportChanged(inspect.DiffStates(before.Keys, after.Keys), queued, now)
}

// reportLogged leaves out the log rows of the writes that are reported as queued.
func (t *Tracker) reportLogged(rows []*idbdump.Row, queued []Entry, now time.Time) {
	unmatched := map[string]int{}
	for _, entry := range queued {
		unmatched[effectOf(t.describe(entry.ID))]++
	}
	for _, row := range rows {
		frame, _ := row.Value.Payload()
		write := t.describe(frame)
		effect := effectOf(write)
		unmatched[effect]--
		if unmatched[effect] < 0 {
			t.add(&report.Event{Name: report.EventLogged, Time: now, WatchedWrite: write})
		}
	}
}

// effectOf returns what a pending write has in common with its log row, in which an expiry is spelt differently.
func effectOf(write *report.WatchedWrite) string {
	const setLength = 3 // SET, the key and the value
	command := write.Command
	if nameOf(write) == "SET" {
		command = command[:min(len(command), setLength)]
	}
	return fmt.Sprintf("%q", command)
}

// reportChanged leaves out the keys of the writes that are reported as queued.
func (t *Tracker) reportChanged(difference inspect.Difference, queued []Entry, now time.Time) {
	isQueued := map[string]bool{}
	for _, entry := range queued {
		for _, key := range t.describe(entry.ID).Keys {
			isQueued[key] = true
		}
	}
	changes := slices.Concat(difference.Added, difference.Changed, difference.Removed)
	slices.SortFunc(changes, func(a, b inspect.KeyChange) int { return cmp.Compare(a.Key, b.Key) })
	for _, change := range changes {
		if !isQueued[change.Key] {
			key := &report.WatchedKey{Key: replay.Bytes(change.Key), Value: change.After}
			t.add(&report.Event{Name: report.EventChanged, Time: now, WatchedKey: key})
		}
	}
}
