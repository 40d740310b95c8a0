package migrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// finish seals the plan and verifies it: no key changes, and no write is lost or would be skipped,
// other than as the plan declares.
func (d *draft) finish() (*Plan, error) {
	if err := d.Seal(); err != nil {
		return nil, err
	}
	d.requireClosedTabs(d.old)
	if err := d.verifyPresent(); err != nil {
		return nil, err
	}
	fresh := replay.Load(d.After, d.At)
	before, after := d.old.Reconnect(nil), fresh.Reconnect(nil)
	changed, err := d.verifyState(fresh)
	if err = cmp.Or(err, d.verifyWrites(fresh, before, after)); err != nil {
		return nil, fmt.Errorf("the change could not be verified: %w; please report this, with `recached export --redact`", err)
	}
	live, _, _ := fresh.Size()
	state := "the same " + words.Count(live, "key")
	if changed > 0 {
		state = fmt.Sprintf("%s, with %s changed or gone as planned", words.Count(live, "key"), words.Number(changed))
	}
	d.Verified = fmt.Sprintf("a reload shows %s; a server would run %s (%s before)",
		state, words.Count(after.Count(replay.Runs), "write"), words.Number(before.Count(replay.Runs)))
	return d.Plan, nil
}

func (d *draft) verifyState(fresh *replay.Cache) (changed int, _ error) {
	difference := inspect.DiffStates(d.old.State(), fresh.State())
	for _, change := range slices.Concat(difference.Added, difference.Removed, difference.Changed) {
		switch {
		case d.mayChange[change.Key]:
			changed++
		case change.Before.Same(change.After) && min(change.Before.Deadline, change.After.Deadline) == math.MaxInt64: // the latest that a snapshot can hold
		default:
			return 0, fmt.Errorf("key %s would change", words.Quote(change.Key))
		}
	}
	return changed, nil
}

func (d *draft) verifyWrites(fresh *replay.Cache, before, after replay.Forecast) error {
	left, delivered := map[string]int{}, map[string]bool{}
	for i, w := range fresh.Pending {
		if w.CopyOf < 0 {
			left[w.Frame]++
		}
		delivered[w.Frame] = delivered[w.Frame] || after.Fates[i] != replay.Duplicate
	}
	for i, w := range d.old.Pending {
		if w.CopyOf < 0 {
			left[w.Frame]--
		}
		if before.Fates[i] == replay.Runs && !delivered[w.Frame] && d.dropped[w.Frame] == 0 {
			return fmt.Errorf("the pending write in row %s would no longer run", w.Key)
		}
	}
	for frame, surplus := range left {
		if surplus > 0 || surplus+d.dropped[frame] < 0 {
			return fmt.Errorf("the outbox would gain or lose the frame %s", words.Quote(frame))
		}
	}
	return nil
}
