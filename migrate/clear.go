package migrate

import (
	"maps"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Clear empties the keys, the outbox or both, and keeps meta and the database.
func Clear(db *idbdump.Database, options Options, keys, outbox bool) (*Plan, error) {
	d, err := begin(db, options)
	if err != nil {
		return nil, err
	}
	store := replay.WAL
	if d.old.Mobile {
		if store = replay.KV; !outbox {
			return nil, fault.Errorf(idbdump.ErrUsage, "a mobile cache has no log; clear all of it, or only --outbox")
		}
	}
	if rows := len(d.After.Rows(store)); keys && rows > 0 {
		for key := range d.old.State() {
			d.mayChange[key] = true
		}
		for key := range d.present().State() {
			d.mayDiscard[key] = true
		}
		d.replace(store, nil)
		d.Step("Delete all %s of %s.", words.Count(rows, "row"), store)
		erased := maps.Clone(d.mayChange)
		maps.Copy(erased, d.mayDiscard)
		d.Lose("%s, which an offline load no longer shows.", words.Count(len(erased), "key"))
	}
	if outbox && len(d.old.Pending) > 0 {
		for _, w := range d.old.Pending {
			d.dropped[w.Frame]++
		}
		d.replace(replay.Outbox, nil)
		d.Step("Delete all %s of outbox.", words.Count(len(d.old.Pending), "row"))
		d.Lose("%s that will never be sent.", words.Count(len(d.old.Pending), "pending write"))
	}
	if options.TabsOpen && len(d.Steps) > 0 {
		d.Caution("An open tab keeps its keys in memory until it is reloaded.")
	}
	return d.finish()
}
