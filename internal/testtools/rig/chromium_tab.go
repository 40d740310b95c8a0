package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json"

	"recached/internal/chrome"
)

const (
	pageLoadTimeout = 30 * time.Second
	pollInterval    = 5 * time.Millisecond
)

// A chromiumTab carries out the functions of a Page through the DevTools protocol.
type chromiumTab struct {
	browser *Chromium
	id      target.ID
	session *chrome.Session
}

// Open opens a tab at an origin. A private tab is in an incognito window, which writes no files.
func (c *Chromium) Open(ctx context.Context, origin string, private bool) (*Page, error) {
	return c.OpenURL(ctx, origin+"/", private)
}

// OpenURL is [Chromium.Open] for another page of the site, which must also load rig.js.
func (c *Chromium) OpenURL(ctx context.Context, url string, private bool) (*Page, error) {
	params := target.CreateTargetParams{URL: url}
	if private {
		window, err := cdp.Call(ctx, c, target.CreateBrowserContext, target.CreateBrowserContextParams{})
		if err != nil {
			return nil, err
		}
		params.BrowserContextID = window.BrowserContextID
	}
	created, err := cdp.Call(ctx, c, target.CreateTarget, params)
	if err != nil {
		return nil, err
	}
	session, err := c.Attach(ctx, created.TargetID)
	if err != nil {
		return nil, err
	}
	tab := &chromiumTab{browser: c, id: created.TargetID, session: session}
	if !tab.waitUntilLoaded(ctx) {
		return nil, fmt.Errorf("%s did not load", url)
	}
	return &Page{site: c.site, Eval: tab.eval, Freeze: tab.freeze, Reload: tab.reload, Close: tab.close}, nil
}

func (t *chromiumTab) waitUntilLoaded(ctx context.Context) (loaded bool) {
	giveUpAt := time.Now().Add(pageLoadTimeout)
	for time.Now().Before(giveUpAt) && ctx.Err() == nil {
		state, _ := t.textOf(ctx, loadingState) // This fails while the page is loading.
		if state == "function complete" {
			return true
		}
		time.Sleep(pollInterval)
	}
	return false
}

// reload marks the old page, so as not to take it for the new one.
func (t *chromiumTab) reload(ctx context.Context) error {
	if _, err := t.textOf(ctx, "globalThis.isOld = true; ''"); err != nil {
		return err
	}
	if _, err := cdp.Call(ctx, t.session, cdppage.Reload, cdppage.ReloadParams{}); err != nil {
		return err
	}
	if !t.waitUntilLoaded(ctx) {
		return errors.New("the page did not load again")
	}
	return nil
}

const (
	// loadingState gives "function complete" once a new page has run all its scripts.
	loadingState = "globalThis.isOld ? '' : `${typeof loadPayload} ${document.readyState}`"
	// startScript starts the quoted script, and keeps a promise of its outcome for parseOutcome.
	startScript = "globalThis.running = Promise.resolve().then(() => (0, eval)(%s))" +
		".then((value) => `+${value}`, (error) => `-${error}`); "
	// awaitOutcome gives that outcome, or "" if the script is still running after five seconds.
	awaitOutcome = "Promise.race([globalThis.running, new Promise((resolve) => setTimeout(resolve, 5000, ''))])"
)

// eval asks for the outcome again and again, because a script may run for longer than one DevTools command may take.
func (t *chromiumTab) eval(ctx context.Context, script string) (string, error) {
	quoted, err := json.Marshal(script)
	if err != nil {
		return "", err
	}
	outcome, err := t.textOf(ctx, fmt.Sprintf(startScript, quoted)+awaitOutcome)
	for outcome == "" && err == nil {
		outcome, err = t.textOf(ctx, awaitOutcome)
	}
	if err != nil {
		return "", err
	}
	return parseOutcome(outcome)
}

// textOf evaluates an expression whose value is a string, or a promise of one.
func (t *chromiumTab) textOf(ctx context.Context, expression string) (string, error) {
	reply, err := cdp.Call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression:    expression,
		AwaitPromise:  new(true),
		ReturnByValue: new(true),
		UserGesture:   new(true),
	})
	if err != nil {
		return "", err
	}
	var text string
	err = json.Unmarshal(reply.Result.Value, &text)
	return text, err
}

func (t *chromiumTab) freeze(ctx context.Context) error {
	params := cdppage.SetWebLifecycleStateParams{State: "frozen"}
	_, err := cdp.Call(ctx, t.session, cdppage.SetWebLifecycleState, params)
	return err
}

// close returns only once the browser no longer lists the tab.
func (t *chromiumTab) close(ctx context.Context) error {
	_, err := cdp.Call(ctx, t.browser, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
	for err == nil && t.exists(ctx) {
		time.Sleep(pollInterval)
	}
	return err
}

func (t *chromiumTab) exists(ctx context.Context) bool {
	_, err := cdp.Call(ctx, t.browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.id})
	return err == nil
}
