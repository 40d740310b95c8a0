package cmd

import (
	"context"
	"time"

	"recached/cmd/internal/report"
	"recached/cmd/internal/watch"
	"recached/idbdump"
	"recached/idbdump/source"
)

// failuresToReport is how many reads in a row must fail before the user is told. One fails at many a reload.
const failuresToReport = 3

// A watching is one run of watch. It passes what the source sees to the tracker.
type watching struct {
	source  *source.Watch
	from    input
	tracker *watch.Tracker
	now     func() time.Time
	// at is the one time at which every reading is replayed, so that a key does not seem to change by expiring.
	at time.Time

	// start is nil until the cache has been read.
	start       *report.Event
	failedReads int
}

// advance waits a short while for events, and passes them on.
func (w *watching) advance(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tickInterval)
	defer cancel()
	events, ended := w.source.Next(ctx)
	for _, event := range events {
		if event.Kind == source.EventRead {
			if err := w.onRead(event); err != nil {
				return err
			}
		} else if w.start == nil || w.start.SeesReplies {
			w.tracker.OnSocket(event)
		}
	}
	w.tracker.Tick(w.now())
	return ended
}

// onRead fails only if the cache has never been read. Later, the trouble may pass, as when a file is half written.
func (w *watching) onRead(event source.Event) error {
	var snapshot *watch.Snapshot
	err := event.Err
	if err == nil {
		snapshot, err = w.snapshotOf(event.DB)
	}
	if err != nil {
		return w.onFailedRead(err, event.Err == nil)
	}
	if w.failedReads >= failuresToReport {
		w.tracker.Note(w.now(), "The cache can be read again.")
	}
	w.failedReads = 0
	if w.start == nil {
		w.start = w.startEvent(snapshot)
	}
	w.tracker.OnRead(snapshot, event.Time, w.now())
	return nil
}

// onFailedRead takes isFinal for a failure after which the source does not read again by itself.
func (w *watching) onFailedRead(err error, isFinal bool) error {
	wasReported := w.failedReads >= failuresToReport
	w.failedReads++
	if isFinal {
		w.failedReads = max(w.failedReads, failuresToReport)
	}
	switch {
	case wasReported || w.failedReads < failuresToReport:
	case w.start == nil:
		return err
	default:
		w.tracker.Note(w.now(), "The cache cannot be read at present: "+oneLine(err))
	}
	return nil
}

func (w *watching) snapshotOf(db *idbdump.Database) (*watch.Snapshot, error) {
	if !db.Exists() {
		return &watch.Snapshot{}, nil
	}
	in := w.from
	in.db = db
	loaded, err := in.load(w.at)
	if err != nil {
		return nil, err
	}
	return loaded.snapshot(), nil
}

func (w *watching) startEvent(first *watch.Snapshot) *report.Event {
	cache := w.source.Cache
	start := &report.WatchStart{
		Origin:      cache.Origin,
		Partition:   cache.Partition,
		Database:    cache.Name,
		Storage:     cache.Format,
		Exists:      first.Exists,
		SeesReplies: w.from.location.cdp != "" && !first.UsesHTTP,
	}
	event := &report.Event{Name: report.EventStart, Time: w.now(), WatchStart: start, Pending: &first.Pending}
	switch {
	case start.SeesReplies:
		event.Message = "A socket that is already open shows at its next write."
	case first.UsesHTTP:
		event.Message = "HoldSend sends over HTTP, so only its stored items are followed. An item that is delivered " +
			"at once can be missed, and one that leaves was either delivered or cancelled."
	default:
		event.Message = "The files do not show replies, so a write that leaves the outbox may have run, or been " +
			"skipped, refused or dropped. A write that is answered at once shows only as a change, like one from " +
			"the server. For a browser, --cdp shows each reply."
	}
	return event
}

func (c *recachedContents) snapshot() *watch.Snapshot { return watch.OfCache(c.cache) }
func (c *holdSendContents) snapshot() *watch.Snapshot { return watch.OfHoldSend(c.outbox) }

// queueStores returns the object store in which each kind keeps what waits to be sent.
func (all kinds) queueStores() (stores []string) {
	for _, k := range all {
		stores = append(stores, k.queueStore)
	}
	return stores
}
