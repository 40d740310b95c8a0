package migrate

import (
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/replay"
)

// A draft is a plan for a Recached cache that has not been verified yet. It also records which keys and pending writes
// the change is meant to affect. Verification fails if the change affects any others.
type draft struct {
	*Plan
	Options
	// original is the readable part of the cache before the change, replayed at Options.At.
	original *replay.Cache
	// originalNow caches the result of originalAtRealTime.
	originalNow *replay.Cache
	// mayChange holds the keys that the plan is meant to give another value, or to remove.
	mayChange map[string]bool
	// mayDiscard holds the keys that the plan may remove even though they have not expired at the real time.
	mayDiscard map[string]bool
	// droppedFrames counts the pending writes that the plan removes on purpose, by their frame.
	droppedFrames map[string]int
	// addedFrames counts the pending writes that the plan adds on purpose, by their frame.
	addedFrames map[string]int
	// mayReorder is set if the plan is meant to change the order in which the pending writes are sent.
	mayReorder bool
}

// beginOnCache starts a plan that depends on what the rows mean, and so fails for any other app's database.
func beginOnCache(db *idbdump.Database, options Options) (*draft, error) {
	if !replay.IsCache(db) {
		return nil, fault.Errorf(idbdump.ErrMissing, "the database %q is not a Recached cache", db.Name)
	}
	return newDraft(db, options)
}

func newDraft(db *idbdump.Database, options Options) (*draft, error) {
	if replay.HasNewerSchema(db) {
		return nil, newerSchemaError("the cache", db)
	}
	p, err := Begin(db, options)
	if err != nil {
		return nil, err
	}
	options.Now = options.realTime()
	d := &draft{
		Plan:          p,
		Options:       options,
		original:      replay.Load(p.After, options.At),
		mayChange:     map[string]bool{},
		mayDiscard:    map[string]bool{},
		droppedFrames: map[string]int{},
		addedFrames:   map[string]int{},
	}
	if inspect.LooksLost(d.original) {
		d.advise(inspect.Note{
			Text: "Pending writes may have been lost. A reload on an old SDK has reordered the outbox, and such a " +
				"reload also drops up to half of the writes. Search for deleted rows before you make this change.",
			Next: inspect.ActionRecover,
		})
	}
	return d, nil
}

// originalAtRealTime returns the cache as a reload would show it at the real time, before the change.
func (d *draft) originalAtRealTime() *replay.Cache {
	if d.isForRealTime() {
		return d.original
	}
	if d.originalNow == nil {
		d.originalNow = replay.Load(d.original.DB, d.Now)
	}
	return d.originalNow
}

// requireLog fails for a cache that has no log. verb says what cannot be done to it.
func (d *draft) requireLog(verb string) error {
	if !d.original.Platform().HasLog() {
		return fault.Errorf(idbdump.ErrUsage,
			"a mobile cache has no log and only one schema, so there is nothing to %s", verb)
	}
	return nil
}

// setRows replaces all the rows of an object store. It does not add one that the database lacks.
func (d *draft) setRows(store string, rows []idbdump.Row) {
	if d.After.Store(store) != nil {
		d.After = d.After.With(store, rows)
	}
}

// requireClosedTabs makes the edit wait until the app's tabs are closed, if it changes the outbox. A tab reads the
// outbox once, as it loads, and sends from its memory from then on. Call it after BuildEdit.
func (p *Plan) requireClosedTabs(original *replay.Cache) {
	sameWrite := func(a, b idbdump.Row) bool { return a.Key == b.Key && a.Value.Equal(b.Value) }
	if slices.EqualFunc(p.Before.Rows(replay.Outbox), p.After.Rows(replay.Outbox), sameWrite) {
		return
	}
	if !original.Platform().HasTabs() || p.Before.Version == 0 { // no tab has read a database that does not exist
		return
	}
	if p.Edit.Alone == "" {
		p.Edit.Alone = "An open tab sends its pending writes from memory, and would not see this change."
	}
	if inspect.LooksLost(original) {
		p.Edit.Alone += " That tab's memory may hold the only copy of some writes. " +
			"Before you close it, let it sync, or search for deleted rows."
	}
}
