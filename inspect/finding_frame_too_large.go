package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var frameTooLarge = &entry{
	Definition: Definition{
		ID:       "frame-too-large",
		Severity: Error,
		Remedy:   ByName,
		Title:    "A pending write is too large for the server",
		Explanation: `A pending write is over 8 MiB, the server's default limit on one message. The server
closes the connection without answering, so the SDK keeps the write, reconnects and sends it again.
The app's user sees the app reconnect without end, and nothing that is queued behind that write ever
syncs.

The check assumes the default limit. A server with a higher one accepts the write, and so does a
server before 0.3.4. So the finding is certain only if the server is known to be 0.3.4 or later, and is
not reported for one that is known to be older.`,
		Example: `A user pastes a photo into a note, and the app saves it as an 11 MB value under
note:88:body. The 40 edits that the user makes afterwards all stay on the device.`,
		Repair: `The repair removes the large write, so that those behind it can sync. That edit never
reaches the server, so the repair runs only when you name it. The write stays in the backup, and the
device keeps showing its value.

To keep the write, raise the server's limit instead.`,
		RepairDiscards: true,
	},
	check: checkFrameSizes,
	repair: func(r *repairer, f Finding) {
		r.step("Remove %s over the server's size limit.", words.Count(r.dropWrites(f.Rows), "pending write"))
	},
}

func checkFrameSizes(c *checker) {
	rows := c.outboxRowsWhere(func(w *replay.Write) bool { return len(w.Frame) > replay.MaxFrame })
	if len(rows) == 0 {
		return
	}
	forecast := c.ReconnectTo(replay.Server{Version: c.ServerVersion})
	blocking := slices.Index(forecast.Fates, replay.Blocks)
	if blocking < 0 {
		return
	}
	f := Finding{
		Certain: len(forecast.Otherwise[blocking]) == 0,
		Rows:    rows,
		Message: words.Counted(len(rows), "pending write", "is", "are") + " over the server's default limit of 8 MiB.",
		Symptom: "The app reconnects without end, and no later edit syncs.",
		Advice:  "The repair removes the write, which stays in the backup. To keep it, raise the server's limit instead.",
	}
	if blocked := forecast.Count(replay.Waits); blocked > 0 {
		f.Message += " That blocks " + words.Count(blocked, "later write") + "."
	}
	if !f.Certain {
		f.Message += " A server before 0.3.4 has no such limit."
		f.Next = []Action{ActionNameServerVersion}
	}
	c.report(f)
}
