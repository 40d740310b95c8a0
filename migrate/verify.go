package migrate

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
	"recached/replay"
)

// finish builds the draft's edit and verifies it. No key may change, and no pending write may be lost,
// moved or skipped by the server, except as the draft has declared.
func (d *draft) finish() (*Plan, error) {
	d.forgetDroppedLeftovers()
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
	if err := d.verifyOrder(result, before, after); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	d.Discarded = d.discardedWrites(result)
	liveKeys, _, _ := result.Size()
	shown := "the same " + words.Count(liveKeys, "key")
	if changedKeys > 0 {
		shown = fmt.Sprintf("%s, with %s changed or removed as planned",
			words.Count(liveKeys, "key"), words.Number(changedKeys))
	}
	d.Verified = describeVerified(shown, before, after)
	return d.Plan, nil
}

// forgetDroppedLeftovers takes the writes that are dropped on purpose out of a recovered dump's leftovers too.
// They would otherwise still count as lost, and be sent.
func (d *draft) forgetDroppedLeftovers() {
	if len(d.droppedFrames) == 0 || len(d.After.Leftovers) == 0 {
		return
	}
	isQueued := map[string]bool{}
	for _, row := range d.After.Rows(replay.Outbox) {
		isQueued[frameOf(row)] = true
	}
	d.After = new(*d.After)
	d.After.Leftovers = slices.DeleteFunc(slices.Clone(d.After.Leftovers), func(write idbdump.Remnant) bool {
		frame := frameOf(write.Row)
		return d.droppedFrames[frame] > 0 && !isQueued[frame]
	})
}

// discardedWrites returns the frames that were dropped on purpose, unless the result still has a copy.
func (d *draft) discardedWrites(result *replay.Cache) []string {
	discarded := maps.Clone(d.droppedFrames)
	for i := range result.Pending {
		delete(discarded, result.Pending[i].Frame)
	}
	return slices.Sorted(maps.Keys(discarded))
}

// describeVerified returns the text for Plan.Verified. shown describes the keys that a reload shows after the change,
// as in "the same 3 keys". before and after are the forecasts of a reconnect without and with the change.
func describeVerified(shown string, before, after replay.Forecast) string {
	return fmt.Sprintf("A reload would show %s. A server that has seen none of the writes would run "+
		"%s (%s before the change).",
		shown, words.Number(after.Count(replay.Runs)), words.Number(before.Count(replay.Runs)))
}

// liveKeysHarmed returns the keys that the app has at the real time, and that the draft would discard or alter by
// accident. That can happen when the draft is made for another time, at which those keys have expired.
func (d *draft) liveKeysHarmed() (keys []string) {
	if d.isForRealTime() {
		// The draft is for the real time, so verifyKeys makes this same comparison.
		return nil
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

// verifyKeys fails if the result differs from the original in a key that is not in d.mayChange. It returns how many of
// the keys in d.mayChange differ.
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

// verifyWrites fails if the change adds a pending write, removes one, or makes the server skip one that it would have
// run. The writes in d.droppedFrames may be removed, and those in d.addedFrames added. before and after are the
// forecasts of a reconnect for the original and for the result.
func (d *draft) verifyWrites(result *replay.Cache, before, after replay.Forecast) error {
	// gained holds, for each frame, its number of writes in the result minus its number in the original. Copies of a
	// write are not counted.
	gained := map[string]int{}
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
		if n > d.addedFrames[frame] || -n > d.droppedFrames[frame] {
			return fmt.Errorf("the outbox would gain or lose the write %s", words.Quote(frame))
		}
	}
	return nil
}
