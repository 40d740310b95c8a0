package migrate

import (
	"slices"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// now returns the real time, which decides what a change may discard whatever the clock.
func (o Options) now() time.Time {
	if !o.Now.IsZero() {
		return o.Now
	}
	if now := time.Now(); now.Before(o.At) {
		return now
	}
	return o.At
}

// atPresent reports whether the clock is the real time, but for the moment that it took to read the cache.
func (o Options) atPresent() bool { return o.now().Sub(o.At).Abs() < time.Second }

// present returns the cache as a reload would show it now, before the change.
func (d *draft) present() *replay.Cache {
	if d.atPresent() {
		return d.old
	}
	if d.oldNow == nil {
		d.oldNow = replay.Load(d.old.DB, d.now())
	}
	return d.oldNow
}

// harmedNow returns the keys that are live now, and that the draft would discard or alter without meaning to.
// A plan is made at its clock, where other keys have expired than in the present.
func (d *draft) harmedNow() (keys []string) {
	if d.atPresent() {
		return nil
	}
	difference := inspect.DiffStates(d.present().State(), replay.Load(d.After, d.now()).State())
	for _, change := range slices.Concat(difference.Removed, difference.Changed) {
		discarded := change.After == nil && !d.mayDiscard[change.Key]
		altered := change.After != nil && !change.Before.Same(change.After) && !d.mayChange[change.Key]
		if discarded || altered {
			keys = append(keys, change.Key)
		}
	}
	return keys
}

// verifyPresent is what keeps any plan, at any clock, from discarding a key that is live now.
func (d *draft) verifyPresent() error {
	if keys := d.harmedNow(); len(keys) > 0 {
		return fault.Errorf(idbdump.ErrUsage, "made at %s, the change would discard or alter %s, which a reload shows now; give --at %s",
			words.Moment(d.At), words.Some(keys), words.Moment(d.now()))
	}
	return nil
}
