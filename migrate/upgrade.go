package migrate

import (
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Upgrade plans to bring a cache to the format of SDK 0.5: version 3, all three object stores, array keys, and
// values stored as bytes of their exact size. The commands and the log's order stay as they are, and each client's
// pending writes are sorted by wire id.
func Upgrade(db *idbdump.Database, options Options) (*Plan, error) {
	d, err := beginOnCache(db, options)
	if err != nil {
		return nil, err
	}
	if err := d.requireLog("migrate"); err != nil {
		return nil, err
	}
	if err := d.upgradeSchema(); err != nil {
		return nil, err
	}
	log := d.logWithArrayKeys()
	outbox := d.outboxWithArrayKeys()
	rewritten := storeAsExactBytes(log) + storeAsExactBytes(outbox)
	if rewritten > 0 {
		d.Step("Store %s as plain bytes, and no longer as text or as part of a larger buffer.",
			words.Count(rewritten, "value"))
	}
	d.setRows(replay.WAL, log)
	d.setRows(replay.Outbox, outbox)
	if len(d.Steps) > 0 {
		d.Caution("The app must be on SDK 0.5 or later from now on. An older SDK would misread the new row keys.")
	}
	d.Edit.Alone = "An open tab on an old SDK would queue its next write ahead of the migrated ones. " +
		"The server would then take the migrated writes for repeats, and skip them."
	return d.finish()
}

// upgradeSchema raises the version, and adds the object stores that are missing.
func (d *draft) upgradeSchema() error {
	db := d.Before
	if db.Version != replay.Schema {
		isEmpty := len(d.original.Log)+len(d.original.Pending) == 0
		if isEmpty && db.Name != replay.Name { // raising another app's version would break that app
			return fault.Errorf(idbdump.ErrUsage, "no row shows that the database %q is a Recached cache, "+
				"so its version stays. The SDK upgrades an empty cache itself", db.Name)
		}
		d.Step("Raise the schema version from %d to %d.", db.Version, replay.Schema)
	}
	for _, store := range []string{replay.WAL, replay.Outbox, replay.Meta} {
		if d.After.Store(store) != nil {
			continue
		}
		if err := d.checkCanAlterStores(d.Options, replay.Schema); err != nil {
			return err
		}
		d.After = d.After.With(store, nil)
		d.Step("Add the object store %s.", store)
	}
	d.After.Version = replay.Schema
	return nil
}

// logWithArrayKeys returns the log with its numeric row keys replaced by array keys. The time in each new key is 0,
// because the real one is not known. To keep the order, it also renumbers any rows that would otherwise sort before or
// among the new keys, such as those of an earlier migration.
func (d *draft) logWithArrayKeys() []idbdump.Row {
	rows := slices.Clone(d.After.Rows(replay.WAL))
	if len(rows) == 0 || replay.IsArrayKey(rows[0].Key) {
		return rows
	}
	highestNewKey := replay.LogKey(0, replay.MigratedTag, math.Inf(1))
	moved := 0
	for ; moved < len(rows) && rows[moved].Key <= highestNewKey; moved++ {
		rows[moved].Key = replay.LogKey(0, replay.MigratedTag, float64(moved))
	}
	d.Step("Change the row keys of %s to the format of SDK 0.5, keeping the order. "+
		"The old keys do not say when a row was written, so the new ones do not either.",
		words.Count(moved, "log row"))
	return rows
}

// outboxWithArrayKeys returns the outbox with no numeric keys, and with each client's writes sorted by wire id.
func (d *draft) outboxWithArrayKeys() []idbdump.Row {
	rows := slices.Clone(d.After.Rows(replay.Outbox))
	order := d.original.WireOrder()
	if len(rows) == 0 || replay.IsArrayKey(rows[0].Key) && slices.IsSorted(order) {
		return rows
	}
	d.mayReorder = !slices.IsSorted(order)
	for to, from := range withCopiesBesideOriginals(d.original.Pending, order) {
		rows[to] = idbdump.Row{Key: replay.OutboxKey(replay.MigratedTag, to), Value: d.original.Pending[from].Value}
	}
	d.Step("Change the row keys of %s to the format of SDK 0.5, and sort each client's writes by wire id.",
		words.Count(len(rows), "pending write"))
	return rows
}

// withCopiesBesideOriginals corrects an order by wire id for the writes that are queued more than once. There, the
// copies of a client's first writes take the places of its later ones, which then fall behind other clients' newer
// writes. Here the writes that run only swap places with one another, and each is followed by its copies.
func withCopiesBesideOriginals(pending []replay.Write, wireOrder []int) (order []int) {
	originalsByClient := map[string][]int{}
	copies := map[int][]int{}
	for _, position := range wireOrder {
		w := &pending[position]
		if w.CopyOf >= 0 {
			copies[w.CopyOf] = append(copies[w.CopyOf], position)
		} else {
			originalsByClient[w.Client] = append(originalsByClient[w.Client], position)
		}
	}
	for i := range pending {
		if pending[i].CopyOf >= 0 {
			continue
		}
		originals := originalsByClient[pending[i].Client]
		originalsByClient[pending[i].Client] = originals[1:]
		order = append(order, originals[0])
		order = append(order, copies[originals[0]]...)
	}
	return order
}

// storeAsExactBytes converts the values that are text, or views on a larger buffer. It returns how many.
func storeAsExactBytes(rows []idbdump.Row) (changed int) {
	for i, row := range rows {
		frame, isFrame := row.Value.Payload()
		if isFrame && (row.Value.Kind != idbdump.Bytes || row.Value.Buffer > 0) {
			rows[i].Value = idbdump.Value{Data: frame}
			changed++
		}
	}
	return changed
}
