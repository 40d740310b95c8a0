package inspect

import (
	"recached/internal/words"
	"recached/replay"
)

var outboxOlderEpoch = &entry{
	Definition: Definition{
		ID:       "outbox-older-epoch",
		Severity: Info,
		Remedy:   NoRemedy,
		Title:    "Pending writes are from an earlier tab",
		Explanation: `Before SDK 0.5, all tabs share one client id. Each tab that loads raises a counter,
the epoch, and gives its writes higher wire ids than any earlier tab. These pending writes are from
an earlier epoch than the latest.

That is normal after an offline reload, and then the writes sync as usual. It is harmful if two tabs
were open together and the newer one has synced a write of its own. The server has then seen a
higher wire id, so it skips these writes and the edits vanish with no error.

The finding is never certain, because the cache does not show what the server has seen. The server's
files do. If you give them, a write that the server will skip is judged by its mark instead (see
outbox-behind-mark).`,
		Example: `A user has two tabs open. The older tab, with epoch 4, loses its connection and queues
SET note:7 "Ring back". The newer tab, with epoch 5, is still connected and saves another note. When
the older tab reconnects, the server takes its write for a repeat.`,
		Repair: `There is no repair. Save a copy of the cache before the app reconnects. If an edit is then
missing, send the lost writes from that copy. SDK 0.5 gives each tab a client id of its own, which
ends the problem.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		client, epoch := c.Identity()
		server := c.knownServer()
		rows := c.outboxRowsWhere(func(w *replay.Write) bool {
			return client != "" && w.Client == client && epochOf(w) < epoch && !server.HasPassed(w)
		})
		next := []Action{ActionBackUp, ActionSendLost}
		if c.Marks == nil {
			next = append(next, ActionReadServerFiles)
		}
		c.report(Finding{
			Rows: rows,
			Next: next,
			Message: words.Counted(len(rows), "pending write", "is", "are") +
				" from before the latest tab was opened. Before SDK 0.5, all tabs share one client id.",
			Symptom: "Usually nothing. But if a newer tab has already synced a write, " +
				"the server will take these for repeats, and the edits will vanish.",
			Advice: "Save a copy of the cache before the app reconnects, in case an edit is missing afterwards.",
		})
	},
}

// epochOf returns the epoch in which a write was made, which is the upper 32 bits of its wire id.
func epochOf(w *replay.Write) uint64 { return uint64(w.WireID >> 32) }
