package inspect

import (
	"recached/internal/words"
	"recached/replay"
)

var queuedPubSub = &entry{
	Definition: Definition{
		ID:       "queued-pubsub",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "Published messages are waiting in the outbox",
		Explanation: `The SDK queues a PUBLISH like a write, and sends it at the next reconnect, however much
later that is. Unlike a write it has no wire id, so the server cannot spot a repeat. If the connection
drops before the answer arrives, the message is published again.

Subscribers get the message late, and perhaps twice. Whether that matters depends on the app.`,
		Example: `In a tunnel, a chat app queues this message:

    PUBLISH room:7 "Ada is typing"

The laptop is next opened on Monday, and everyone in the room is told that Ada is typing.`,
		Repair: `The repair removes the queued messages, which stay in the backup. Nobody receives them, so
it runs only when you name it. Leave them if late is better than never.`,
		RepairDiscards: true,
	},
	check: func(c *checker) {
		rows := c.outboxRowsWhere(func(w *replay.Write) bool { return w.Name == "PUBLISH" && w.Client == "" })
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: words.Counted(len(rows), "published message", "is", "are") +
				" waiting in the outbox. A message has no wire id, so the server cannot spot a repeat.",
			Symptom: "Messages will arrive late, and may arrive twice.",
			Advice:  "The repair removes the messages, which stay in the backup.",
		})
	},
	repair: func(r *repairer, f Finding) {
		r.step("Remove %s from the outbox.", words.Count(r.dropWrites(f.Rows), "published message"))
	},
}
