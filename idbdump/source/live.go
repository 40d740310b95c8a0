package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/place"
	"recached/internal/chrome"
	"recached/internal/fault"
)

func (f *Found) connect(ctx context.Context) error {
	conn, err := chrome.Dial(ctx, f.query.CDP)
	switch {
	case errors.Is(err, chrome.ErrAddress):
		return fault.Errorf(idbdump.ErrUsage, "--cdp %s: %w", f.query.CDP, err)
	case err != nil:
		return fmt.Errorf("no browser answers at %s (%w); start it with --remote-debugging-port and a --user-data-dir "+
			"other than its default one, or read its files with --profile", f.query.CDP, err)
	}
	f.cleanUp = append(f.cleanUp, conn.Close)
	open, err := devtools.Find(ctx, conn)
	if err != nil {
		return err
	}
	add := func(storage *devtools.Storage) {
		f.places, f.cleanUp = append(f.places, storage), append(f.cleanUp, storage.Close)
	}
	for _, storage := range open {
		add(storage)
	}
	f.create = func(_ context.Context, origin string) (place.Place, error) {
		i := slices.IndexFunc(f.places, func(p place.Place) bool { return p.Site().Origin+p.Site().Partition == origin })
		if i >= 0 {
			return f.places[i], nil
		}
		if !devtools.BlankWorks(origin) || strings.Contains(origin, "^") {
			return nil, fault.Errorf(idbdump.ErrUsage, "no page of %s is open; open one, or give a whole origin, such as https://app.example.com", origin)
		}
		add(devtools.Blank(conn, origin))
		return f.places[len(f.places)-1], nil
	}
	// An origin needs no open tab. A bare host can only pick among those that are open.
	if strings.Contains(f.query.Origin, "://") {
		_, err = f.create(ctx, f.query.Origin)
	}
	return err
}
