package inspect

import (
	"fmt"
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var reloadDropsWrites = &entry{
	Definition: Definition{
		ID:       "reload-drops-writes",
		Severity: Info,
		Remedy:   NoRemedy,
		Title:    "A reload on an old SDK would drop pending writes",
		Explanation: `An SDK before 0.3.4 renumbers the outbox at every reload, and a bug makes the rows
overwrite each other. Up to half of the pending writes are dropped from disk, and the rest are
reversed. The open tab still has them all in memory, and sends them if it connects. If it is closed
or reloaded first, those edits never reach the server.

The rows that are listed are the ones that the next reload would drop. The finding is info and not
certain, because the rows do not show the exact SDK version, and 0.3.4 and later are safe. If the
app does use an older SDK, treat it as urgent.`,
		Example: `A user of an app on SDK 0.3.2 makes 14 edits on a train, and reloads the page. Only 7 of
them are left on disk, in reverse order. The user closes the tab. At home the app sends the newest
edit first, and the server skips the other 6 (see outbox-id-order).`,
		Repair: `There is no repair, since nothing is wrong with the rows yet. Export the cache before the
app is loaded again, and upgrade the SDK to 0.3.4 or later.

If the reload has already happened, the dropped writes may lie in the browser's files for a while.
Copy the files at once, and search them for deleted rows.`,
	},
	platforms: browserOnly,
	check:     checkReloadDrops,
}

func checkReloadDrops(c *checker) {
	sdk := c.SDK()
	if sdk.UsesTabIDs() {
		return
	}
	var rows []Evidence
	for _, key := range c.StartUp(sdk).Dropped {
		rows = append(rows, Evidence{replay.Outbox, key})
	}
	c.report(Finding{
		Rows: rows,
		Message: fmt.Sprintf("If the app has an SDK before 0.3.4, the next reload will drop %s of %s from disk.",
			words.Number(len(rows)), words.Count(len(c.Pending), "pending write")),
		Symptom: "Edits that were made offline may never reach the server.",
		Advice:  "Export the cache before the app is loaded again, and upgrade the SDK.",
		Next:    []Action{ActionBackUp},
	})
}

// LooksLost reports whether pending writes look lost. That is so if the outbox is out of order in the way that a
// reload on an SDK before 0.3.4 leaves it, since such a reload also drops up to half of the writes.
// They may still lie in the browser's files as deleted rows.
func LooksLost(c *replay.Cache) bool {
	if !reloadDropsWrites.appliesTo(c) {
		return false
	}
	// The old SDK's rows have numeric keys, which sort first.
	numbered := slices.IndexFunc(c.Pending, func(w replay.Write) bool { return !w.Numbered() })
	if numbered < 0 {
		numbered = len(c.Pending)
	}
	rightOrder := slices.DeleteFunc(c.ClientOrder(), func(i int) bool { return i >= numbered })
	return !slices.IsSorted(rightOrder)
}
