package inspect

import "recached/internal/words"

var outboxBehindMark = &entry{
	Definition: Definition{
		ID:       "outbox-behind-mark",
		Severity: Error,
		Remedy:   NoRemedy,
		Title:    "The server has moved past a pending write",
		Explanation: `For each client, the server keeps a mark: the highest wire id that it has taken. It
skips any write at or below the mark, whether or not that write ever ran, and the SDK then deletes the
write. That is harmless if the write ran and only its answer was lost. If a newer write got there
first, the edit vanishes with no error.

The check runs only when you give it the server's files, since nothing else shows the marks. It is an
error if the server's value lacks the write, and a warning if that cannot be told. A write is not
reported if the server's value has its effect, or if the files record that it ran.

The skip is certain, but the loss is not. Somebody may have changed the key after the write ran, and
the server's snapshot may be older than its marks.`,
		Example: `A user has two tabs open, on an SDK before 0.5. The older tab loses its connection and queues
SET note:7 "Ring back" with the wire id 4294967296. The newer tab saves another note, which raises the
mark to 8589934592. The server has no note:7, and will skip the write that would create it.`,
		Repair: `There is no repair, because no order of the outbox gets a write past the mark. Save a copy
of the cache before the app reconnects and deletes the writes. Then send the lost writes from that copy,
which delivers those that the server lacks under another client id.`,
	},
	check: checkMarks,
}

func checkMarks(c *checker) {
	lacking, unknown := c.PassedWrites(c.knownServer())
	lacking = c.withoutThoseThatRan(lacking)
	willSkip := func(positions []int) string {
		return "The server will skip " + words.Count(len(positions), "pending write") +
			", because it has already seen the same or a higher wire id. "
	}
	c.report(Finding{
		Rows: c.outboxRows(lacking),
		Message: willSkip(lacking) +
			words.Pick(len(lacking), "The key's value there lacks that edit.", "The keys' values there lack those edits."),
		Symptom: "Edits vanish with no error, unless they did run and were overwritten since.",
		Advice:  "Save a copy of the cache before the app reconnects and deletes the writes.",
		Next:    []Action{ActionSendLost, ActionBackUp},
	})
	c.report(Finding{
		Severity: Warning,
		Rows:     c.outboxRows(unknown),
		Message:  willSkip(unknown) + "It is not known whether " + words.Pick(len(unknown), "it", "they") + " ever ran.",
		Symptom:  "Nothing, if the writes ran and only their answers were lost. Otherwise edits vanish with no error.",
		Advice:   "Save a copy of the cache before the app reconnects, and compare these keys with the server's values.",
		Next:     []Action{ActionSendLost, ActionBackUp},
	})
}
