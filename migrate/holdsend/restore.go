package holdsend

import (
	"recached/idbdump"
	"recached/inspect/holdsend"
	"recached/migrate"
)

// Restore plans to give an outbox the items of a dump. If the outbox has an item that the dump lacks, or has in
// another state, it fails with [migrate.ErrNewerWrites] unless discardNewer is set.
func Restore(db, dump *idbdump.Database, options migrate.Options, discardNewer bool) (*migrate.Plan, error) {
	// A dump may leave out the key path, but the library cannot store an item without it. So it is set here, on the copy
	// that dump.With returns.
	dump = dump.With(holdsend.Store, dump.Rows(holdsend.Store))
	dump.Store(holdsend.Store).KeyPath = idbdump.KeyPath{Paths: []string{"key"}}
	return migrate.Replace(db, dump, options, discardNewer, func() (lost []string) {
		for current, dumped := range idbdump.Pairs(db.Rows(holdsend.Store), dump.Rows(holdsend.Store)) {
			if current != nil && (dumped == nil || !current.Value.Equal(dumped.Value)) {
				lost = append(lost, "state of the item "+current.Key.String())
			}
		}
		return lost
	})
}
