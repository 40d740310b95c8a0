package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

var doubledList = &entry{
	Definition: Definition{
		ID:       "doubled-list",
		Severity: Error,
		Remedy:   Automatic,
		Title:    "A list is in the log twice",
		Explanation: `The SDK saves a list as one RPUSH that holds all of its items. The log has two or more
of those for one key, with no DEL between them. A reload appends each copy to the one before, so the
app's user sees the items twice.

On SDK 0.5.0 and 0.5.1 this happens when two tabs compact the log at the same moment, and both of
their snapshots stay. It is likelier if the log is compacted at every reload (see
compacts-every-load).

The next compaction saves the doubled list as one row. The doubling is then permanent, and the check
can no longer see it.`,
		Example: `The browser restores two tabs of the app at once, and each writes a snapshot:

    tab 1b7e04c9   RPUSH recent:files plan.md budget.csv
    tab e52a9d10   RPUSH recent:files plan.md budget.csv

After the next reload, the list of recent files has four items.`,
		Repair: `The repair keeps one copy of the list. Run it before the next compaction.

It is automatic if the copies are equal, or if the longest only adds items at the end of the others.
It then keeps the longest, and no item is lost.

If the copies differ in any other way, it runs only when you name it, and keeps the last copy. Items
that only an earlier copy has are then left only in the backup.`,
		RepairNeedsLog: true,
	},
	platforms: browserOnly,
	check:     checkDoubledLists,
	repair:    keepOneCopyOfLists,
}

// checkDoubledLists reports the lists that are built from several RPUSH rows, with those rows as evidence. The SDK
// writes RPUSH only to save a whole list, so each of those rows is a copy of the list.
func checkDoubledLists(c *checker) {
	var agreeingRows, differingRows []Evidence
	var agreeingKeys, differingKeys []string
	for _, k := range c.complexKeys {
		rows, copies := listCopies(c, k.rows)
		switch {
		case len(copies) < 2 || c.Lookup(k.key) == nil:
		case allArePrefixesOfLongest(copies):
			agreeingRows = append(agreeingRows, rows...)
			agreeingKeys = append(agreeingKeys, k.key)
		default:
			differingRows = append(differingRows, rows...)
			differingKeys = append(differingKeys, k.key)
		}
	}
	const symptom = "After a reload, the list shows its items twice."
	c.report(Finding{
		Certain: true,
		Rows:    agreeingRows,
		Message: keysWithVerb(agreeingKeys, "holds a list that is", "hold lists that are") +
			" in the log twice. That happens when two tabs compact at once.",
		Symptom: symptom,
		Advice:  "The repair keeps one copy. Run it before a compaction makes the doubling permanent.",
	})
	c.report(Finding{
		Remedy:   ByName,
		Discards: true,
		Certain:  true,
		Rows:     differingRows,
		Message: keysWithVerb(differingKeys, "holds a list that is", "hold lists that are") +
			" in the log twice, and the copies differ.",
		Symptom: symptom,
		Advice:  "The repair keeps the last copy. Items that only an earlier copy has stay in the backup.",
	})
}

// listCopies returns the RPUSH rows that make up a list, and the items of each.
func listCopies(c *checker, history []int32) (rows []Evidence, copies [][]string) {
	for _, i := range history {
		row := &c.Log[i]
		if row.Name != "RPUSH" || row.Outcome != replay.Applied {
			continue
		}
		if !row.Existed { // the earlier copies had expired
			rows, copies = nil, nil
		}
		rows = append(rows, c.logRow(int(i)))
		copies = append(copies, row.Command()[2:])
	}
	return rows, copies
}

// allArePrefixesOfLongest reports whether every list is a prefix of the longest one.
func allArePrefixesOfLongest(lists [][]string) bool {
	longest := slices.MaxFunc(lists, func(a, b []string) int { return len(a) - len(b) })
	return !slices.ContainsFunc(lists, func(items []string) bool { return !slices.Equal(items, longest[:len(items)]) })
}

// longestCopy returns the first of the rows that have the most items.
func longestCopy(copies []*replay.Record) (longest *replay.Record) {
	mostItems := -1
	for _, row := range copies {
		if items := len(row.Command()); items > mostItems {
			longest, mostItems = row, items
		}
	}
	return longest
}

func keepOneCopyOfLists(r *repairer, f Finding) {
	var unwanted []Evidence
	lists := r.logRowsByKey(f)
	for _, copies := range lists {
		kept := copies[len(copies)-1]
		// The repair is automatic only if the longest copy has all the items of the others.
		if f.Remedy == Automatic {
			kept = longestCopy(copies)
		} else {
			r.lose("Items that only an earlier copy of %s has will be gone.", words.Quote(kept.Subject))
		}
		r.MayChange = append(r.MayChange, kept.Subject)
		for _, row := range copies {
			if row != kept {
				unwanted = append(unwanted, Evidence{replay.WAL, row.Key})
			}
		}
	}
	r.removeRows(replay.WAL, unwanted)
	r.step("Keep one copy of %s.", words.Count(len(lists), "doubled list"))
}
