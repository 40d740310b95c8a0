package inspect

import (
	"slices"

	"recached/idbdump"
	"recached/internal/words"
	"recached/replay"
	"recached/replay/delivery"
)

var writeLost = &entry{
	Definition: Definition{
		ID:       "write-lost",
		Severity: Warning,
		Remedy:   NoRemedy,
		Title:    "Writes have left the outbox, and the server lacks them",
		Explanation: `A write is in the browser's files but no longer in the outbox, so the app will never send
it. And the server's value is the one that its key would have without it. A reload on an old SDK may
have dropped the write (see reload-drops-writes), or the server may have skipped it (see
outbox-id-order). The app's user sees the edit on this device at most.

Such writes lie in deleted rows, and in the memory that an old SDK stores with each row (see
wide-rows). A plain dump has neither.

A write also leaves the outbox when it is delivered. So without the server's address or its files, the
finding is only info, and says that there are writes to ask about. Even with them it is not certain,
since somebody may have undone the write. It is also only info if a counter fell short by an amount that
does not show which increments are missing.`,
		Example: `A user of an app on SDK 0.3.2 makes 14 edits offline, reloads the page, and later goes
online. The outbox is then empty, but only one of the edits has reached the server. All 14 writes still
lie beside the log rows.`,
		Repair: `There is nothing to repair in the cache. Putting the writes back into the outbox does not
help once the server has run a newer one, because it then takes them for repeats. Copy the browser's
files, and send the lost writes from there to the server.`,
	},
	platforms: browserOnly,
	check:     checkLostWrites,
}

func checkLostWrites(c *checker) {
	unanswered := countUnanswered(c.withLeftovers())
	switch {
	case unanswered == 0:
	case c.Server != nil:
		reportMissingWrites(c)
	default:
		c.reportWithoutRows(Finding{
			Severity: Info,
			Message: words.Counted(unanswered, "write", "is", "are") + " in the browser's files but no longer in the " +
				"outbox. Only the server can show whether " + words.Pick(unanswered, "it", "they") + " arrived.",
			Symptom: "Nothing, if the writes were delivered. Otherwise the edits are missing on other devices.",
			Advice:  "If an edit is missing, compare the cache with the server before you change anything.",
			Next:    []Action{ActionAskServer, ActionSendLost},
		})
	}
}

func countUnanswered(db *idbdump.Database) (count int) {
	for _, write := range db.Leftovers {
		if !write.Answered {
			count++
		}
	}
	return count
}

func reportMissingWrites(c *checker) {
	var keys []string
	var logRows []int
	lost := 0
	for _, key := range c.judgedByServer().Keys {
		missing := slices.DeleteFunc(slices.Clone(key.Missing), func(w *delivery.Write) bool { return !w.Lost })
		if key.Status != delivery.KeyMissing || len(missing) == 0 {
			continue
		}
		keys = append(keys, key.Name)
		lost += len(missing)
		for _, w := range missing {
			if w.Twin >= 0 {
				logRows = append(logRows, w.Twin)
			}
		}
	}
	if lost == 0 {
		reportDoubtfulIncrements(c)
		return
	}
	var rows []Evidence
	for _, position := range slices.Sorted(slices.Values(logRows)) {
		rows = append(rows, c.logRow(position))
	}
	c.reportWithoutRows(Finding{
		Rows: rows,
		Message: words.Counted(lost, "write", "has", "have") + " left the outbox without reaching the server, going by " +
			"its " + words.Pick(len(keys), "value of ", "values of ") + words.Some(keys) + ".",
		Symptom: "The edits are missing on other devices, and can vanish from this one.",
		Advice:  "The writes still lie in the browser's files, so keep a copy of those.",
		Next:    []Action{ActionSendLost},
	})
}

// reportDoubtfulIncrements deals with a counter that has fallen short. The device has since taken the server's value,
// so no other finding shows it.
func reportDoubtfulIncrements(c *checker) {
	doubtful := 0
	for _, w := range c.judgedByServer().Writes {
		if w.Unjudged && w.Result == delivery.Held {
			doubtful++
		}
	}
	if doubtful == 0 {
		return
	}
	c.reportWithoutRows(Finding{
		Severity: Info,
		Message: words.Count(doubtful, "increment") + " may not have reached the server. A counter there fell short of " +
			"the device's total, but somebody else may have changed it.",
		Symptom: "Nothing, if the increments were delivered. Otherwise the counter is wrong on every device.",
		Advice:  "The writes still lie in the browser's files, so keep a copy of those.",
		Next:    []Action{ActionSendLost},
	})
}

// MayHaveLostWrites reports whether anything in a cache suggests that writes have left its outbox without reaching
// the server. Only the server can show whether they have.
func MayHaveLostWrites(c *replay.Cache) bool {
	return countUnanswered(c.DB) > 0 || LooksLost(c) || len(findReversals(c)) > 0
}
