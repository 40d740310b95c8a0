package migrate

import (
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// RestoreRows plans to give any app's database the rows of a dump. Nothing is known of what they mean,
// so each row that the dump lacks, or has with another value, needs discardNewer.
func RestoreRows(db, dump *idbdump.Database, options Options, discardNewer bool) (*Plan, error) {
	dump = withGeneratedKeys(dump)
	p, err := Replace(db, dump, options, discardNewer, func() (lost []string) {
		for _, store := range db.Stores {
			for current, wanted := range idbdump.Pairs(store.Rows, dump.Rows(store.Name)) {
				if current != nil && (wanted == nil || !current.Value.Equal(wanted.Value)) {
					lost = append(lost, fmt.Sprintf("row %s of %s", current.Key, store.Name))
				}
			}
		}
		return lost
	})
	if err != nil {
		return nil, err
	}
	if replay.IsCache(db) { // the rules for a cache hold whatever the dump is
		if replay.HasNewerSchema(db) {
			return nil, errNewer("the cache", db)
		}
		p.requireClosedTabs(replay.Load(db, options.At))
	}
	return p, nil
}

// withGeneratedKeys puts each generated key into its value, as a page reads it. The first release exported
// Chromium's values without, and a browser would give such a row a new key.
func withGeneratedKeys(dump *idbdump.Database) *idbdump.Database {
	for _, store := range dump.Stores {
		if !store.AutoIncrement || len(store.KeyPath.Paths) != 1 {
			continue
		}
		rows := slices.Clone(store.Rows)
		for i, row := range rows {
			if _, generated := row.Key.Number(); generated {
				rows[i].Value = withField(row.Value, strings.Split(store.KeyPath.Paths[0], "."), row.Key.String())
			}
		}
		dump = dump.With(store.Name, rows)
	}
	return dump
}

// withField gives an object a field at a path, unless it has one there.
func withField(object idbdump.Value, path []string, text string) idbdump.Value {
	fields, name := object.Fields(), path[0]
	if object.Kind == idbdump.Tagged && strings.HasPrefix(name, "$") {
		name = "$" + name
	}
	inner, present := fields[name]
	if fields == nil || present && len(path) == 1 {
		return object
	}
	if !present {
		inner = "{}"
	}
	if len(path) > 1 {
		text = withField(idbdump.Value{Kind: idbdump.JSON, Data: inner}, path[1:], text).Data
	}
	return object.WithFields(map[string]string{name: text})
}

// Replace plans to give a database the version, stores and rows of a dump, whatever they mean.
// newer, if not nil, lists the writes that this would lose; unless the dump undoes the last change, they need discardNewer.
func Replace(db, dump *idbdump.Database, options Options, discardNewer bool, newer func() []string) (*Plan, error) {
	p, err := Begin(db, options)
	if err != nil {
		return nil, err
	}
	if problems := dump.Problems(); len(problems) > 0 && !options.DropUnreadable {
		return nil, unreadable("the dump", problems)
	}
	isUndo := dump.Undoes == db.Digest()
	if !isUndo && newer != nil {
		lost := newer()
		if len(lost) > 0 && !discardNewer {
			return nil, fault.WithList(fault.Errorf(idbdump.ErrUsage, "restoring would lose %s that the dump lacks; give --discard-newer to go on:", words.Count(len(lost), "write")), lost)
		}
		for _, write := range lost {
			p.Lose("The newer %s", write)
		}
	}
	after := *db
	after.Version, after.Stores = dump.Version, readable(dump).Stores
	p.After = &after
	if err := p.fitStores(options, isUndo); err != nil {
		return nil, err
	}
	rows, _ := p.After.Size()
	p.Step("Replace the database with the dump's %s, at version %d.", words.Count(rows, "row"), p.After.Version)
	if p.After.Version > db.Version && db.Version > 0 {
		p.Edit.Alone = "an open tab blocks the change of version"
	}
	if options.TabsOpen {
		p.Caution("Reload the app's open tabs afterwards: they keep their own data in memory.")
	}
	p.Verified = "the result holds every row of the dump"
	return p, p.Seal()
}

// fitStores keeps what the target cannot change, and the schemas that the dump does not give.
func (p *Plan) fitStores(options Options, isUndo bool) error {
	after := p.After
	keepsStores := options.Shared || !isUndo && after.Version >= p.Before.Version
	switch {
	case after.Version >= p.Before.Version:
	case after.Version == 0:
		p.Caution("The dump is from before the database existed. The database stays, with empty stores.")
		after.Version, keepsStores = p.Before.Version, true
	case options.Shared:
		p.Caution("A running browser cannot lower the version, so it stays %d and not %d. Restore into the closed profile to lower it.", p.Before.Version, after.Version)
		after.Version = p.Before.Version
	}
	for i := range after.Stores {
		if err := p.fitStore(&after.Stores[i], options); err != nil {
			return err
		}
	}
	for _, old := range p.Before.Stores {
		if keepsStores && after.Store(old.Name) == nil {
			old.Rows = nil
			after.Stores = append(after.Stores, old)
		}
	}
	after.Sort()
	return nil
}

func (p *Plan) fitStore(store *idbdump.Store, options Options) error {
	old := p.Before.Store(store.Name)
	if old != nil && store.Equal(idbdump.Schema{}) {
		store.Schema = old.Schema
	}
	if old != nil && store.AutoIncrement { // a key that was handed out once must never be again
		store.NextKey = max(store.NextKey, old.NextKey)
	}
	if old == nil || !old.Equal(store.Schema) {
		return p.allowSchemaChange(options, p.After.Version)
	}
	return nil
}
