package devtools

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"recached/internal/chrome"
)

const (
	serviceWorker = "service_worker"
	sharedWorker  = "shared_worker"
)

// ownerTypes has the types of target that can hold a WebSocket, each with the user's word for it.
var ownerTypes = map[string]string{
	"page": "tab", "background_page": "tab", "webview": "tab", "app": "tab", "iframe": "frame",
	"worker": "worker", sharedWorker: "worker", serviceWorker: "worker",
}

// autoAttach asks for a session with each target, open or new. A new one could use a socket before we have asked for
// its events, so the browser holds it until we have. It lets go by itself if the connection ends.
//
// Service workers are left out. One that loses its session just after it was let go would never start.
var autoAttach = target.SetAutoAttachParams{
	AutoAttach:             true,
	WaitForDebuggerOnStart: true,
	Flatten:                new(true),
	Filter: target.Filter{
		{Type: "browser", Exclude: true}, {Type: "tab", Exclude: true}, {Type: serviceWorker, Exclude: true}, {},
	},
}

func (w *watcher) addTarget(parent target.SessionID, attached target.EventAttachedToTarget) {
	info := attached.TargetInfo
	if !w.wants(info) {
		go w.release(attached)
		return
	}
	owner := &socketOwner{
		id:        info.TargetID,
		ownerType: ownerTypes[info.Type],
		parent:    parent,
		origin:    w.storage.origin,
		atOrigin:  w.openAtStart[info.TargetID] || originOf(info.URL) == w.storage.origin,
		sockets:   map[network.RequestID]*socket{},
		report:    w.Socket,
	}
	w.owners[attached.SessionID] = owner
	w.startSetUp(attached.SessionID, owner.ownerType)
}

// addServiceWorker attaches to a service worker of the origin. The browser announces one before it has its script.
func (w *watcher) addServiceWorker(info *target.Info) {
	if !w.wants(info) {
		return
	}
	w.settingUp.Add(1)
	go func() {
		defer w.settingUp.Add(-1)
		_, _ = w.conn.Attach(context.Background(), info.TargetID) // This fails only if the worker has gone.
	}()
}

// wants reports whether a target may ever hold a socket of the origin, and is not followed already.
func (w *watcher) wants(info *target.Info) bool {
	for _, owner := range w.owners {
		if owner.id == info.TargetID {
			return false
		}
	}
	keepsItsOrigin := info.Type == serviceWorker || info.Type == sharedWorker
	if keepsItsOrigin && originOf(info.URL) != w.storage.origin {
		return false
	}
	inOtherProfile := w.context != "" && info.BrowserContextID != "" && info.BrowserContextID != w.context
	return ownerTypes[info.Type] != "" && !inOtherProfile
}

// release lets a target run that is not followed.
func (w *watcher) release(attached target.EventAttachedToTarget) {
	ctx := context.Background()
	_, _ = cdp.Call(ctx, w.conn.SessionOf(attached.SessionID), runtime.RunIfWaitingForDebugger, cdp.Empty{})
	if attached.TargetInfo.Type == sharedWorker {
		// With a session, it would be held again each time that it starts.
		detach := target.DetachFromTargetParams{SessionID: attached.SessionID}
		_, _ = cdp.Call(ctx, w.conn, target.DetachFromTarget, detach) // This fails only if the worker has gone.
	}
}

func (w *watcher) removeTarget(id target.SessionID) {
	owner := w.owners[id]
	if owner == nil {
		return
	}
	delete(w.owners, id)
	owner.closeAll("the " + owner.ownerType + " was closed")
	// The browser does not report that the frames and workers of a tab have gone with it.
	for childID, child := range w.owners {
		if child.parent == id {
			w.removeTarget(childID)
		}
	}
}

func (w *watcher) startSetUp(id target.SessionID, ownerType string) {
	w.settingUp.Add(1)
	go func() {
		defer w.settingUp.Add(-1)
		w.setUp(w.conn.SessionOf(id), ownerType)
	}()
}

// setUp asks for a target's events, and lets it run. It waits for no reply before that, since a target that is held
// may give none.
func (w *watcher) setUp(session *chrome.Session, ownerType string) {
	ctx, cancel := context.WithTimeout(context.Background(), tabTimeout)
	defer cancel()
	// Without these limits the browser would keep a copy of every response.
	noBodies := network.EnableParams{MaxTotalBufferSize: new(int64(1)), MaxResourceBufferSize: new(int64(1))}
	chrome.Post(ctx, session, network.Enable, noBodies)
	if ownerType != "worker" {
		key := w.storage.origin + "/" + w.storage.partition
		chrome.Post(ctx, session, page.Enable, page.EnableParams{})
		chrome.Post(ctx, session, storage.TrackIndexedDBForStorageKey,
			storage.TrackIndexedDBForStorageKeyParams{StorageKey: key})
	}
	chrome.Post(ctx, session, target.SetAutoAttach, autoAttach)
	// The reply shows that the commands before it have been carried out. A tab that is paused in the debugger gives
	// none, and carries them out when it goes on.
	_, _ = cdp.Call(ctx, session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}
