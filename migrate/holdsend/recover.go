package holdsend

import (
	"slices"

	"recached/idbdump"
	"recached/inspect/holdsend"
	"recached/internal/words"
	"recached/migrate"
)

// Recover puts deleted items back into a copy of an outbox. found holds the rows that lie in the outbox's files,
// oldest first. Each item comes back as it was last stored, unless that says that it was delivered.
func Recover(db *idbdump.Database, found []idbdump.Remnant) *migrate.Recovery {
	r := &migrate.Recovery{}
	rows := slices.Clone(db.Rows(holdsend.Store))
	seen := map[idbdump.Key]bool{}
	for _, row := range slices.Backward(found) {
		_, isStillThere := db.Get(holdsend.Store, row.Key)
		if row.Store != holdsend.Store || isStillThere || seen[row.Key] {
			continue
		}
		seen[row.Key] = true
		fields := row.Value.Fields()
		if fields != nil && fields["state"] != `"sent"` {
			rows = append(rows, row.Row)
			r.AddRow(row, words.Joined([]string{fields["kind"], fields["payload"]}), true)
		}
	}
	r.Dump = db.With(holdsend.Store, rows)
	if len(r.Rows) > 0 {
		r.Cautions = []string{"The files do not say why an item was deleted. It may have been delivered, or cancelled " +
			"on purpose. It keeps its key, so a server that remembers the key does not act on it twice."}
	}
	return r
}
