package devtools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/chrome"
	"recached/internal/fault"
)

const (
	// windowIDLength is how many characters of a browser context's id follow [driver.WindowPrefix].
	windowIDLength = 8
	// profilePathScript reads the profile's folder from the page chrome://version.
	profilePathScript = `document.getElementById("profile_path")?.textContent.trim() ?? ""`
)

// A Browser is a connection to a running browser, with what was known about its profiles on connecting.
//
// To the protocol, each open profile and private window is a "browser context" with a random id and no name.
// A tab can be opened only in the profile that was used last, which changes as the user clicks on windows.
type Browser struct {
	conn *chrome.Conn
	// lastUsed is the context of the profile that was used last. It is empty if the browser does not say.
	lastUsed cdp.BrowserContextID
	// profile is the folder of the last used profile, once [Browser.Profile] has found it.
	profile      string
	askedProfile bool
	// SeveralProfiles is set if a second profile or a private window is open. The protocol cannot tell a private
	// window from a profile.
	SeveralProfiles bool
	// LabelEveryWindow makes each [driver.Info.Label] end in a window's id, as in "^window-1a2b3c4d". Without it, the
	// id is left out for the last used profile.
	LabelEveryWindow bool
	// LocalStorageSuffixes chooses the localStorage items to read with a database, by the ends of their names.
	LocalStorageSuffixes []string
}

// WithOneProfile returns a browser that is known to have one profile, as one that this process started has.
func WithOneProfile(conn *chrome.Conn) *Browser { return &Browser{conn: conn} }

// Connect finds out which profiles are open in the browser at the other end of conn.
func Connect(ctx context.Context, conn *chrome.Conn) (*Browser, error) {
	targets, contexts, err := listTargets(ctx, conn)
	if err != nil {
		return nil, err
	}
	b := &Browser{conn: conn, lastUsed: contexts.DefaultBrowserContextID}
	open := map[cdp.BrowserContextID]bool{b.lastUsed: true}
	for _, info := range targets {
		// BrowserContextIDs lists only the contexts that a tool such as Playwright made. They are not profiles.
		if info.Type == "page" && !slices.Contains(contexts.BrowserContextIDs, info.BrowserContextID) {
			open[info.BrowserContextID] = true
		}
	}
	delete(open, "")
	b.SeveralProfiles = len(open) > 1
	if b.SeveralProfiles {
		b.Profile(ctx)
	}
	return b, nil
}

// listTargets returns the open tabs and workers, and the browser contexts.
func listTargets(ctx context.Context, conn *chrome.Conn) ([]*target.Info, *target.GetBrowserContextsResult, error) {
	targets, err := cdp.Call(ctx, conn, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, nil, err
	}
	contexts, err := cdp.Call(ctx, conn, target.GetBrowserContexts, cdp.Empty{})
	return targets.TargetInfos, &contexts, err
}

// LastUsedWindow returns the suffix, such as "^window-1a2b3c4d", that marks storage as being in the last used profile.
// The suffix changes when the browser restarts.
func (b *Browser) LastUsedWindow() string { return windowSuffix(b.lastUsed) }

func windowSuffix(id cdp.BrowserContextID) string {
	return driver.WindowPrefix + strings.ToLower(string(id[:min(len(id), windowIDLength)]))
}

// Profile returns the folder of the profile that was used last, or "" if the browser does not show it.
func (b *Browser) Profile(ctx context.Context) string {
	if b.askedProfile {
		return b.profile
	}
	b.askedProfile = true
	ctx, cancel := context.WithTimeout(ctx, 2*tabTimeout)
	defer cancel()
	tab, err := b.openHiddenTab(ctx, "chrome://version", "")
	if err != nil {
		return ""
	}
	defer b.closeTab(tab)
	session, err := b.conn.Attach(ctx, tab)
	if err != nil {
		return ""
	}
	ask := runtime.EvaluateParams{Expression: profilePathScript, ReturnByValue: new(true)}
	for b.profile == "" && ctx.Err() == nil {
		// While the page is loading, this fails or gives "".
		reply, err := cdp.Call(ctx, session, runtime.Evaluate, ask)
		if err == nil && reply.ExceptionDetails == nil {
			_ = json.Unmarshal(reply.Result.Value, &b.profile)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return b.profile
}

// openHiddenTab opens a hidden tab in a browser context. With an empty context, the browser chooses the profile that
// was used last. The call then fails if the user has switched to another profile since [Connect].
func (b *Browser) openHiddenTab(ctx context.Context, url string, in cdp.BrowserContextID) (target.ID, error) {
	tab, err := cdp.Call(ctx, b.conn, target.CreateTarget, target.CreateTargetParams{
		URL: url, BrowserContextID: in, Hidden: new(true), Background: new(true),
	})
	if err != nil || in != "" {
		return tab.TargetID, err
	}
	made, err := cdp.Call(ctx, b.conn, target.GetTargetInfo, target.GetTargetInfoParams(tab))
	if err == nil && b.lastUsed != "" && made.TargetInfo.BrowserContextID != b.lastUsed {
		err = fault.Errorf(idbdump.ErrBusy, "the browser switched to another profile while this was running. Try again")
	}
	if err != nil {
		b.closeTab(tab.TargetID)
		return "", err
	}
	if b.lastUsed == "" {
		b.lastUsed = made.TargetInfo.BrowserContextID
	}
	return tab.TargetID, nil
}

func (b *Browser) closeTab(tab target.ID) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A failure does no harm, since a hidden tab also closes when the connection does.
	_, _ = cdp.Call(ctx, b.conn, target.CloseTarget, target.CloseTargetParams{TargetID: tab})
}
