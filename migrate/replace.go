package migrate

import (
	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/words"
)

// Replace plans to give a database the version, object stores and rows of a dump, whatever the rows mean.
//
// newer, if not nil, describes each write that this would lose, as in `value of "a"`. If there are any, Replace fails
// with [ErrNewerWrites] unless discardNewer is set. It is not called if the dump is the backup of the last change.
func Replace(db, dump *idbdump.Database, options Options, discardNewer bool, newer func() []string) (*Plan, error) {
	p, err := Begin(db, options)
	if err != nil {
		return nil, err
	}
	problems := dump.Problems()
	if len(problems) > 0 && !options.DropUnreadable {
		return nil, unreadableError("the dump", problems)
	}
	isUndo := undoesLastChange(dump, db)
	if !isUndo && newer != nil {
		if err := p.refuseOrListLostWrites(newer(), discardNewer); err != nil {
			return nil, err
		}
	}
	// What the dump says about its rows comes with them: that they are redacted, or which of them were recovered.
	p.After = readablePart(dump)
	if err := p.fitToTarget(options, isUndo); err != nil {
		return nil, err
	}
	rows, _ := p.After.Size()
	p.Step("Replace the database with the dump's %s, at version %d.", words.Count(rows, "row"), p.After.Version)
	if p.After.Version > db.Version && db.Version > 0 {
		p.Edit.Alone = "The database's version cannot be raised while a tab has it open."
	}
	if options.TabsOpen {
		p.Caution("Reload the app's open tabs afterwards. Until then they keep their own data in memory.")
	}
	if dump.Redacted && !db.Redacted {
		p.Caution("The dump is redacted, so its keys and values are placeholders. Keep the app away from the real " +
			"server: it would send them in the device's name, and the server would then skip the real writes.")
	}
	p.Verified = "The result holds every row of the dump."
	if len(problems) > 0 {
		p.Lose("%s of the dump could not be read, and will be left out.", words.Count(len(problems), "part"))
		p.Verified = "The result holds every row of the dump that could be read."
	}
	return p, p.BuildEdit()
}

// undoesLastChange reports whether a dump is the backup of a change, and nothing has been written to db since.
func undoesLastChange(dump, db *idbdump.Database) bool {
	return dump.Undoes != "" && dump.Undoes == db.Digest()
}

func (p *Plan) refuseOrListLostWrites(writes []string, allowed bool) error {
	if len(writes) > 0 && !allowed {
		heading := fault.Errorf(ErrNewerWrites,
			"restoring would lose %s that the dump lacks:", words.Count(len(writes), "write"))
		return fault.WithList(heading, writes)
	}
	for _, write := range writes {
		p.Lose("The newer %s will be gone.", write)
	}
	return nil
}

// fitToTarget adjusts p.After, which holds the dump, to what can be written to the target database. It keeps the
// target's version if that cannot be lowered.
//
// An object store that only the target has is emptied, and stays. It is removed only if the browser is closed, and the
// restore either undoes the last change or goes back to a lower version.
func (p *Plan) fitToTarget(options Options, isUndo bool) error {
	after := p.After
	keepsOtherStores := options.Shared || !isUndo && after.Version >= p.Before.Version
	switch {
	case after.Version >= p.Before.Version:
	case after.Version == 0:
		p.Caution("The dump was made before the database existed. The database stays, with its object stores empty.")
		after.Version = p.Before.Version
		keepsOtherStores = true
	case options.Shared:
		p.Caution("A running browser cannot lower the version to %d, so it stays %d. "+
			"To lower it, close the browser and restore into its profile.", after.Version, p.Before.Version)
		after.Version = p.Before.Version
	}
	for i := range after.Stores {
		if err := p.fitStoreToTarget(&after.Stores[i], options); err != nil {
			return err
		}
	}
	for _, store := range p.Before.Stores {
		if keepsOtherStores && after.Store(store.Name) == nil {
			store.Rows = nil
			after.Stores = append(after.Stores, store)
		}
	}
	after.Sort()
	return nil
}

// fitStoreToTarget prepares one of the dump's object stores for the target database. If the dump gives it no key path
// or indexes, it takes those that it has in the target. It fails if the object store would have to be added or altered
// in a running browser.
func (p *Plan) fitStoreToTarget(store *idbdump.Store, options Options) error {
	existing := p.Before.Store(store.Name)
	if existing == nil {
		return p.checkCanAlterStores(options, p.After.Version)
	}
	if store.Equal(idbdump.Schema{}) {
		store.Schema = existing.Schema
	}
	if store.AutoIncrement { // a key that was generated once must never be generated again
		store.NextKey = max(store.NextKey, existing.NextKey)
	}
	if !existing.Equal(store.Schema) {
		return p.checkCanAlterStores(options, p.After.Version)
	}
	return nil
}
