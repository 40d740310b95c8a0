package migrate

import (
	"fmt"
	"math"
	"slices"

	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// finish builds the draft's edit and verifies it. No key may change, and no pending write may be lost or
// skipped by the server, except as the draft has declared.
func (d *draft) finish() (*Plan, error) {
	if err := d.BuildEdit(); err != nil {
		return nil, err
	}
	d.requireClosedTabs(d.original)
	keys := d.liveKeysHarmed()
	if len(keys) > 0 {
		return nil, &LiveKeysError{Keys: keys, At: d.At, Now: d.Now}
	}
	result := replay.Load(d.After, d.At)
	changedKeys, err := d.verifyKeys(result)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	before, after := d.original.Reconnect(nil), result.Reconnect(nil)
	if err := d.verifyWrites(result, before, after); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	liveKeys, _, _ := result.Size()
	shown := "the same " + words.Count(liveKeys, "key")
	if changedKeys > 0 {
		shown = fmt.Sprintf("%s, with %s changed or removed as planned",
			words.Count(liveKeys, "key"), words.Number(changedKeys))
	}
	d.Verified = describeVerified(shown, before, after)
	return d.Plan, nil
}

// describeVerified words Plan.Verified from the keys that a reload shows afterwards, and a reconnect on either side.
func describeVerified(shown string, before, after replay.Forecast) string {
	return fmt.Sprintf("A reload would show %s. A server would run %s (%s before).",
		shown, words.Count(after.Count(replay.Runs), "write"), words.Number(before.Count(replay.Runs)))
}

// liveKeysHarmed returns the keys that are live at the real time, and that the draft would discard or alter without
// meaning to. The draft is made for Options.At, when other keys may have expired than at the real time.
func (d *draft) liveKeysHarmed() (keys []string) {
	if d.isForRealTime() {
		return nil // verifyKeys covers this case
	}
	difference := inspect.DiffStates(d.originalAtRealTime().State(), replay.Load(d.After, d.Now).State())
	for _, change := range slices.Concat(difference.Removed, difference.Changed) {
		discarded := change.After == nil && !d.mayDiscard[change.Key]
		altered := change.After != nil && !change.Before.Same(change.After) && !d.mayChange[change.Key]
		if discarded || altered {
			keys = append(keys, change.Key)
		}
	}
	return keys
}

// verifyKeys fails if a key changes that is not meant to. It returns how many change as they are meant to.
func (d *draft) verifyKeys(result *replay.Cache) (changed int, _ error) {
	difference := inspect.DiffStates(d.original.State(), result.State())
	for _, change := range slices.Concat(difference.Added, difference.Removed, difference.Changed) {
		switch {
		case d.mayChange[change.Key]:
			changed++
		case change.Before.Same(change.After) && min(change.Before.Deadline, change.After.Deadline) == math.MaxInt64:
			// The expiry time was cut to the latest that a snapshot can hold, which is millions of years away.
		default:
			return 0, fmt.Errorf("the key %s would change", words.Quote(change.Key))
		}
	}
	return changed, nil
}

// verifyWrites fails if the outbox gains a write, or if it loses one or the server would skip one that the draft
// does not mean to drop. before and after are the forecasts for the original and the result.
func (d *draft) verifyWrites(result *replay.Cache, before, after replay.Forecast) error {
	gained := map[string]int{} // for each frame, how many more writes have it afterwards; copies do not count
	notSkipped := map[string]bool{}
	for i := range result.Pending {
		w := &result.Pending[i]
		if w.CopyOf < 0 {
			gained[w.Frame]++
		}
		if after.Fates[i] != replay.Duplicate {
			notSkipped[w.Frame] = true
		}
	}
	for i := range d.original.Pending {
		w := &d.original.Pending[i]
		if w.CopyOf < 0 {
			gained[w.Frame]--
		}
		if before.Fates[i] == replay.Runs && !notSkipped[w.Frame] && d.droppedFrames[w.Frame] == 0 {
			return fmt.Errorf("the pending write in row %s would no longer run", w.Key)
		}
	}
	for frame, n := range gained {
		if n > 0 || -n > d.droppedFrames[frame] {
			return fmt.Errorf("the outbox would gain or lose the write %s", words.Quote(frame))
		}
	}
	return nil
}
