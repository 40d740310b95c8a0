package source

import (
	"context"
	"errors"
	"strings"

	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/internal/chrome"
	"recached/internal/fault"
)

// A liveSearch looks for storage in a running browser.
type liveSearch struct {
	*Found
	browser *devtools.Browser
}

func (f *Found) connect(ctx context.Context) error {
	conn, err := chrome.Dial(ctx, f.query.CDP)
	switch {
	case errors.Is(err, chrome.ErrAddress):
		return usageError(ErrNoConnection, "%q is not the address of a browser: %w", f.query.CDP, err)
	case err != nil:
		return fault.Errorf(ErrNoConnection, "no browser answers at %s (%w). Start it with --remote-debugging-port and a --user-data-dir "+
			"other than its default one", f.query.CDP, err)
	}
	f.cleanUp = append(f.cleanUp, conn.Close)
	browser, err := devtools.Connect(ctx, conn)
	if err != nil {
		return err
	}
	browser.LocalStorageSuffixes = suffixesToRead(f.query)
	s := liveSearch{f, browser}
	if err := s.chooseProfile(ctx); err != nil {
		return err
	}
	open, err := browser.Find(ctx)
	if err != nil {
		return err
	}
	for _, storage := range open {
		if f.query.CDPProfile == "" || storage.Info().Profile != "" {
			s.add(storage)
		}
	}
	f.create = s.storageOf
	// An origin needs no open tab. A bare host can only pick among those that are open.
	if strings.Contains(f.query.Origin, "://") && len(s.openIn(f.query.Origin)) <= 1 {
		_, err = s.storageOf(ctx, f.query.Origin)
	}
	return err
}

func (s liveSearch) add(storage *devtools.Storage) {
	s.places = append(s.places, storage)
	s.cleanUp = append(s.cleanUp, storage.Close)
}

// chooseProfile checks the profile that the query names. If it names none of several, each gets a label of its own.
func (s liveSearch) chooseProfile(ctx context.Context) error {
	wanted := strings.TrimRight(s.query.CDPProfile, `/\`)
	if wanted == "" {
		s.browser.MarkAll = s.browser.Several || strings.HasSuffix(s.query.Origin, s.browser.Window())
		return nil
	}
	profile := s.browser.Profile(ctx)
	if profile == "" {
		return &ProfileError{Wanted: wanted}
	}
	if wanted != profile && wanted != folderName(profile) {
		return &ProfileError{Wanted: wanted, LastUsed: profile}
	}
	return nil
}

// folderName takes a path of any system, since the browser may run on another.
func folderName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// openIn returns the open storage that a label means. Beside other profiles, one without a window can mean any of them.
func (s liveSearch) openIn(label string) (open []driver.Store) {
	for _, p := range s.places {
		site := p.Info()
		own := site.Origin + site.Partition
		inAnyWindow, _, _ := strings.Cut(own, devtools.WindowMark)
		if own == label || s.browser.MarkAll && inAnyWindow == label {
			open = append(open, p)
		}
	}
	return open
}

// storageOf returns the storage with a label: that of an open tab, or else one that is reached through a blank tab.
func (s liveSearch) storageOf(ctx context.Context, label string) (driver.Store, error) {
	open := s.openIn(label)
	if len(open) == 1 {
		return open[0], nil
	}
	origin, isLastUsed := strings.CutSuffix(label, s.browser.Window())
	if !devtools.BlankWorks(origin) || strings.Contains(origin, "^") {
		return nil, usageError(ErrNeedsOrigin, "no page of %s is open. Without one, a whole origin is needed, such as https://app.example.com", label)
	}
	if s.browser.MarkAll && !isLastUsed {
		return nil, s.whichProfile(ctx, origin)
	}
	storage := s.browser.Blank(origin)
	s.add(storage)
	return storage, nil
}

func (s liveSearch) whichProfile(ctx context.Context, origin string) error {
	if profile := s.browser.Profile(ctx); profile != "" {
		return &ProfileError{LastUsed: profile}
	}
	return usageError(ErrNeedsOrigin, "%s%s. %s. The origin must end in the window's id, as that one does",
		severalProfiles, origin+s.browser.Window(), clickOnProfile)
}
