package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json"

	"recached/idbdump"
	"recached/internal/browsers"
	"recached/internal/chrome"
	"recached/internal/files"
)

// A Format is one of Chromium's ways to keep IndexedDB on disk.
type Format string

// The formats.
const (
	LevelDB Format = "LevelDB"
	SQLite  Format = "SQLite"
)

// Formats lists both.
var Formats = []Format{LevelDB, SQLite}

// ErrNotInstalled means that a program is not on this machine.
var ErrNotInstalled = errors.New("is not installed")

// ChromiumInstalled fails if there is no browser of that family.
func ChromiumInstalled() error {
	if program, _ := browsers.ProgramFor(os.Getenv, ""); program == "" {
		return fmt.Errorf("chromium %w", ErrNotInstalled)
	}
	return nil
}

// A Chromium is a browser in which every name leads to a site.
type Chromium struct {
	*chrome.Browser
	site              *Site
	program, userData string
	removeTemp        func()
}

// StartChromium starts a browser on a user-data directory. It can reach nothing but the site.
func StartChromium(ctx context.Context, site *Site, userData string, format Format, flags ...string) (*Chromium, error) {
	if err := ChromiumInstalled(); err != nil {
		return nil, err
	}
	program, _ := browsers.ProgramFor(os.Getenv, "")
	stage := map[Format]string{LevelDB: "UseLevelDbOnly", SQLite: "UseSqliteForNewStores"}[format]
	temp, removeTemp, err := files.MakeTempDir("")
	if err != nil {
		return nil, err
	}
	started, err := chrome.Launch(ctx, program, userData, temp, append(flags, "--ignore-certificate-errors", "--disable-background-timer-throttling", "--enable-features=IdbSqliteOnDiskRollout:stage/"+stage,
		fmt.Sprintf("--host-resolver-rules=MAP *:443 %s, MAP * %s", site.secure.Listener.Addr(), site.plain.Listener.Addr()))...)
	if err != nil {
		removeTemp()
		return nil, err
	}
	return &Chromium{started, site, program, userData, sync.OnceFunc(removeTemp)}, nil
}

// Quit lets the browser close its files and exit, and removes its temporary files.
func (c *Chromium) Quit(ctx context.Context) error {
	defer c.removeTemp()
	return c.Browser.Quit(ctx)
}

// Kill ends the browser at once, and removes its temporary files. It may be called again.
func (c *Chromium) Kill() {
	c.Browser.Kill()
	c.removeTemp()
}

// Download makes the browser save its downloads in a folder.
func (c *Chromium) Download(ctx context.Context, dir string) error {
	_, err := cdp.Call(ctx, c, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	return err
}

// A Page is a tab that shows the rig's page.
type Page struct {
	site *Site
	// Eval runs a script, waits for its value, and returns that as text.
	Eval func(ctx context.Context, script string) (string, error)
	// Freeze stops the tab, as a browser does with one that has long been hidden. It is nil in Firefox.
	Freeze func(ctx context.Context) error
	// Close closes the tab.
	Close func(ctx context.Context) error
}

// Open opens a tab at an origin. With private set, it is in a window that writes no files.
func (c *Chromium) Open(ctx context.Context, origin string, private bool) (*Page, error) {
	create := target.CreateTargetParams{URL: origin + "/"}
	if private {
		made, err := cdp.Call(ctx, c, target.CreateBrowserContext, target.CreateBrowserContextParams{})
		if create.BrowserContextID = made.BrowserContextID; err != nil {
			return nil, err
		}
	}
	tab, err := cdp.Call(ctx, c, target.CreateTarget, create)
	if err != nil {
		return nil, err
	}
	session, err := c.Attach(ctx, tab.TargetID)
	if err != nil {
		return nil, err
	}
	page := &Page{
		site: c.site,
		Eval: func(ctx context.Context, script string) (string, error) { return evaluate(ctx, session, script) },
		Freeze: func(ctx context.Context) error {
			_, err := cdp.Call(ctx, session, cdppage.SetWebLifecycleState, cdppage.SetWebLifecycleStateParams{State: "frozen"})
			return err
		},
		Close: func(ctx context.Context) error {
			_, err := cdp.Call(ctx, c, target.CloseTarget, target.CloseTargetParams(tab))
			for err == nil { // until it is gone
				if _, gone := cdp.Call(ctx, c, target.GetTargetInfo, target.GetTargetInfoParams(tab)); gone != nil {
					break
				}
				time.Sleep(5 * time.Millisecond)
			}
			return err
		},
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if ready, _ := call(ctx, session, "typeof obey"); ready == "function" { // it fails while the page is loading
			return page, nil
		}
	}
	return nil, fmt.Errorf("%s did not load", origin)
}

// evaluate polls, since a script may take longer than one command may.
func evaluate(ctx context.Context, session *chrome.Session, script string) (string, error) {
	quoted, err := json.Marshal(script)
	if err != nil {
		return "", err
	}
	wait := "Promise.race([globalThis.running, new Promise((resolve) => setTimeout(resolve, 5000, ''))])"
	outcome, err := call(ctx, session, fmt.Sprintf("globalThis.running = Promise.resolve().then(() => (0, eval)(%s)).then((v) => `+${v}`, (e) => `-${e}`); %s", quoted, wait))
	for outcome == "" && err == nil {
		outcome, err = call(ctx, session, wait)
	}
	if err != nil {
		return "", err
	}
	return signed(outcome)
}

func signed(outcome string) (string, error) {
	if value, succeeded := strings.CutPrefix(outcome, "+"); succeeded {
		return value, nil
	}
	return "", errors.New(strings.TrimPrefix(outcome, "-"))
}

func call(ctx context.Context, session *chrome.Session, expression string) (text string, _ error) {
	reply, err := cdp.Call(ctx, session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, AwaitPromise: new(true), ReturnByValue: new(true), UserGesture: new(true)})
	if err != nil {
		return "", err
	}
	err = json.Unmarshal(reply.Result.Value, &text)
	return text, err
}

// Load writes a database from the page.
func (p *Page) Load(ctx context.Context, db *idbdump.Database) error {
	const portion = 50_000 // a page cannot hold a million rows as one string
	for start, more := 0, true; more; start += portion {
		part := db
		more = false
		for _, store := range db.Stores {
			part = part.With(store.Name, store.Rows[min(start, len(store.Rows)):min(start+portion, len(store.Rows))])
			more = more || len(store.Rows) > start+portion
		}
		var dump bytes.Buffer
		if err := idbdump.Write(&dump, part); err != nil {
			return err
		}
		p.site.offer(dump.Bytes())
		if _, err := p.Eval(ctx, "loadPayload()"); err != nil {
			return err
		}
	}
	return nil
}

// Rows returns a database as the browser itself reads it.
func (p *Page) Rows(ctx context.Context, name string) (*idbdump.Database, error) {
	dump, err := p.Eval(ctx, fmt.Sprintf("ownRows(%q)", name))
	if err != nil {
		return nil, err
	}
	return idbdump.Read(strings.NewReader(dump))
}

// MakeProfile has a browser write databases into a user-data directory, and quit.
func MakeProfile(ctx context.Context, site *Site, userData string, format Format, databases ...*idbdump.Database) error {
	c, err := StartChromium(ctx, site, userData, format)
	if err != nil {
		return err
	}
	defer c.Kill()
	for _, db := range databases {
		page, err := c.Open(ctx, db.Origin, false)
		if err != nil {
			return err
		}
		if err := errors.Join(page.Load(ctx, db), page.Close(ctx)); err != nil {
			return err
		}
	}
	return c.Quit(ctx)
}
