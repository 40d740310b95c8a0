package inspect

import (
	"fmt"
	"sync"

	"recached/internal/words"
	"recached/replay"
)

var outboxIDOrder = &entry{
	Definition: Definition{
		ID:       "outbox-id-order",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "A client's pending writes are queued out of order",
		Explanation: `Each write carries a wire id, a number that rises with every write that its client
makes. The server remembers only the highest wire id it has seen from each client, and takes
anything at or below that for a repeat. So a write that is queued behind a newer write of the same
client never runs. The server answers +DUP, the SDK deletes the write, and the app's user sees the
edit vanish with no error.

There are three known causes. On SDK 0.5.0 and 0.5.1, a second tab takes over the pending writes of
a tab that is still open, and the first tab then writes more. An SDK before 0.3.4 reverses the outbox
at a reload. And before 0.5 all tabs share one client id, so an older tab's write can be queued
behind a newer tab's.

SDKs before 0.2.0 give their writes no wire id. Such writes are reported if they are queued in
another order than their log rows. They all run, but an older edit can overwrite a newer one.

The cache cannot show whether the server has already run a write. If it has, that write is not lost.
If the newer write is one that the server refuses, the loss depends on the server's version, and the
finding is not certain unless you give that.`,
		Example: `Offline, a user adds two tasks, opens the app in a second tab, and then adds a third task
in the first tab. The second tab has moved the first two writes, so the outbox is in this order:

    wire id 4294967298   SET todo:3 "Call Ada"
    wire id 4294967296   SET todo:1 "Buy milk"
    wire id 4294967297   SET todo:2 "Pay rent"

The server runs the first, and skips the other two. Only "Call Ada" reaches the user's other devices.`,
		Repair: `The repair is automatic and discards nothing. It sorts each client's writes by wire id,
and writes with no wire id by their log rows. Run it before the app reconnects.

If an SDK before 0.3.4 reversed the outbox, the same reload may have dropped writes from it (see
reload-drops-writes). Search the files for deleted rows first, since a change can overwrite them.`,
		RepairNeedsLog: true,
	},
	check: checkIDOrder,
	repair: func(r *repairer, f Finding) {
		r.reorderOutbox(f.Order)
		r.step("Put each client's pending writes in the order in which they were made.")
	},
}

func checkIDOrder(c *checker) {
	order := c.ClientOrder()
	report := func(f Finding) {
		f.Order = order
		if len(f.Rows) > 0 && LooksLost(c.Cache) {
			f.Advice += " Search for deleted rows first: the reload that reordered the outbox may also have dropped writes."
			f.Next = []Action{ActionRecover}
		}
		c.report(f)
	}

	skipped, maybeSkipped := skippedForTheirOrder(c)
	report(Finding{
		Certain: true,
		Rows:    skipped,
		Message: fmt.Sprintf("%s will be lost at the next reconnect. %s", words.Count(len(skipped), "edit"),
			words.Pick(len(skipped),
				"It is queued behind a newer write, so the server will take it for a repeat.",
				"They are queued behind a newer write, so the server will take them for repeats.")),
		Symptom: "Edits vanish with no error.",
		Advice:  "The repair sorts each client's writes by wire id. Run it before the app reconnects.",
	})

	report(Finding{
		Severity: Warning,
		Rows:     maybeSkipped,
		Message: words.Count(len(maybeSkipped), "edit") + " may be lost at the next reconnect, behind a newer write " +
			"that the server may refuse. Whether it then takes the older wire ids for repeats depends on its version.",
		Symptom: "With some versions of the server, edits vanish with no error.",
		Advice:  "The repair sorts each client's writes by wire id, which is safe with every version.",
	})

	var misplaced []Evidence
	for i := range c.Pending {
		if c.Pending[i].Client == "" && order[i] != i {
			misplaced = append(misplaced, c.outboxRow(i))
		}
	}
	report(Finding{
		Certain: true,
		Rows:    misplaced,
		Message: words.Count(len(misplaced), "pending write") + " will not be sent in the order in which they were made.",
		Symptom: "An older edit can overwrite a newer one on the server.",
		Advice:  "The repair puts the writes in the order of their log rows.",
	})
}

// skippedForTheirOrder names the writes that come after a higher wire id of their own client, and that therefore run
// on no release that the server may be, or on only some. A new order cannot help a write that the marks have passed.
func skippedForTheirOrder(c *checker) (always, sometimes []Evidence) {
	server := c.knownServer()
	forecast := sync.OnceValue(func() replay.Forecast { return c.ReconnectTo(server) })
	highestIDs := map[string]int64{}
	// The forecast stops at a write that blocks the outbox, and would miss those behind it. So the wire ids are compared
	// here, and highestValidIDs leaves out the writes that every server refuses.
	highestValidIDs := map[string]int64{}
	for i := range c.Pending {
		w := &c.Pending[i]
		if w.Client == "" || w.CopyOf >= 0 {
			continue
		}
		highestIDs[w.Client] = max(highestIDs[w.Client], w.WireID)
		if w.Refused() {
			continue
		}
		highestValidIDs[w.Client] = max(highestValidIDs[w.Client], w.WireID)
		if w.WireID == highestIDs[w.Client] || server.HasPassed(w) {
			continue
		}
		mayRun := forecast().Allows(i, replay.Runs) || forecast().Allows(i, replay.Unknown)
		mayBeSkipped := forecast().Allows(i, replay.Duplicate)
		switch {
		case mayRun && mayBeSkipped:
			sometimes = append(sometimes, c.outboxRow(i))
		case !mayRun && (mayBeSkipped || w.WireID < highestValidIDs[w.Client]):
			always = append(always, c.outboxRow(i))
		}
	}
	return always, sometimes
}
