package devtools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

// blankDocument names an empty icon, so that the browser does not ask the app's server for one.
const blankDocument = `<!doctype html><link rel="icon" href="data:,">`

// CanOpenBlank reports whether a blank page can be opened at an origin, to reach its storage without the app.
func CanOpenBlank(origin string) bool {
	return strings.HasPrefix(origin, "http://") || strings.HasPrefix(origin, "https://")
}

// ensureRunner loads our script into a page, unless it is loaded already and still answers. Reloading or closing the
// tab unloads the script.
func (s *Storage) ensureRunner(ctx context.Context) (err error) {
	if s.runner != nil {
		brief, cancel := context.WithTimeout(ctx, tabTimeout)
		defer cancel()
		if _, err := call[string](brief, *s.runner, "origin", ""); err == nil {
			return nil
		}
	}
	s.runner, err = s.startRunner(ctx)
	return err
}

// startRunner loads our script into the user's own tab. If there is none, or it is frozen, it opens a blank tab.
func (s *Storage) startRunner(ctx context.Context) (*jobRunner, error) {
	if runner := s.tryLoadScript(ctx); runner != nil {
		return runner, nil
	}
	// A blank tab is a top-level page, so it sees only storage that is not partitioned.
	if !CanOpenBlank(s.id.origin) || s.id.partition != "" {
		return s.startInAnotherFrame(ctx)
	}
	s.Close()
	var err error
	s.host, err = s.openBlank(ctx)
	if err != nil {
		return nil, fmt.Errorf("open a blank page of %s: %w", s.id.origin, err)
	}
	return s.loadScript(ctx)
}

// startInAnotherFrame lists the open frames again, and loads our script into one that has this storage. A reload may
// have replaced the frame that was listed before.
func (s *Storage) startInAnotherFrame(ctx context.Context) (*jobRunner, error) {
	if s.host != nil {
		frames, err := s.browser.openFrames(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(frames, func(f frame) bool { return f.storage == s.id && f.session != nil })
		if i >= 0 {
			s.host = &frames[i]
		}
		if runner := s.tryLoadScript(ctx); runner != nil {
			return runner, nil
		}
	}
	return nil, fault.Errorf(idbdump.ErrBusy,
		"no page of %s answers, and this storage can be reached only through such a page. Bring its tab to the front",
		s.id.origin)
}

// tryLoadScript loads our script into the frame or worker s.host. It returns nil if there is no such frame, or if the
// script fails to load there in time.
func (s *Storage) tryLoadScript(ctx context.Context) *jobRunner {
	if s.host == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	runner, _ := s.loadScript(ctx) // after a failure, the caller tries another page
	return runner
}

func (s *Storage) loadScript(ctx context.Context) (*jobRunner, error) {
	script := runtime.EvaluateParams{Expression: page.JobRunner(), Silent: new(true)}
	if s.host.frameID != "" {
		params := cdppage.CreateIsolatedWorldParams{FrameID: s.host.frameID, WorldName: "recached"}
		world, err := cdp.Call(ctx, s.host.session, cdppage.CreateIsolatedWorld, params)
		if err != nil {
			return nil, err
		}
		script.ContextID = world.ExecutionContextID
	}
	loaded, err := cdp.Call(ctx, s.host.session, runtime.Evaluate, script)
	if err != nil {
		return nil, err
	}
	if loaded.ExceptionDetails != nil {
		return nil, exceptionError(loaded.ExceptionDetails)
	}
	runner := &jobRunner{session: s.host.session, object: loaded.Result.ObjectID}
	// The tab may have gone to another site since it was listed.
	origin, err := call[string](ctx, *runner, "origin", "")
	if err != nil {
		return nil, err
	}
	if origin != s.id.origin {
		return nil, fmt.Errorf("the tab is at %s, not at %s", origin, s.id.origin)
	}
	return runner, nil
}

// openBlank opens a hidden tab at the origin. No request reaches the app's server or its service worker.
func (s *Storage) openBlank(ctx context.Context) (*frame, error) {
	tab, err := s.browser.openHiddenTab(ctx, "about:blank", s.id.context)
	if err != nil {
		return nil, err
	}
	s.blankTab = tab
	session, err := s.browser.conn.Attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	// A service worker would get the request before we can, so it is bypassed. That needs the Network domain.
	if _, err := cdp.Call(ctx, session, network.Enable, network.EnableParams{}); err != nil {
		return nil, err
	}
	bypass := network.SetBypassServiceWorkerParams{Bypass: true}
	if _, err := cdp.Call(ctx, session, network.SetBypassServiceWorker, bypass); err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	if err := serveBlank(serving, session); err != nil {
		return nil, err
	}
	destination := cdppage.NavigateParams{URL: s.id.origin + "/recached-blank"}
	arrived, err := cdp.Call(ctx, session, cdppage.Navigate, destination)
	if err == nil && arrived.ErrorText != "" {
		err = errors.New(arrived.ErrorText)
	}
	return &frame{storage: s.id, target: tab, session: session, frameID: arrived.FrameID}, err
}

// serveBlank answers the tab's requests with an empty document until ctx ends.
func serveBlank(ctx context.Context, session *chrome.Session) error {
	requests := cdp.Events(ctx, session, fetch.RequestPaused)
	go func() {
		for request, err := range requests {
			if err != nil {
				continue
			}
			// If this fails, so does the navigation, which reports it.
			_, _ = cdp.Call(ctx, session, fetch.FulfillRequest, fetch.FulfillRequestParams{
				RequestID:    request.RequestID,
				ResponseCode: http.StatusOK,
				Body:         []byte(blankDocument),
				ResponseHeaders: []*fetch.HeaderEntry{
					{Name: "Content-Type", Value: "text/html"},
					{Name: "Cache-Control", Value: "no-store"},
				},
			})
		}
	}()
	_, err := cdp.Call(ctx, session, fetch.Enable, fetch.EnableParams{})
	return err
}
