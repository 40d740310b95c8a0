package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var frameRefused = &entry{
	Definition: Definition{
		ID:       "frame-refused",
		Severity: Error,
		Remedy:   ByName,
		Title:    "The server will refuse a pending write",
		Explanation: `A pending write is invalid, so every server refuses it. It may have an empty or
oversized key, a time to live of 0 or broken JSON, or its bytes may be damaged. At the next reconnect
the server answers with an error and the SDK deletes the write. The edit never reaches the user's
other devices. The writes behind it are sent as usual.

The check finds only writes that fail whatever the server holds. A server can refuse others too, as
when the key has another type there, or the user may not write it.`,
		Example: `An app works out how long a session has left, rounds it down to 0 seconds, and queues:

    SET session:ada "9f2c41" EX 0

The server refuses a time to live of 0, so the session is never stored there.`,
		Repair: `The repair removes the write, which stays in the backup. It runs only when you name it.
It does not save the edit: correct the app's code, and make the edit again.`,
		RepairDiscards: true,
	},
	check: checkRefusedWrites,
	repair: func(r *repairer, f Finding) {
		r.step("Remove %s that the server would refuse.", words.Count(r.dropWrites(f.Rows), "pending write"))
	},
}

func checkRefusedWrites(c *checker) {
	rows := c.outboxRowsWhere((*replay.Write).Refused)
	if len(rows) == 0 {
		return
	}
	first := slices.IndexFunc(c.Pending, func(w replay.Write) bool { return w.Refused() })
	c.report(Finding{
		Certain: true,
		Rows:    rows,
		Message: "The server will refuse " + words.Count(len(rows), "pending write") + ". " +
			firstReasonSentence(len(rows), c.Pending[first].Problem),
		Symptom: "The edit is dropped at the next reconnect, and never reaches other devices.",
		Advice:  "The repair removes the write, which stays in the backup.",
	})
}
