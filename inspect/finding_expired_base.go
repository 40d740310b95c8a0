package inspect

import (
	"recached/internal/words"
	"recached/replay"
)

var expiredBase = &entry{
	Definition: Definition{
		ID:       "expired-base",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "An expired key comes back with a wrong value",
		Explanation: `A key was given an expiry time, and then changed with INCRBY, JSET or JMERGE while it was
still live. That time has passed, so the key should be gone.

But a reload replays the log at the present time. The first row makes a key that has already expired,
and the later changes are then applied to nothing. They create the key anew, with no expiry time. The
app's user sees a counter that is too small, or a document with most of its fields missing, and it
never goes away.

This affects SDK 0.5 and later. The next compaction saves the wrong value as if it were right, and
the check can then no longer see it. The check trusts the times in the log's rows, so look at
clock-ahead first if that is reported too.`,
		Example: `An app counts requests in a key that lasts a minute:

    09:00:00   SET quota:ada 40, expiring at 09:01:00
    09:00:30   INCRBY quota:ada 2

A reload at 09:05 should show no such key. It shows quota:ada as 2, for ever.`,
		Repair: `The repair is automatic. It adds a log row that sets the same expiry time again after the
last of those changes, so the key expires as it was meant to. Changes that were made after the expiry
time are kept. Run it before the next compaction.`,
		RepairNeedsLog: true,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		rows, keys := keysChangedBeforeExpiry(c, c.IsExpired)
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: keysWithVerb(keys, "has", "have") +
				" expired, but a reload will still replay the changes that were made before the expiry time.",
			Symptom: "An expired key comes back as a small counter or a partial document, and never expires.",
			Advice: "The repair adds a log row that makes the key expire again after those changes are replayed. " +
				"Run it before a compaction, which would keep the key for good.",
		})
	},
	repair: repeatExpiryTimes,
}

var expiringBase = &entry{
	Definition: Definition{
		ID:       "expiring-base",
		Severity: Info,
		Remedy:   ByName,
		Title:    "A key will come back with a wrong value after it expires",
		Explanation: `This is expired-base before it happens. A key was given an expiry time, and then changed
with INCRBY, JSET or JMERGE. Its value is right for now.

Once the expiry time has passed, a reload will apply those changes to nothing. The app's user will
then see the key come back as a small counter or a partial document that never expires.

It is only info, because it is common and often goes away. A compaction before the expiry time ends
it, and so does a later SET or DEL of the key.`,
		Example: `An app keeps a cart for a day:

    Friday 09:00   JSET cart:ada $ {"items":3,"total":42}
    Friday 09:00   PEXPIREAT cart:ada, for Saturday 09:00
    Friday 09:10   JMERGE cart:ada {"total":38}

A reload on Friday shows the whole cart. One on Sunday would show {"total":38}.`,
		Repair: `The repair adds a log row that sets the same expiry time again after the last change. It
discards nothing. Since nothing is wrong yet, it runs only when you name it.`,
	},
	platforms: browserOnly,
	check: func(c *checker) {
		rows, keys := keysChangedBeforeExpiry(c, func(expiry uint64) bool { return !c.IsExpired(expiry) })
		c.report(Finding{
			Certain: true,
			Rows:    rows,
			Message: keysWithVerb(keys, "was", "were") + " changed after an expiry time was set. " +
				"Once that time has passed, a reload will replay those changes without the value that they were made to.",
			Symptom: "Nothing yet. Later the key will come back as a small counter or a partial document, and never expire.",
			Advice:  "The repair adds a log row that gives the key its expiry time again after those changes are replayed.",
		})
	},
	repair: repeatExpiryTimes,
}

// keysChangedBeforeExpiry finds the keys that were given an expiry time, and then changed before that time came. It
// keeps only the keys whose expiry time passes the test wanted. For each key, rows has the log row that set the expiry
// time, and then the rows of the changes.
func keysChangedBeforeExpiry(c *checker, wanted func(expiry uint64) bool) (rows []Evidence, keys []string) {
	for _, k := range c.complexKeys {
		expiryRow, changes := changesBeforeExpiry(c, k.rows)
		if len(changes) == 0 || !wanted(c.Log[expiryRow].Deadline) || c.Lookup(k.key) == nil {
			continue
		}
		rows = append(rows, c.logRow(expiryRow))
		for _, i := range changes {
			rows = append(rows, c.logRow(i))
		}
		keys = append(keys, k.key)
	}
	return rows, keys
}

// changesBeforeExpiry returns the log row that gave a key its expiry time, and the rows that changed the key before
// that time. It leaves out changes made after that time. The key had really expired by then, so a reload is right to
// create it anew for them.
func changesBeforeExpiry(c *checker, history []int32) (expiryRow int, changes []int) {
	const none = -1
	expiryRow = none
	for _, i := range history {
		row := &c.Log[i]
		hadNoEffect := row.Outcome == replay.Skipped || row.Outcome == replay.Unread ||
			row.Name == "PEXPIREAT" && !row.Existed
		switch {
		case hadNoEffect:
		case row.Deadline != 0:
			expiryRow = int(i)
			changes = nil
		case expiryRow == none || row.Name != "INCRBY" && row.Name != "JSET" && row.Name != "JMERGE":
		case row.Time > 0 && row.Time < float64(c.Log[expiryRow].Deadline):
			changes = append(changes, int(i))
		case len(changes) > 0:
			return expiryRow, changes
		default:
			expiryRow = none
		}
	}
	return expiryRow, changes
}

func repeatExpiryTimes(r *repairer, f Finding) {
	var expiries []newExpiry
	for _, rows := range r.logRowsByKey(f) {
		expiryRow, lastChange := rows[0], rows[len(rows)-1]
		expiries = append(expiries, newExpiry{after: lastChange, millis: expiryRow.Deadline})
		// The key has really expired, and a reload shows it only because of the bug. So the repair may remove it.
		if r.atRealTime().IsExpired(expiryRow.Deadline) {
			r.MayDiscard = append(r.MayDiscard, expiryRow.Subject)
		}
	}
	r.addExpiryRows(expiries)
	r.step("Add the expiry time of %s to the log again, so that a reload cannot bring an expired key back.",
		words.Count(len(expiries), "key"))
}
