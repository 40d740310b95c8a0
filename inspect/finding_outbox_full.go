package inspect

import (
	"fmt"

	"recached/internal/words"
)

var outboxFull = &entry{
	Definition: Definition{
		ID:       "outbox-full",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The outbox is full",
		Explanation: `The outbox holds as many pending writes as the app allows. The device has been offline
for long, a write is blocking the rest, or the app has no server and so never empties its outbox.

From SDK 0.5 on, each new write throws, so the app's user cannot save. An older SDK drops the oldest
pending write to make room, and that edit never syncs. So does a newer one if the app has no server,
or has chosen that behaviour.

The limit is not stored in the cache. The check assumes the SDK's default of 10,000 unless you give
the app's own. It cannot tell whether writes have already been dropped.`,
		Example: `A delivery app saves its position every five seconds. After 14 hours without a connection
it has 10,000 pending writes, and the driver can no longer mark a parcel as delivered.`,
		Repair: `There is no repair. Let the app reconnect, which sends the writes and empties the outbox.
If it is connected and the outbox stays full, look for frame-too-large.

Clear the outbox only if these writes should never reach the server.`,
	},
	check: func(c *checker) {
		if len(c.Pending) < c.OutboxCap {
			return
		}
		c.report(Finding{
			Certain: true,
			Rows:    []Evidence{c.outboxRow(0), c.outboxRow(len(c.Pending) - 1)},
			Message: fmt.Sprintf("The outbox is full. It holds %s, and its limit is %s.",
				words.Count(len(c.Pending), "pending write"), words.Number(c.OutboxCap)),
			Symptom: "New writes throw. With no server, or before SDK 0.5, each drops the oldest pending write instead.",
			Advice:  "Let the app reconnect. Clear the outbox only if these writes should never reach the server.",
			Next:    []Action{ActionClearOutbox},
		})
	},
}
