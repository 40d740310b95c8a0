package migrate

import (
	"math"
	"slices"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Upgrade brings a cache to what SDK 0.5 writes: version 3, all three stores, array keys and
// exact-size bytes. Frames and the log's order stay, and each client's writes ascend.
func Upgrade(db *idbdump.Database, options Options) (*Plan, error) {
	d, err := begin(db, options)
	if err != nil {
		return nil, err
	}
	if err := d.browserOnly("migrate"); err != nil {
		return nil, err
	}
	if db.Version != replay.Schema && db.Name != replay.Name && len(d.old.Log)+len(d.old.Pending) == 0 {
		return nil, fault.Errorf(idbdump.ErrUsage, "no row shows that the database %q is a Recached cache, so its version stays; the SDK upgrades an empty cache itself", db.Name)
	}
	if db.Version != replay.Schema {
		d.Step("Raise the schema version from %d to %d.", db.Version, replay.Schema)
	}
	for _, store := range []string{replay.WAL, replay.Outbox, replay.Meta} {
		if d.After.Store(store) == nil {
			d.After = d.After.With(store, nil)
			d.Step("Add the %s store.", store)
			if err := d.allowSchemaChange(options, replay.Schema); err != nil {
				return nil, err
			}
		}
	}
	d.After.Version = replay.Schema
	log, queue := d.upgradedLog(), d.upgradedOutbox()
	if rewritten := toExactBytes(log) + toExactBytes(queue); rewritten > 0 {
		d.Step("Store %s as bytes of exact size.", words.Count(rewritten, "value"))
	}
	d.replace(replay.WAL, log)
	d.replace(replay.Outbox, queue)
	if len(d.Steps) > 0 {
		d.Caution("The app must be on SDK 0.5 or later from now on: an older one misreads these keys.")
	}
	d.Edit.Alone = "an old tab's next write would be sent first and make the server skip the migrated ones"
	return d.finish()
}

// upgradedLog re-keys the rows at t = 0, since their times are not known. Array rows that would
// then sort before them, such as those of an earlier migration, are renumbered along with them.
func (d *draft) upgradedLog() []idbdump.Row {
	rows := slices.Clone(d.After.Rows(replay.WAL))
	if len(rows) == 0 || isArray(rows[0].Key) {
		return rows
	}
	end, moved := walKey(0, migratedTag, math.Inf(1)), 0
	for ; moved < len(rows) && rows[moved].Key <= end; moved++ {
		rows[moved].Key = walKey(0, migratedTag, float64(moved))
	}
	d.Step("Give %s the keys [0, session, seq], in the same order. Their times are not known, and none is invented.", words.Count(moved, "log row"))
	return rows
}

func (d *draft) upgradedOutbox() []idbdump.Row {
	rows, order := slices.Clone(d.After.Rows(replay.Outbox)), d.old.WireOrder()
	if len(rows) == 0 || isArray(rows[0].Key) && slices.IsSorted(order) {
		return rows
	}
	for i, from := range order {
		rows[i] = idbdump.Row{Key: outboxKey(migratedTag, i), Value: d.old.Pending[from].Value}
	}
	d.Step("Give %s the keys [session, id], with each client's in ascending wire id.", words.Count(len(rows), "pending write"))
	return rows
}

func toExactBytes(rows []idbdump.Row) (changed int) {
	for i, row := range rows {
		if frame, ok := row.Value.Payload(); ok && (row.Value.Kind != idbdump.Bytes || row.Value.Buffer > 0) {
			rows[i].Value = idbdump.Value{Data: frame}
			changed++
		}
	}
	return changed
}

// allowSchemaChange fails where stores would have to change without the version rising, which no page can do.
func (p *Plan) allowSchemaChange(options Options, version uint64) error {
	if options.Shared && version <= p.Before.Version {
		return fault.Errorf(idbdump.ErrUsage, "a running browser cannot add or alter a store at version %d; close it, and change its profile", p.Before.Version)
	}
	return nil
}
