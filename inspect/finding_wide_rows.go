package inspect

import (
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/internal/words"
)

var wideRows = &entry{
	Definition: Definition{
		ID:       "wide-rows",
		Severity: Warning,
		Remedy:   Automatic,
		Title:    "Rows hold a copy of the SDK's whole memory",
		Explanation: `SDK 0.2.2 to 0.4 saves each row as a small view on its WebAssembly memory, and IndexedDB
stores the whole buffer behind a view. So a write of a few bytes takes about 100 kB on disk, even
compressed. The app's user sees slow reloads, and in the end quota errors.

The buffer holds whatever was in the SDK's memory, which can include passwords, tokens and deleted
values. This tool takes nothing from it but this cache's own writes. The rest is in the browser's
files, so take care with whom you share those.

A row is reported if its buffer is at least 4 KiB, and at least twice the size of the row itself.`,
		Example: `A to-do app on SDK 0.3.2 has 500 log rows of about 40 bytes each. Every one is stored with
1.3 MB of memory around it, so a reload unpacks 650 MB to get 20 kB of tasks.`,
		Repair: `The repair is automatic. It rewrites the rows at their exact size, and no key or pending
write changes. The app goes on writing wide rows until it has SDK 0.5 or later.

The rest of each buffer is discarded. It can contain the last copy of writes that an old SDK has
dropped from the outbox (see reload-drops-writes). The plan says how many such writes there are, and
the backup keeps them.`,
	},
	check:  checkWideRows,
	repair: trimWideRows,
}

// minWideBuffer is the size of the smallest buffer that is worth a rewrite.
const minWideBuffer = 4 << 10

// hasOversizedBuffer reports whether a value is stored as a view on a buffer that is much larger than the value.
// A row with such a value is called wide.
func hasOversizedBuffer(value *idbdump.Value) bool {
	return value.Buffer >= minWideBuffer && int(value.Buffer) >= 2*len(value.Data)
}

func checkWideRows(c *checker) {
	var rows []Evidence
	var wastedBytes int64
	for _, store := range c.DB.Stores {
		for i := range store.Rows {
			row := &store.Rows[i]
			if hasOversizedBuffer(&row.Value) {
				rows = append(rows, Evidence{store.Name, row.Key})
				wastedBytes += int64(row.Value.Buffer) - int64(len(row.Value.Data))
			}
		}
	}
	advice := "The repair rewrites the rows without the copied memory."
	if countUnanswered(c.DB) > 0 {
		advice += " That memory holds writes which may be lost (see write-lost). Afterwards they are only in the backup."
	}
	c.report(Finding{
		Certain: true,
		Rows:    rows,
		Message: fmt.Sprintf("%s a copy of the SDK's whole memory, which wastes %s.",
			words.Counted(len(rows), "row", "stores", "each store"), words.Size(wastedBytes)),
		Symptom: "Reloads are slow, and writes can fail with quota errors. The copied memory can also hold secrets.",
		Advice:  advice,
	})
}

func trimWideRows(r *repairer, f Finding) {
	for _, store := range r.DB.Stores {
		rows := slices.Clone(store.Rows)
		for i := range rows {
			rows[i].Value.Buffer = 0
		}
		r.setRows(store.Name, rows)
	}
	r.step("Rewrite %s without the copy of the SDK's memory that was stored with %s.",
		words.Count(len(f.Rows), "row"), words.Pick(len(f.Rows), "it", "them"))
}
