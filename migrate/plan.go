// Package migrate plans changes to a cache, and verifies each plan before anything is written.
//
// A plan is a pure function of a database and a clock. It holds one [idbdump.Edit], says what
// that does and loses, and exists only if replaying the result shows nothing else changed.
package migrate

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// Options are what every plan must know.
type Options struct {
	// At is the clock.
	At time.Time
	// Now is the real time. No plan discards a key that is live then, whatever the clock.
	// If it is zero, it is At or the system's time, whichever is earlier.
	Now time.Time
	// Shared means that the app may write at any moment, and that the version cannot be lowered.
	Shared bool
	// TabsOpen means that tabs of the app are open, or may be.
	TabsOpen bool
	// DropUnreadable consents to losing what could not be read.
	DropUnreadable bool
}

// A Plan is a verified change.
type Plan struct {
	Edit idbdump.Edit `json:"-"`
	// Before and After are the database on either side of the edit.
	Before, After *idbdump.Database `json:"-"`
	// Steps say what the edit does, Losses what it erases, and Cautions what to know or do first.
	Steps    []string `json:"steps"`
	Losses   []string `json:"losses"`
	Cautions []string `json:"cautions"`
	// Advice holds those of the Cautions that have a next step.
	Advice []inspect.Note `json:"-"`
	// Verified says what was compared before and after.
	Verified string `json:"verified"`
}

// Begin starts a plan that changes nothing, except that it drops what is unreadable, given consent.
func Begin(db *idbdump.Database, options Options) (*Plan, error) {
	after, problems := readable(db), db.Problems()
	if len(problems) > 0 && !options.DropUnreadable {
		return nil, unreadable("the cache", problems)
	}
	p := &Plan{Before: db, After: after}
	if len(problems) > 0 {
		p.Step("Rewrite the cache without %s that could not be read.", words.Count(len(problems), "part"))
		p.Lose("Whatever those parts held; the backup only names them.")
	}
	return p, nil
}

func unreadable(what string, problems []string) error {
	return fault.WithList(fault.Errorf(idbdump.ErrUsage,
		"%s of %s cannot be read, and a change could lose writes there; copy it again, or give --drop-unreadable to go on without:",
		words.Count(len(problems), "part"), what), problems)
}

func readable(db *idbdump.Database) *idbdump.Database {
	kept := *db
	kept.Damage, kept.Stores = nil, slices.Clone(db.Stores)
	isUnreadable := func(row idbdump.Row) bool { return row.Value.Kind == idbdump.Unreadable }
	for i, store := range kept.Stores {
		if slices.ContainsFunc(store.Rows, isUnreadable) {
			kept.Stores[i].Rows = slices.DeleteFunc(slices.Clone(store.Rows), isUnreadable)
		}
	}
	return &kept
}

// Step adds to p.Steps.
func (p *Plan) Step(format string, args ...any) {
	p.Steps = append(p.Steps, fmt.Sprintf(format, args...))
}

// Lose adds to p.Losses.
func (p *Plan) Lose(format string, args ...any) {
	p.Losses = append(p.Losses, fmt.Sprintf(format, args...))
}

// Caution adds to p.Cautions.
func (p *Plan) Caution(format string, args ...any) {
	p.Cautions = append(p.Cautions, fmt.Sprintf(format, args...))
}

// Empty reports whether there is nothing to write.
func (p *Plan) Empty() bool { return p.Edit.Empty() && len(p.Before.Damage) == 0 }

// Seal derives p.Edit from p.Before and p.After, and makes p.After what applying it really gives.
func (p *Plan) Seal() (err error) {
	edit := idbdump.Diff(p.Before, p.After)
	edit.Alone = p.Edit.Alone
	edit.RemoveItems = p.Edit.RemoveItems
	edit.DropLeases = p.Edit.DropLeases //nolint:staticcheck // older programs set this field
	if p.Edit = edit; p.Empty() {
		p.Edit.Alone, p.Steps, p.Losses = "", nil, nil
	}
	p.After, err = edit.Apply(p.Before)
	return err
}

// A draft is a plan for a Recached cache that is still being made.
type draft struct {
	*Plan
	Options
	// old is the readable part of the cache, replayed at the clock. oldNow is the same now: see present.
	old, oldNow *replay.Cache
	// mayChange holds the keys whose value the plan means to change.
	mayChange map[string]bool
	// mayDiscard holds the keys that it means to remove although they may be live now.
	mayDiscard map[string]bool
	// dropped counts the frames that it means to remove.
	dropped map[string]int
}

// begin starts a plan that rests on what the rows mean, and so is only for a Recached cache.
func begin(db *idbdump.Database, options Options) (*draft, error) {
	if !replay.IsCache(db) {
		return nil, fault.Errorf(idbdump.ErrMissing, "the database %q is no Recached cache", db.Name)
	}
	return newDraft(db, options)
}

func newDraft(db *idbdump.Database, options Options) (*draft, error) {
	if replay.HasNewerSchema(db) {
		return nil, errNewer("the cache", db)
	}
	p, err := Begin(db, options)
	if err != nil {
		return nil, err
	}
	options.Now = options.now()
	d := &draft{
		Plan: p, Options: options, old: replay.Load(p.After, options.At),
		mayChange: map[string]bool{}, mayDiscard: map[string]bool{}, dropped: map[string]int{},
	}
	if inspect.LooksLost(d.old) {
		d.Caution("Writes look lost: an old SDK's reload has scrambled the outbox, which also drops up to half of it. Run `recached recover` first.")
	}
	return d, nil
}

func errNewer(what string, db *idbdump.Database) error {
	return fmt.Errorf("%s has schema version %d, which is newer than any that this build knows, so it is never written; use a newer recached", what, db.Version)
}

// browserOnly fails for a mobile cache.
func (d *draft) browserOnly(verb string) error {
	if d.old.Mobile {
		return fault.Errorf(idbdump.ErrUsage, "a mobile cache has no log and only one schema, so there is nothing to %s", verb)
	}
	return nil
}

// replace gives a store other rows, unless the database lacks it.
func (d *draft) replace(store string, rows []idbdump.Row) {
	if d.After.Store(store) != nil {
		d.After = d.After.With(store, rows)
	}
}

// frameValue holds a frame as the app's SDK reads it.
func frameValue(frame string, sdk replay.SDK) idbdump.Value {
	if sdk.ReadsOnlyText() && utf8.ValidString(frame) {
		return idbdump.Value{Kind: idbdump.Text, Data: frame}
	}
	return idbdump.Value{Data: frame}
}

// The session tags that plans write, beside [replay.SnapshotTag]. Migrated rows sort before all others.
const (
	migratedTag  = replay.ToolTag + "migrated"
	orderedTag   = replay.ToolTag + "ordered"
	recoveredTag = replay.ToolTag + "recovered"
	repairTag    = replay.ToolTag + "repair"
)

func walKey(t float64, session string, seq float64) idbdump.Key {
	return idbdump.ArrayKey(idbdump.NumberKey(t), idbdump.StringKey(session), idbdump.NumberKey(seq))
}

func outboxKey(session string, id int) idbdump.Key {
	return idbdump.ArrayKey(idbdump.StringKey(session), idbdump.NumberKey(float64(id)))
}

func isArray(key idbdump.Key) bool { return key >= idbdump.ArrayKey() }
