package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/fault"
	"recached/internal/words"
	"recached/replay"
)

// ErrOutboxFull means that writes would bring the outbox to [Writes.OutboxCap]. It matches [idbdump.ErrUsage].
var ErrOutboxFull = fault.Errorf(idbdump.ErrUsage, "the outbox has no room")

// A NewFindingError refuses writes that would give a cache an error or a warning. It matches [idbdump.ErrUsage].
type NewFindingError struct{ Finding inspect.Finding }

func (e *NewFindingError) Error() string {
	return fmt.Sprintf("this would give the cache the finding %s. %s", e.Finding.ID, e.Finding.Message)
}

func (e *NewFindingError) Unwrap() error { return idbdump.ErrUsage }

// unavoidableFindings lose no write, and follow from the commands whoever writes them: a time to live on an SDK before
// 0.5, and a great many keys. They get a caution, and stop nothing.
var unavoidableFindings = []string{"relative-ttl", "compacts-every-load"}

// checkWrites fails if the writes would not have their effect, or would harm the cache. result is d.After, replayed.
func (d *draft) checkWrites(writes Writes, written *replay.Written, result *replay.Cache) error {
	for key, want := range written.Values {
		if !want.Equal(result.Lookup(key)) {
			return fmt.Errorf("%w: a reload would not show the new value of %s", ErrUnverified, words.Quote(key))
		}
	}
	if len(written.Queued) > 0 {
		if err := checkRoom(result, cmp.Or(writes.OutboxCap, replay.OutboxCap)); err != nil {
			return err
		}
		if err := d.checkFates(result); err != nil {
			return err
		}
	}
	d.cautionAboutReload(result)
	return d.checkFindings(writes, result)
}

func checkRoom(result *replay.Cache, limit int) error {
	if len(result.Pending) < limit {
		return nil
	}
	return fault.Errorf(ErrOutboxFull, "the outbox would hold %s, and is full at %s. "+
		"The app's next write would then fail, or push out the oldest",
		words.Count(len(result.Pending), "pending write"), words.Number(limit))
}

// checkFates fails if the newest server would not run a new write. It adds a caution if a write has to wait, or if an
// older server would refuse it.
func (d *draft) checkFates(result *replay.Cache) error {
	forecast := result.Reconnect(nil)
	firstNew := len(d.original.Pending)
	for i := firstNew; i < len(result.Pending); i++ {
		switch forecast.Fates[i] {
		case replay.Runs:
		case replay.Waits:
			d.cautionOnce("Nothing new will reach the server yet, because " + forecast.Reasons[i] + ".")
		default:
			return &replay.CommandError{Position: i - firstNew, Cause: errors.New(forecast.Reasons[i])}
		}
		for _, other := range forecast.Otherwise[i] {
			if other.Fate == replay.Rejected {
				d.cautionOnce("A server " + other.Servers + " would refuse a new write, because " + other.Reason + ".")
			}
		}
	}
	return nil
}

// cautionAboutReload adds the dangers of the next reload that the writes bring about or make worse.
func (d *draft) cautionAboutReload(result *replay.Cache) {
	sdk := result.SDK()
	known := d.original.StartUp(sdk).Dangers
	for _, danger := range result.StartUp(sdk).Dangers {
		if !slices.Contains(known, danger) {
			d.Caution("%s", danger)
		}
	}
}

// checkFindings fails if the writes give the cache a new error, or give a healthy cache a warning. Any other new
// warning, and any finding that is accepted, becomes a caution.
func (d *draft) checkFindings(writes Writes, result *replay.Cache) error {
	options := inspect.Options{OutboxCap: writes.OutboxCap}
	wasProblem := map[string]bool{}
	for _, f := range inspect.Check(d.original, options) {
		if f.Severity != inspect.Info {
			wasProblem[f.ID] = true
		}
	}
	for _, f := range inspect.Check(result, options) {
		if f.Severity == inspect.Info || wasProblem[f.ID] {
			continue
		}
		isAccepted := slices.Contains(unavoidableFindings, f.ID) || slices.Contains(writes.Ignore, f.ID)
		if !isAccepted && (f.Severity == inspect.Error || len(wasProblem) == 0) {
			return &NewFindingError{Finding: f}
		}
		d.Caution("The cache will have the finding %s. %s", f.ID, f.Message)
	}
	return nil
}
