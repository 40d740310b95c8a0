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

// A Browser is a running browser as it was when it was reached.
//
// Each open profile and private window is a browser context. The protocol names none of them, and
// opens a tab only in the profile that was used last, which changes as the user clicks on windows.
type Browser struct {
	conn *chrome.Conn
	// lastUsed is the context of the profile that was used last. It is empty if the browser does not say.
	lastUsed cdp.BrowserContextID
	// profile is that profile's folder, once [Browser.Profile] has found it.
	profile      string
	askedProfile bool
	// SeveralProfiles is set if another profile is open too, or a private window, which looks the same.
	SeveralProfiles bool
	// LabelEveryWindow gives the storage of the last used profile a window's partition too.
	LabelEveryWindow bool
	// LocalStorageSuffixes chooses the localStorage items to read with a database, by the ends of their names.
	LocalStorageSuffixes []string
}

// WithOneProfile returns a browser that is known to have one profile, as one that this process started has.
func WithOneProfile(conn *chrome.Conn) *Browser { return &Browser{conn: conn} }

// Connect looks at which profiles are open.
func Connect(ctx context.Context, conn *chrome.Conn) (*Browser, error) {
	targets, err := cdp.Call(ctx, conn, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	contexts, err := cdp.Call(ctx, conn, target.GetBrowserContexts, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	b := &Browser{conn: conn, lastUsed: contexts.DefaultBrowserContextID}
	open := map[cdp.BrowserContextID]bool{b.lastUsed: true}
	for _, info := range targets.TargetInfos {
		// The listed contexts were made over the protocol, and are no profiles.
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

// LastUsedWindow returns the partition that names the last used profile while the browser runs.
func (b *Browser) LastUsedWindow() string { return windowOf(b.lastUsed) }

func windowOf(id cdp.BrowserContextID) string {
	return driver.WindowPrefix + strings.ToLower(string(id[:min(len(id), 8)]))
}

// Profile returns the folder of the profile that was used last, or "" if the browser does not show it.
func (b *Browser) Profile(ctx context.Context) string {
	if b.askedProfile {
		return b.profile
	}
	b.askedProfile = true
	ctx, cancel := context.WithTimeout(ctx, 2*tabTime)
	defer cancel()
	tab, err := b.openHidden(ctx, "chrome://version", "")
	if err != nil {
		return ""
	}
	defer b.closeTab(tab)
	session, err := b.conn.Attach(ctx, tab)
	if err != nil {
		return ""
	}
	ask := runtime.EvaluateParams{Expression: `document.getElementById("profile_path")?.textContent.trim() ?? ""`, ReturnByValue: new(true)}
	for b.profile == "" && ctx.Err() == nil {
		// It fails or is empty while the page loads.
		if reply, err := cdp.Call(ctx, session, runtime.Evaluate, ask); err == nil && reply.ExceptionDetails == nil {
			_ = json.Unmarshal(reply.Result.Value, &b.profile)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return b.profile
}

// openHidden opens a hidden tab in a context, or else in the profile that was used last when the browser was reached.
func (b *Browser) openHidden(ctx context.Context, url string, in cdp.BrowserContextID) (target.ID, error) {
	tab, err := cdp.Call(ctx, b.conn, target.CreateTarget, target.CreateTargetParams{
		URL: url, BrowserContextID: in, Hidden: new(true), Background: new(true),
	})
	if err != nil || in != "" {
		return tab.TargetID, err
	}
	made, err := cdp.Call(ctx, b.conn, target.GetTargetInfo, target.GetTargetInfoParams(tab))
	if err == nil && b.lastUsed != "" && made.TargetInfo.BrowserContextID != b.lastUsed {
		err = fault.Errorf(idbdump.ErrBusy, "another of the browser's profiles came to the front; run the command again")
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
	// A hidden tab also ends with the connection.
	_, _ = cdp.Call(ctx, b.conn, target.CloseTarget, target.CloseTargetParams{TargetID: tab})
}
