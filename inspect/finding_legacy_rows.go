package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var legacyRows = &entry{
	Definition: Definition{
		ID:       "legacy-rows",
		Severity: Info,
		Remedy:   NoRemedy,
		Title:    "Rows from an old SDK lie beside newer ones",
		Explanation: `An SDK before 0.5 gives its rows plain numbers as keys, and 0.5 gives them arrays. This
cache has both. That is normal after an upgrade, and does no harm: numbers sort first, so the old rows
are replayed first.

It is harmful if an old SDK still writes to the cache, as after a rollback or in a tab that was never
reloaded. Both use version 3 of the database, so nothing stops it. Its new rows sort before all those
of 0.5, and the app's user sees a new edit lose to an older one at the next reload.

The finding is never certain, because numbered rows do not say when they were written.`,
		Example: `An app moves to SDK 0.5 on Monday, and is rolled back on Tuesday. The log sorts Tuesday's
edit first:

    row 212                            SET prefs:lang fr    (Tuesday)
    row [1741597200000,"3f9c2a71",0]   SET prefs:lang en    (Monday)

Once the app is on 0.5 again, a reload shows "en".`,
		Repair: `Usually nothing needs doing. Migrating the cache gives the old rows keys like those of
SDK 0.5, in the same order. It cannot put right an edit that has already lost, since the true order is
not known. First make sure that no old SDK will open the cache again, because it would misread the new
keys.`,
	},
	platforms: browserOnly,
	check:     checkLegacyRows,
}

func checkLegacyRows(c *checker) {
	isLegacy := func(row *replay.Record) bool { return !replay.IsArrayKey(row.Key) }
	// Numeric keys sort first, so the first rows show whether there are any.
	inLog := len(c.Log) > 0 && isLegacy(&c.Log[0])
	inOutbox := len(c.Pending) > 0 && c.Pending[0].Numbered()
	if !inLog && !inOutbox {
		return
	}
	rows := slices.Concat(c.logRowsWhere(isLegacy), c.outboxRowsWhere((*replay.Write).Numbered))
	if len(rows) == len(c.Log)+len(c.Pending) {
		return // there are no newer rows
	}
	c.report(Finding{
		Rows: rows,
		Message: words.Counted(len(rows), "row", "has a numeric key", "have numeric keys") +
			" from an SDK before 0.5, beside newer rows.",
		Symptom: "Nothing, if the app has been upgraded. " +
			"But if an old SDK still runs, a reload can replace its edits with older values.",
		Advice: "Migrating changes the rows' keys to the format of SDK 0.5, and keeps their order. " +
			"First make sure that no old SDK still runs.",
		Next: []Action{ActionMigrate},
	})
}
