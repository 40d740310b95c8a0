package migrate

import (
	"fmt"
	"slices"

	"recached/internal/words"
	"recached/replay"
)

// verifyOrder fails if the server would run the writes to a key in another order, although the draft is not meant to
// reorder them. Only writes that are queued more than once may swap places, as when their other copies are the ones
// that stay. before and after are the forecasts of a reconnect for the original and for the result.
func (d *draft) verifyOrder(result *replay.Cache, before, after replay.Forecast) error {
	if d.mayReorder {
		return nil
	}
	runsBefore, runsAfter := countRuns(d.original, before), countRuns(result, after)
	// Equal writes with no wire id cannot be told apart, and so are left out.
	runsOnceInBoth := func(frame string) bool { return runsBefore[frame] == 1 && runsAfter[frame] == 1 }
	hasCopy := map[string]bool{}
	for i := range d.original.Pending {
		if w := &d.original.Pending[i]; w.CopyOf >= 0 {
			hasCopy[w.Frame] = true
		}
	}
	keepsPlace := func(old, moved string) bool { return old == moved || hasCopy[old] && hasCopy[moved] }
	orderAfter := framesByKey(result, after, runsOnceInBoth)
	for key, frames := range framesByKey(d.original, before, runsOnceInBoth) {
		if !slices.EqualFunc(frames, orderAfter[key], keepsPlace) {
			return fmt.Errorf("the pending writes to %s would run in another order", words.Quote(key))
		}
	}
	return nil
}

// countRuns returns how often a server would run each frame.
func countRuns(c *replay.Cache, forecast replay.Forecast) map[string]int {
	runs := make(map[string]int, len(c.Pending))
	for i := range c.Pending {
		if forecast.Fates[i] == replay.Runs {
			runs[c.Pending[i].Frame]++
		}
	}
	return runs
}

// framesByKey returns the wanted frames that a server would run on each key, in that order.
func framesByKey(c *replay.Cache, forecast replay.Forecast, isWanted func(frame string) bool) map[string][]string {
	frames := map[string][]string{}
	for i := range c.Pending {
		w := &c.Pending[i]
		if forecast.Fates[i] != replay.Runs || !isWanted(w.Frame) {
			continue
		}
		for _, key := range w.Keys {
			frames[key] = append(frames[key], w.Frame)
		}
	}
	return frames
}
