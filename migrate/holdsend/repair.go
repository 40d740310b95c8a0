// Package holdsend plans changes to the outbox of the HoldSend library. A repair changes an item only as the library
// itself would, and keeps the fields that it does not know.
package holdsend

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/migrate"
)

// A Choice says what a repair should do. Its Drop holds the keys of the items to remove.
type Choice struct {
	migrate.Choice
	// Items, if set, holds the keys of the only items to repair.
	Items []string
	// Now is the real time. An item that a tab is sending then is never changed, whatever time the plan is made for.
	Now time.Time
}

// Repair plans to repair the findings that choice wants, and to remove the items that it names.
// It fails with [idbdump.ErrBusy] if a tab is sending one of the items that it would change.
func Repair(
	db *idbdump.Database, options migrate.Options, policy holdsend.Policy, choice Choice,
) (*migrate.Plan, error) {
	if err := choice.Validate(repairableIDs()); err != nil {
		return nil, err
	}
	p, err := migrate.Begin(db, options)
	if err != nil {
		return nil, err
	}
	r := newRepairRun(p, holdsend.Load(p.After, options.At, policy), choice)
	for _, key := range slices.Concat(choice.Drop, choice.Items) {
		if err := r.checkChangeable(idbdump.StringKey(key)); err != nil {
			return nil, err
		}
	}
	r.dropNamedItems()
	for _, f := range r.original.Check() {
		if err := r.repairIfWanted(f); err != nil {
			return nil, err
		}
	}
	if err := p.BuildEdit(); err != nil {
		return nil, err
	}
	r.narrowEdit()
	result := r.loadResult()
	p.CautionUnrepaired(r.aboutChosenItems(result))
	return p, r.verify(result)
}

func repairableIDs() (ids []string) {
	for _, definition := range holdsend.Definitions() {
		if definition.Remedy != inspect.NoRemedy {
			ids = append(ids, definition.ID)
		}
	}
	return ids
}

// A repairRun adds repairs to a plan, one at a time.
type repairRun struct {
	*migrate.Plan
	choice Choice
	// original is the readable part of the outbox before the change, and items holds its items by their row's key.
	original *holdsend.Outbox
	items    map[idbdump.Key]*holdsend.Item
	// isDropped and isNamed have the keys in choice.Drop and in choice.Items.
	isDropped, isNamed map[string]bool
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func newRepairRun(p *migrate.Plan, original *holdsend.Outbox, choice Choice) *repairRun {
	r := &repairRun{Plan: p, choice: choice, original: original, items: map[idbdump.Key]*holdsend.Item{}}
	r.isDropped = setOf(choice.Drop)
	r.isNamed = setOf(choice.Items)
	for i := range original.Items {
		r.items[original.Items[i].Row.Key] = &original.Items[i]
	}
	return r
}

// checkChangeable fails if no item has the given key, or if a tab is sending that item.
func (r *repairRun) checkChangeable(key idbdump.Key) error {
	item := r.items[key]
	if item == nil {
		name, _ := key.Text()
		return fault.Errorf(migrate.ErrNoSuchWrite, "none of the items has the key %s.%s",
			key, words.DidYouMean(name, r.original.Keys()))
	}
	policy := r.original.Policy
	if policy.Claimed(item, r.original.At) || policy.Claimed(item, r.choice.Now) {
		return fault.Errorf(idbdump.ErrBusy, "a tab has claimed the item %s, and may be sending it. Wait %s, and try again",
			key, words.Span(policy.StaleClaim))
	}
	return nil
}

func (r *repairRun) dropNamedItems() {
	if len(r.choice.Drop) == 0 {
		return
	}
	r.After = r.After.With(holdsend.Store, slices.DeleteFunc(slices.Clone(r.After.Rows(holdsend.Store)),
		func(row idbdump.Row) bool {
			name, isText := row.Key.Text()
			return isText && r.isDropped[name]
		}))
	for _, name := range r.choice.Drop {
		r.Step("Delete the item %s.", words.Quote(name))
		r.Lose("The request %s will never be sent from this device.", words.Quote(name))
		if r.items[idbdump.StringKey(name)].Touched {
			r.Caution("The server may already have %s, so deleting it may not cancel it.", words.Quote(name))
		}
	}
}

// repairIfWanted repairs the chosen items of a finding, other than those that the plan has already removed.
func (r *repairRun) repairIfWanted(f inspect.Finding) error {
	if !r.choice.Wants(f) {
		return nil
	}
	f.Rows = slices.DeleteFunc(slices.Clone(f.Rows), func(row inspect.Evidence) bool {
		name, _ := row.Key.Text()
		_, isStillThere := r.After.Get(row.Store, row.Key)
		isChosen := len(r.choice.Items) == 0 || r.isNamed[name]
		return !isStillThere || !isChosen
	})
	for _, row := range f.Rows {
		if err := r.checkChangeable(row.Key); err != nil {
			return err
		}
	}
	current := r.original
	if current.DB != r.After {
		current = holdsend.Load(r.After, current.At, current.Policy)
	}
	r.Include(current.ProposeRepair(f))
	return nil
}

// aboutChosenItems returns the findings of an outbox. If the user has chosen items, it checks only those, so that no
// advice is about another item.
func (r *repairRun) aboutChosenItems(outbox *holdsend.Outbox) []inspect.Finding {
	if len(r.choice.Items) == 0 {
		return outbox.Check()
	}
	chosen := *outbox
	chosen.Items = slices.DeleteFunc(slices.Clone(outbox.Items), func(item holdsend.Item) bool {
		return !r.isNamed[item.Key]
	})
	return chosen.Check()
}

// narrowEdit limits what the edit expects to find unchanged to the items and fields that it writes. An open tab can
// then go on changing the rest without making the edit fail.
func (r *repairRun) narrowEdit() {
	for i := range r.Edit.Stores {
		store := &r.Edit.Stores[i]
		store.Fields = holdsend.RepairedFields()
		store.Expect = slices.DeleteFunc(slices.Clone(store.Expect), func(row idbdump.Row) bool {
			_, isWritten := slices.BinarySearch(store.Delete, row.Key)
			return !isWritten
		})
	}
}

// loadResult returns the outbox as it will be after the change.
func (r *repairRun) loadResult() *holdsend.Outbox {
	db := r.After
	// The edit removes the lease from localStorage, but db.Page still lists it. Without Page, it is not reported again.
	if len(r.Edit.RemoveItems) > 0 {
		db = new(*db)
		db.Page = nil
	}
	return holdsend.Load(db, r.original.At, r.original.Policy)
}
