package devtools

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"recached/idbdump/internal/driver"
	"recached/internal/chrome"
)

// tabTime is how long a tab may take to describe itself. One that is paused or shows a dialog never does.
const tabTime = 3 * time.Second

// A storageID tells apart the storage of one origin in different partitions and windows.
type storageID struct {
	origin, partition string
	// context is empty for the profile that was used last.
	context cdp.BrowserContextID
}

// A frame is an open document or worker.
type frame struct {
	id     storageID
	target target.ID
	// session is nil if code cannot run there.
	session *chrome.Session
	// frame is empty for a worker.
	frame cdp.FrameID
	// background is set for a service worker, which is no tab and cannot be closed like one.
	background bool
}

// OpenStorage returns the storage of each open tab and frame.
func (b *Browser) OpenStorage(ctx context.Context) ([]*Storage, error) {
	frames, err := b.openFrames(ctx)
	var found []*Storage
	for _, f := range frames {
		if f.background && f.session == nil {
			continue
		}
		i := slices.IndexFunc(found, func(s *Storage) bool { return s.id == f.id })
		if i < 0 {
			i, found = len(found), append(found, &Storage{browser: b, id: f.id})
		}
		if found[i].host == nil && f.session != nil {
			found[i].host = &f
		}
	}
	return found, err
}

func (b *Browser) openFrames(ctx context.Context) ([]frame, error) {
	conn := b.conn
	targets, err := cdp.Call(ctx, conn, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	contexts, err := cdp.Call(ctx, conn, target.GetBrowserContexts, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	frames := make([][]frame, len(targets.TargetInfos))
	for i, info := range targets.TargetInfos {
		asking.Go(func() {
			for _, f := range framesOf(ctx, conn, info) {
				isOtherProfile := b.lastUsed != "" && info.BrowserContextID != b.lastUsed
				if isOtherProfile || slices.Contains(contexts.BrowserContextIDs, info.BrowserContextID) {
					f.id.context = info.BrowserContextID
				}
				if hasStorage(f.id.origin) {
					frames[i] = append(frames[i], f)
				}
			}
		})
	}
	asking.Wait()
	return slices.Concat(frames...), ctx.Err()
}

func hasStorage(origin string) bool {
	scheme, _, found := strings.Cut(origin, "://")
	return found && scheme != "" && !slices.Contains([]string{"about", "data", "blob", "chrome", "chrome-error", "chrome-untrusted", "chrome-search", "devtools", "edge"}, scheme)
}

func framesOf(ctx context.Context, conn *chrome.Conn, info *target.Info) []frame {
	ctx, cancel := context.WithTimeout(ctx, tabTime)
	defer cancel()
	whole := frame{target: info.TargetID, background: info.Type == "service_worker"}
	if address, err := url.Parse(strings.TrimPrefix(info.URL, "blob:")); err == nil {
		whole.id.origin = address.Scheme + "://" + address.Host
	}
	switch info.Type {
	case "page", "iframe", "background_page", "webview", "app":
	case "service_worker":
		// An extension may have no page, and none can be made for it.
		if strings.HasPrefix(info.URL, "chrome-extension:") {
			if session, err := conn.Attach(ctx, info.TargetID); err == nil {
				whole.session = session
			}
		}
		return []frame{whole}
	case "shared_worker":
		return []frame{whole}
	default:
		return nil
	}
	session, err := conn.Attach(ctx, info.TargetID)
	if err != nil {
		return nil // it has closed
	}
	tree, err := cdp.Call(ctx, session, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return []frame{whole}
	}
	return descend(ctx, frame{target: info.TargetID, session: session}, tree.FrameTree)
}

func descend(ctx context.Context, f frame, tree *page.FrameTree) (frames []frame) {
	f.frame = tree.Frame.ID
	// A frame without a storage key, such as a sandboxed one, has no IndexedDB.
	if key, err := cdp.Call(ctx, f.session, storage.GetStorageKey, storage.GetStorageKeyParams{FrameID: f.frame}); err == nil {
		f.id.origin, f.id.partition = driver.SplitStorageKey(string(key.StorageKey))
		frames = append(frames, f)
	} else if f.id = (storageID{origin: tree.Frame.SecurityOrigin}); tree.Frame.ParentID == "" {
		frames = append(frames, f) // an older browser lacks the command
	}
	for _, child := range tree.ChildFrames {
		frames = append(frames, descend(ctx, f, child)...)
	}
	return frames
}
