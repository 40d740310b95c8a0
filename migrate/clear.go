package migrate

import (
	"maps"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Clear plans to erase a cache's keys, its pending writes, or both. The database and its meta store stay.
func Clear(db *idbdump.Database, options Options, keys, outbox bool) (*Plan, error) {
	d, err := beginOnCache(db, options)
	if err != nil {
		return nil, err
	}
	if !outbox && !d.original.Platform().HasLog() {
		return nil, fault.Errorf(ErrKeysOnly, "a mobile cache has no log. Clear all of it, or only its outbox")
	}
	if keys {
		d.clearKeys()
	}
	if outbox {
		d.clearOutbox()
	}
	if options.TabsOpen && len(d.Steps) > 0 {
		d.Caution("An open tab keeps its keys in memory until it is reloaded.")
	}
	return d.finish()
}

func (d *draft) clearKeys() {
	store := d.original.Platform().KeyStore()
	rows := len(d.After.Rows(store))
	if rows == 0 {
		return
	}
	for key := range d.original.State() {
		d.mayChange[key] = true
	}
	for key := range d.originalAtRealTime().State() {
		d.mayDiscard[key] = true
	}
	d.setRows(store, nil)
	storeName := "the table " + store
	if store == replay.WAL {
		storeName = "the log"
	}
	d.Step("Empty %s, which has %s.", storeName, words.Count(rows, "row"))
	erased := maps.Clone(d.mayChange)
	maps.Copy(erased, d.mayDiscard)
	d.Lose("%s will be gone after an offline reload.", words.Count(len(erased), "key"))
}

func (d *draft) clearOutbox() {
	writes := d.original.Pending
	if len(writes) == 0 {
		return
	}
	for i := range writes {
		d.droppedFrames[writes[i].Frame]++
	}
	d.setRows(replay.Outbox, nil)
	d.Step("Empty the outbox, which has %s.", words.Count(len(writes), "row"))
	d.Lose("%s will never be sent.", words.Count(len(writes), "pending write"))
}
