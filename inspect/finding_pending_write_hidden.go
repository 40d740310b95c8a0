package inspect

import (
	"maps"
	"slices"

	"recached/internal/words"
)

var pendingWriteHidden = &entry{
	Definition: Definition{
		ID:       "pending-write-hidden",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "The server's value hides an edit that is still pending",
		Explanation: `From SDK 0.5 on, values that arrive from the server are saved in the log too. One was
saved after a local edit of the same key, while that edit was still in the outbox. This can happen
when the server pushes a change, or when another tab receives one.

The edit is not lost, and will still be sent. But until then a reload shows the server's older value,
so the app's user thinks that it is.

The finding is never certain. The SDK saves a server's value as a DEL followed by a write, and the
app could have made the same pair itself.`,
		Example: `A user renames a document just as the connection fails. Another tab then saves the title
that it last got from the server:

    09:00:00   SET doc:5:title "Final"    (still pending)
    09:00:01   DEL doc:5:title
    09:00:01   SET doc:5:title "Draft"

An offline reload shows "Draft".`,
		Repair: `No repair is needed. When the app reconnects, the server runs the pending write. A live
query that covers the key then brings the new value back to the device.`,
	},
	platforms: browserOnly,
	check:     checkHiddenWrites,
}

func checkHiddenWrites(c *checker) {
	if c.Rebuilds == 0 {
		return // no row looks like a value from the server
	}
	var rows []Evidence
	var keys []string
	newest := newestWriteByKey(c)
	for _, key := range slices.Sorted(maps.Keys(newest)) {
		write := newest[key]
		logRow := c.Pending[write].Twin
		serverRow, ok := serverValueAfter(c, key, logRow)
		if !ok {
			continue
		}
		shown := c.Lookup(key)
		if shown == nil || c.valueAfter(key, logRow).Same(shown) || c.Result(key, []int{write}).Same(shown) {
			continue
		}
		rows = append(rows, c.outboxRow(write), c.logRow(serverRow))
		keys = append(keys, key)
	}
	c.report(Finding{
		Rows: rows,
		Message: "The server's value of " + words.Some(keys) +
			" seems to have been saved over an edit that is still pending.",
		Symptom: "An offline reload shows the old value, though the edit will still be sent.",
		Advice:  "Let the app reconnect. A live query that covers the key then brings the edit back.",
	})
}

// newestWriteByKey maps each key to the position of the pending write whose log row comes last.
// It leaves out a key if the log row of any of its writes is in doubt.
func newestWriteByKey(c *checker) map[string]int {
	newest := map[string]int{}
	inDoubt := map[string]bool{}
	for i := range c.Pending {
		w := &c.Pending[i]
		if w.Twin < 0 {
			continue
		}
		key := w.Keys[0]
		if w.TwinUnsure {
			inDoubt[key] = true
		}
		if known, ok := newest[key]; !ok || c.Pending[known].Twin < w.Twin {
			newest[key] = i
		}
	}
	maps.DeleteFunc(newest, func(key string, _ int) bool { return inDoubt[key] })
	return newest
}

// serverValueAfter looks for a value from the server that was saved for a key after the given log row. The SDK starts
// such a value with a DEL, and it returns the position of the first of those.
func serverValueAfter(c *checker, key string, logRow int) (position int, ok bool) {
	history := c.History(key)
	own, _ := slices.BinarySearch(history, int32(logRow))
	for _, i := range history[min(own+1, len(history)):] {
		if c.Log[i].Rebuild && c.Log[i].Name == "DEL" {
			return int(i), true
		}
	}
	return 0, false
}
