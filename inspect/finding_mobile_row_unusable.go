package inspect

import (
	"errors"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
)

var mobileRowUnusable = &entry{
	Definition: Definition{
		ID:       "mobile-row-unusable",
		Severity: Warning,
		Remedy:   ByName,
		Title:    "A mobile file has broken or expired rows",
		Explanation: `A mobile cache has one row for each key, in the table kv. The SDK skips rows that it cannot
use, and never deletes them. Three kinds are reported.

A row that cannot be decoded is a warning. The app's user finds the key missing.

A row that is stored under one key and holds another is a warning too. The SDK loads the key inside the
row, but writes and deletes by the key outside. So that key cannot be deleted, and comes back with an
old value.

A row that has expired is info. It only takes up space.`,
		Example: `A script renames user:17 to user:42 with an SQL UPDATE of the key column. The row still
says user:17 inside, so the app still loads user:17. Deleting that key in the app removes no row, and
it is back at the next start.`,
		Repair: `The repair deletes the rows, which stay in the backup. For a row under the wrong key, that
also removes the value that it holds. So the repair runs only when you name it.

It leaves a row that has expired at the time being checked, if it has not yet at the real time.`,
		RepairDiscards: true,
	},
	platforms: mobileOnly,
	check:     checkMobileRows,
	repair:    deleteMobileRows,
}

func checkMobileRows(c *checker) {
	var undecodable, expired, underWrongKey []Evidence
	for i := range c.Entries {
		e := &c.Entries[i]
		row := Evidence{replay.KV, e.Key}
		switch {
		case errors.Is(e.Problem, replay.ErrUnmodelled) || e.Value.Kind == idbdump.Unreadable:
			// Only this tool is known to fail on such a row. The SDK may be able to use it, so it is not reported.
		case e.Problem != nil:
			undecodable = append(undecodable, row)
		case e.Expired:
			expired = append(expired, row)
		case e.Key != idbdump.StringKey(e.Subject):
			underWrongKey = append(underWrongKey, row)
		}
	}
	c.report(Finding{
		Certain: true,
		Rows:    undecodable,
		Message: "The app skips " + words.Count(len(undecodable), "row") + " that cannot be decoded.",
		Symptom: "A key is missing.",
		Advice:  "The repair deletes the rows, which stay in the backup.",
	})
	c.report(Finding{
		Certain: true,
		Rows:    underWrongKey,
		Message: words.Counted(len(underWrongKey), "row", "holds", "each hold") +
			" a key that differs from the one that it is stored under.",
		Symptom: "A key cannot be deleted, and comes back with an old value.",
		Advice:  "The repair deletes the rows, and with them the values that they hold.",
	})
	c.report(Finding{
		Severity: Info,
		Certain:  true,
		Rows:     expired,
		Message:  words.Counted(len(expired), "row", "has", "have") + " expired. The app never deletes such rows.",
		Symptom:  "The file grows.",
		Advice:   "The repair deletes the rows.",
	})
}

func deleteMobileRows(r *repairer, f Finding) {
	var unwanted []Evidence
	for _, row := range f.Rows {
		e := &r.Entries[r.position(row)]
		if e.Expired && !r.atRealTime().IsExpired(e.Content.Deadline) {
			continue
		}
		if e.Problem == nil && !e.Expired { // the row is under the wrong key, and the app loads it
			r.MayChange = append(r.MayChange, e.Subject)
			r.MayDiscard = append(r.MayDiscard, e.Subject)
			r.lose("The value of %s in the row %s will be gone.", words.Quote(e.Subject), row.Key)
		}
		unwanted = append(unwanted, row)
	}
	if len(unwanted) > 0 {
		r.step("Delete %s from the table kv.", words.Count(r.removeRows(replay.KV, unwanted), "unusable row"))
	}
	stillLive := len(f.Rows) - len(unwanted)
	if stillLive > 0 {
		r.caution("%s expired only at the time being checked, and not yet at the real time. %s",
			words.Counted(stillLive, "row", "has", "have"), words.Pick(stillLive, "It stays.", "They stay."))
	}
}
