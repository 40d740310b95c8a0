package inspect

import (
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

var mangledText = &entry{
	Definition: Definition{
		ID:       "mangled-text",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "An early SDK may have garbled or erased data",
		Explanation: `An SDK before 0.2.2 stores every row as text. It replaces any bytes that are not valid
UTF-8 with the replacement character, U+FFFD, so binary values are garbled after a reload. Rows that
are stored as text and contain that character are reported as a warning. This is not certain, since
the app may have stored the character on purpose.

SDKs up to 0.2.0 also crash in the middle of a compaction, after erasing the log. The app's user then
finds the cache empty. An empty log beside pending writes that are stored as text is reported as info.
That is not certain either, since the log may have been cleared on purpose.`,
		Example: `An app on SDK 0.2.1 saves a PNG image under avatar:ada. Its first byte, 0x89, is not valid
UTF-8, and is stored as U+FFFD. After a reload the image does not display.`,
		Repair: `There is no repair, because the original bytes are not in the cache. Upgrade the SDK, and
fetch the data from the server again.`,
	},
	check: func(c *checker) {
		checkReplacementCharacters(c)
		checkErasedLog(c)
	},
}

func checkReplacementCharacters(c *checker) {
	isGarbled := func(value *idbdump.Value) bool {
		return value.Kind == idbdump.Text && strings.Contains(value.Data, "\uFFFD")
	}
	rows := slices.Concat(
		c.logRowsWhere(func(row *replay.Record) bool { return isGarbled(&row.Value) }),
		c.outboxRowsWhere(func(w *replay.Write) bool { return isGarbled(&w.Value) }),
	)
	c.report(Finding{
		Rows: rows,
		Message: words.Counted(len(rows), "row", "holds", "hold") +
			" the replacement character U+FFFD. SDKs before 0.2.2 put it in place of binary data.",
		Symptom: "Binary values may be garbled.",
		Advice:  "Fetch the data from the server again.",
	})
}

func checkErasedLog(c *checker) {
	if len(c.Log) > 0 {
		return
	}
	rows := c.outboxRowsWhere(func(w *replay.Write) bool { return w.Value.Kind == idbdump.Text && len(w.Keys) > 0 })
	c.report(Finding{
		Severity: Info,
		Rows:     rows,
		Message: "The log is empty, though the outbox has " + words.Count(len(rows), "pending write") +
			". An SDK up to 0.2.0 may have erased it in a failed compaction.",
		Symptom: "The cache is empty after a reload.",
		Advice:  "Fetch the data from the server again.",
	})
}
