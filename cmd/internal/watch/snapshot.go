package watch

import (
	"recached/cmd/internal/report"
	"recached/idbdump"
	"recached/inspect/holdsend"
	"recached/replay"
)

// A Snapshot is one reading of a cache. The zero value stands for a database that does not exist.
type Snapshot struct {
	Exists bool
	// UsesHTTP is set for a queue whose writes do not travel on a WebSocket.
	UsesHTTP bool
	Queue    []Entry
	// Pending counts the entries that have not been delivered.
	Pending int
	// Log is empty if the cache has none.
	Log  []idbdump.Row
	Keys replay.State
	// Problems name the parts that could not be read.
	Problems []string
}

// An Entry is a pending write, or a HoldSend item.
type Entry struct {
	// ID is a write's frame, or an item's key. A row's own key would not do, since a reload changes it.
	ID string
	// Tab is the tab id in the row's key, if there is one.
	Tab string
	// Item is nil for a write.
	Item *report.WatchedItem
}

// OfCache returns the snapshot of a browser's cache or a mobile one.
func OfCache(cache *replay.Cache) *Snapshot {
	s := &Snapshot{
		Exists:   true,
		Pending:  len(cache.Pending),
		Log:      cache.DB.Rows(replay.WAL),
		Keys:     cache.State(),
		Problems: cache.DB.Problems(),
	}
	for i := range cache.Pending {
		write := &cache.Pending[i]
		s.Queue = append(s.Queue, Entry{ID: write.Frame, Tab: write.Tag})
	}
	return s
}

// OfHoldSend returns the snapshot of a HoldSend outbox.
func OfHoldSend(outbox *holdsend.Outbox) *Snapshot {
	s := &Snapshot{Exists: true, UsesHTTP: true, Pending: outbox.Unsent(), Problems: outbox.DB.Problems()}
	for _, item := range outbox.Items {
		watched := &report.WatchedItem{
			Key: item.Key, Kind: item.Kind, State: item.State, Attempts: item.Attempts, LastError: item.LastError,
		}
		if item.StuckReason != nil {
			watched.StuckReason = *item.StuckReason
		}
		s.Queue = append(s.Queue, Entry{ID: item.Key, Item: watched})
	}
	return s
}

// counts says how often each ID is in the queue. A nil snapshot has none.
func (s *Snapshot) counts() map[string]int {
	counts := map[string]int{}
	if s != nil {
		for _, entry := range s.Queue {
			counts[entry.ID]++
		}
	}
	return counts
}

// onlyIn returns the entries of s that other lacks.
func (s *Snapshot) onlyIn(other *Snapshot) (entries []Entry) {
	unmatched := other.counts()
	for _, entry := range s.Queue {
		unmatched[entry.ID]--
		if unmatched[entry.ID] < 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}
