package source

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/internal/files"
)

const (
	// checkInterval is how often a watch asks whether the database has changed.
	checkInterval = 100 * time.Millisecond
	// restPerRead makes a watch rest this many times as long as a read took, since the app's writes wait for a read.
	restPerRead = 4
	// longestRest keeps one slow read, as of a frozen tab, from putting off the next for long.
	longestRest = 5 * time.Second
	// retryInterval is the least time until a read that failed is tried again.
	retryInterval = time.Second
)

// A changeReader reads a database, and knows when to read it again.
type changeReader struct {
	read func(context.Context) (*idbdump.Database, error)
	// hasChanged reports whether the database may have changed since the last read began.
	hasChanged func() bool
}

// fileReader goes by the names, sizes and times of the store's files.
func (w *Watch) fileReader() changeReader {
	info := w.Cache.store.Info()
	paths := info.Files
	if len(paths) == 0 {
		paths = []string{info.Path}
	}
	var stamp files.Stamp
	return changeReader{
		read: func(ctx context.Context) (*idbdump.Database, error) {
			stamp = files.StampOf(paths...)
			return w.Cache.Read(ctx)
		},
		hasChanged: func() bool { return files.StampOf(paths...) != stamp },
	}
}

// listen has a running browser report its sockets, and returns a reader that goes by what it reports of its storage.
func (w *Watch) listen(ctx context.Context, storage *devtools.Storage, stores []string) (changeReader, error) {
	var changed atomic.Bool
	ended, err := storage.Watch(ctx, devtools.Observer{
		Socket: func(event Event) {
			event.Time = w.Cache.found.query.Now()
			w.add(event)
		},
		Changed: func(database, store string) {
			if store == "" || database == w.Cache.Name && slices.Contains(stores, store) {
				changed.Store(true)
			}
		},
	})
	w.ended = ended
	return changeReader{
		read: func(ctx context.Context) (*idbdump.Database, error) {
			changed.Store(false)
			return storage.ReadStores(ctx, w.Cache.Name, stores)
		},
		hasChanged: changed.Load,
	}, err
}

// readOnChange reads the database at once, and again after each change, until ctx ends.
func (w *Watch) readOnChange(ctx context.Context, reader changeReader) {
	for mustRead := true; ctx.Err() == nil; {
		rest := checkInterval
		if mustRead || reader.hasChanged() {
			start := time.Now()
			event := w.readOnce(ctx, reader)
			w.add(event)
			rest = min(max(rest, restPerRead*time.Since(start)), longestRest)
			mustRead = event.Err != nil
		}
		if mustRead {
			rest = max(rest, retryInterval)
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
	}
}

func (w *Watch) readOnce(ctx context.Context, reader changeReader) Event {
	event := Event{Kind: EventRead, Time: w.Cache.found.query.Now()}
	event.DB, event.Err = reader.read(ctx)
	if errors.Is(event.Err, idbdump.ErrMissing) {
		event.DB = &idbdump.Database{Origin: w.Cache.Origin, Name: w.Cache.Name}
		event.Err = nil
	}
	return event
}
