package inspect

import (
	"fmt"

	"recached/internal/words"
	"recached/replay"
)

var outboxIDClash = &entry{
	Definition: Definition{
		ID:       "outbox-id-clash",
		Severity: Error,
		Remedy:   NoRemedy,
		Title:    "Two different writes have the same wire id",
		Explanation: `The server tells writes apart by their client id and wire id alone. Two different
pending writes have the same pair, so the server runs whichever comes first and takes the other for
a repeat. It answers +DUP, the SDK deletes that write, and the app's user sees the edit vanish with
no error.

A client is not meant to use a wire id twice. It can when its saved epoch is lost or rolled back,
since wire ids are counted from the epoch.

The check compares the pending writes with each other. It cannot see a clash with a write that has
already left the outbox.`,
		Example: `The outbox holds two writes from the client 3f9c2a71:

    wire id 4294967296   SET note:1 "Draft"
    wire id 4294967296   SET note:2 "Call the bank"

The server stores note:1, and never hears of note:2.`,
		Repair: `There is no repair, because no order saves both writes. The rows that are listed are the
ones that the server will skip. Note what they say, and make those edits again in the app.`,
	},
	check: func(c *checker) {
		rows := c.outboxRowsWhere(func(w *replay.Write) bool { return w.Clashes })
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: fmt.Sprintf("%s will be lost at the next reconnect. "+
				"%s has the same wire id as a different write, so the server will take it for a repeat.",
				words.Count(len(rows), "edit"), words.Pick(len(rows), "It", "Each")),
			Symptom: "An edit vanishes with no error.",
			Advice:  "No order saves both writes. Make the lost edit again in the app.",
		})
	},
}
