package holdsend

import (
	"slices"

	"recached/idbdump"
	"recached/inspect/holdsend"
	"recached/internal/words"
	"recached/migrate"
)

// Restore plans to give an outbox the items of a dump.
func Restore(db, dump *idbdump.Database, options migrate.Options, discardNewer bool) (*migrate.Plan, error) {
	dump = dump.With(holdsend.Store, dump.Rows(holdsend.Store))
	dump.Store(holdsend.Store).KeyPath = idbdump.KeyPath{Paths: []string{"key"}} // which a dump need not say
	return migrate.Replace(db, dump, options, discardNewer, func() (lost []string) {
		for current, wanted := range idbdump.Pairs(db.Rows(holdsend.Store), dump.Rows(holdsend.Store)) {
			if current != nil && (wanted == nil || !current.Value.Equal(wanted.Value)) {
				lost = append(lost, "state of the item "+current.Key.String())
			}
		}
		return lost
	})
}

// Recover adds to an outbox the last stored version of each item that it no longer has, unless that was delivered.
func Recover(db *idbdump.Database, remnants []idbdump.Remnant) *migrate.Recovery {
	r, rows, seen := &migrate.Recovery{}, slices.Clone(db.Rows(holdsend.Store)), map[idbdump.Key]bool{}
	for _, found := range slices.Backward(remnants) {
		if _, present := db.Get(holdsend.Store, found.Key); found.Store != holdsend.Store || present || seen[found.Key] {
			continue
		}
		seen[found.Key] = true
		if fields := found.Value.Fields(); fields != nil && fields["state"] != `"sent"` {
			rows = append(rows, found.Row)
			r.Found(found, words.Command([]string{fields["kind"], fields["payload"]}), true)
		}
	}
	if r.Dump = db.With(holdsend.Store, rows); len(r.Rows) > 0 {
		r.Cautions = []string{"A deleted item may have been cancelled on purpose, or delivered; the files do not say. It keeps its key, so a server that remembers the key does not take it twice."}
	}
	return r
}
