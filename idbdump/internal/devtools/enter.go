package devtools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"recached/idbdump"
	"recached/idbdump/internal/page"
	"recached/internal/chrome"
	"recached/internal/fault"
)

// CanOpenBlank reports whether a blank document can be made for an origin.
func CanOpenBlank(origin string) bool {
	return strings.HasPrefix(origin, "http://") || strings.HasPrefix(origin, "https://")
}

// ensureRemote loads page.js anew unless it still answers. A reload or a closed tab ends it.
func (s *Storage) ensureRemote(ctx context.Context) (err error) {
	if s.remote != nil {
		brief, cancel := context.WithTimeout(ctx, tabTime)
		defer cancel()
		if _, err := call[string](brief, *s.remote, "origin", ""); err == nil {
			return nil
		}
	}
	s.remote, err = s.enter(ctx)
	return err
}

// enter loads page.js where it sees this storage: in the user's tab, unless that is frozen or has gone.
func (s *Storage) enter(ctx context.Context) (_ *remote, err error) {
	if r := s.tryHost(ctx); r != nil {
		return r, nil
	}
	if s.host != nil && !s.blankWorks() { // the page may have come back as another frame
		frames, err := s.browser.openFrames(ctx)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(frames, func(f frame) bool { return f.id == s.id && f.session != nil }); i >= 0 {
			s.host = &frames[i]
		}
		if r := s.tryHost(ctx); r != nil {
			return r, nil
		}
	}
	if !s.blankWorks() {
		return nil, fault.Errorf(idbdump.ErrBusy, "no page of %s answers, and this storage cannot be reached without one; bring its tab to the front", s.id.origin)
	}
	s.Close()
	if s.host, err = s.openBlank(ctx); err != nil {
		return nil, fmt.Errorf("open a blank page of %s: %w", s.id.origin, err)
	}
	return s.load(ctx)
}

// blankWorks reports whether a blank tab sees this storage. It sees only first-party storage.
func (s *Storage) blankWorks() bool {
	return CanOpenBlank(s.id.origin) && s.id.partition == ""
}

// tryHost returns nil unless the host answers in time.
func (s *Storage) tryHost(ctx context.Context) *remote {
	if s.host == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tabTime)
	defer cancel()
	r, _ := s.load(ctx) // the caller tries another page
	return r
}

func (s *Storage) load(ctx context.Context) (*remote, error) {
	load := runtime.EvaluateParams{Expression: page.Remote(), Silent: new(true)}
	if s.host.frame != "" {
		world, err := cdp.Call(ctx, s.host.session, cdppage.CreateIsolatedWorld, cdppage.CreateIsolatedWorldParams{FrameID: s.host.frame, WorldName: "recached"})
		if err != nil {
			return nil, err
		}
		load.ContextID = world.ExecutionContextID
	}
	loaded, err := cdp.Call(ctx, s.host.session, runtime.Evaluate, load)
	if err != nil {
		return nil, err
	}
	if loaded.ExceptionDetails != nil {
		return nil, thrown(loaded.ExceptionDetails)
	}
	r := &remote{s.host.session, loaded.Result.ObjectID}
	// The tab may have gone to another site since it was listed.
	if origin, err := call[string](ctx, *r, "origin", ""); err != nil || origin != s.id.origin {
		return nil, cmp.Or(err, fmt.Errorf("the tab is at %s, not at %s", origin, s.id.origin))
	}
	return r, nil
}

// openBlank makes a hidden tab of the origin without a request reaching its server or its service worker.
func (s *Storage) openBlank(ctx context.Context) (*frame, error) {
	tab, err := s.browser.openHidden(ctx, "about:blank", s.id.context)
	if err != nil {
		return nil, err
	}
	s.ownTab = tab
	session, err := s.browser.conn.Attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	// A service worker would win over the interception, and the bypass needs the Network domain.
	if _, err := cdp.Call(ctx, session, network.Enable, network.EnableParams{}); err != nil {
		return nil, err
	}
	if _, err := cdp.Call(ctx, session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}); err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	if err := serveBlank(serving, session); err != nil {
		return nil, err
	}
	arrived, err := cdp.Call(ctx, session, cdppage.Navigate, cdppage.NavigateParams{URL: s.id.origin + "/recached-blank"})
	if err == nil && arrived.ErrorText != "" {
		err = errors.New(arrived.ErrorText)
	}
	return &frame{id: s.id, target: tab, session: session, frame: arrived.FrameID}, err
}

// serveBlank answers the tab's requests with an empty document until ctx ends.
func serveBlank(ctx context.Context, session *chrome.Session) error {
	requests := cdp.Events(ctx, session, fetch.RequestPaused)
	go func() {
		for request, err := range requests {
			if err == nil {
				// If this fails, so does the navigation.
				_, _ = cdp.Call(ctx, session, fetch.FulfillRequest, fetch.FulfillRequestParams{
					RequestID: request.RequestID, ResponseCode: 200, Body: []byte(`<!doctype html><link rel="icon" href="data:,">`),
					ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Cache-Control", Value: "no-store"}},
				})
			}
		}
	}()
	_, err := cdp.Call(ctx, session, fetch.Enable, fetch.EnableParams{})
	return err
}
