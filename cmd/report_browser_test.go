package cmd_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// A reader looks at pages in a real browser. An error in it ends the test.
type reader struct {
	*user
	viewer rig.Viewer
	site   *rig.Site
}

const desktopWidth, phoneWidth, screenHeight = 1280, 360, 800

func TestThePageInRealBrowsers(t *testing.T) {
	rig.SkipIfShort(t)
	u := newUser(t)
	page := func(args ...string) []byte {
		return []byte(u.run(0, append([]string{"report", "-o", "-", simAt}, args...)...).out)
	}
	lostEdit := page("../fixtures/lost-edit")
	hostile := page(u.dump(hostileCache()))
	var large []byte
	if !rig.RaceDetectorOn {
		large = page(u.dump(sim.Large(100_000, 10_000)))
	}
	for _, b := range []struct {
		name       string
		start      func(context.Context, *rig.Site, string, bool) (rig.Viewer, error)
		dark       bool
		background string
	}{
		{"Chromium", rig.ViewInChromium, false, "rgb(246, 245, 242)"},
		{"Firefox", rig.ViewInFirefox, true, "rgb(19, 20, 23)"},
	} {
		t.Run(b.name, func(t *testing.T) {
			r := reader{user: newUser(t)}
			r.site = r.startSite()
			viewer, err := b.start(t.Context(), r.site, t.TempDir(), b.dark)
			rig.Require(t, err)
			t.Cleanup(viewer.Close)
			r.viewer = viewer

			r.open("/lost-edit", lostEdit)
			r.sees("getComputedStyle(document.body).backgroundColor", b.background)
			r.save("desktop.png", must(viewer.Screenshot(t.Context())))
			r.followsLinksAndSearchesByKeyboard()
			r.fitsAPhone()
			r.prints()
			r.open("/hostile", hostile)
			r.showsHostileTextAsText()
			r.fitsAPhone()
			if large != nil {
				r.opensALargePageQuickly(large, lostEdit)
			}
		})
	}
}

func (r reader) open(name string, page []byte) {
	r.Helper()
	address := r.site.Publish(name, page)
	r.ok(r.viewer.Resize(r.Context(), desktopWidth, screenHeight))
	r.ok(r.viewer.Visit(r.Context(), address))
}

// inPage gives an expression short names for what it needs.
const inPage = `((one, all, shown) => (%s))(
	(selector) => document.querySelector(selector),
	(selector) => [...document.querySelectorAll(selector)],
	(selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility()))`

func (r reader) eval(expression string) string {
	r.Helper()
	value, err := r.viewer.Eval(r.Context(), fmt.Sprintf(inPage, expression))
	r.ok(err)
	return value
}

// sees waits until an expression has a value, since a browser handles keys and links in its own time.
func (r reader) sees(expression, want string) {
	r.Helper()
	r.waitUntil(expression+" is "+want, func() bool { return r.eval(expression) == want })
}

func (r reader) typeIn(selector, text string) {
	r.Helper()
	r.eval(fmt.Sprintf("one(%q).focus()", selector))
	r.ok(r.viewer.Type(r.Context(), text))
}

func (r reader) followsLinksAndSearchesByKeyboard() {
	r.sees("one('h1').textContent", "2 edits will be lost at the next reconnect.")

	// From the last stop before the timeline, Tab reaches the first write that needs attention.
	r.typeIn(".to-do button", "\t")
	r.sees("one('.readout').textContent", "SET draft Launch moves to Monday · would be skipped · 14 Mar 2025, 09:01:00")
	r.ok(r.viewer.Type(r.Context(), "\n"))
	r.sees("document.activeElement.matches('#outbox tr:target') && document.activeElement.cells[0].textContent", "#2")
	r.ok(r.viewer.Type(r.Context(), "\t\n"))
	r.sees("shown('#keys [open] .after').map((cell) => cell.textContent.trim())",
		"absent,Launch is on Friday,Launch moves to Monday")

	r.typeIn("#keys input", "Todo")
	r.sees("shown('#keys .title code').map((name) => name.textContent)", "todo:1,todo:2")
	r.typeIn("#outbox input", "skipped incr")
	r.sees("shown('#outbox td.label').map((cell) => cell.textContent)", "#3")
	r.sees("one('#outbox [role=status]').textContent", "1 of 4 matches")

	// A finding leads to its row even if the search has hidden that.
	r.typeIn(".finding td.label a", "\n")
	r.sees("shown('#outbox tr:target td.label').map((cell) => cell.textContent)", "#2")
}

func (r reader) fitsAPhone() {
	r.eval("shown('details').map((details) => details.open = true)")
	r.ok(r.viewer.Resize(r.Context(), phoneWidth, screenHeight))
	r.sees("innerWidth", strconv.Itoa(phoneWidth))
	if overflow := r.eval("one('html').scrollWidth - one('html').clientWidth"); overflow != "0" {
		r.Errorf("the page is %s pixels too wide for a phone", overflow)
	}
	r.eval("one('#timeline').scrollIntoView()")
	r.save("phone.png", must(r.viewer.Screenshot(r.Context())))
}

func (r reader) prints() {
	pdf := must(r.viewer.Print(r.Context()))
	if !bytes.HasPrefix(pdf, []byte("%PDF")) {
		r.Errorf("printing gives %.20q", pdf)
	}
	r.save("print.pdf", pdf)
}

var screenshots = flag.String("screenshots", "", "save what the browsers show of report's page in this `folder`")

// save keeps a picture for a person to look at, under the names of the browser and of the page that it shows.
func (r reader) save(name string, picture []byte) {
	if *screenshots != "" {
		name = path.Base(r.Name()) + "-" + path.Base(r.eval("location.pathname")) + "-" + name
		r.ok(os.WriteFile(filepath.Join(*screenshots, name), picture, 0o600))
	}
}

// hostileText would run a script, load a file from the test's site, or turn the line around, if it were markup.
const hostileText = "</script></title>\"'><img src=/leak onerror=document.title=1><!--\u202e"

// hostileCache has that text wherever it can, and so many keys that the oldest is only in the index of the search.
func hostileCache() *idbdump.Database {
	w := sim.NewWorld(1)
	first := w.Load()
	first.Write("SET", "indexed"+hostileText, hostileText)
	first.Sync(1)
	for i := range 200 {
		first.Write("SET", fmt.Sprint("key", i), "v")
		first.Sync(1)
	}
	first.Session = "0" + hostileText
	first.Write("SET", hostileText, hostileText+strings.Repeat("W", 500))
	first.Write("SET", hostileText, "v", "EX", "60")
	first.Write(hostileText, hostileText)
	db := w.DB()
	db.Origin = "https://" + hostileText
	return db
}

func (r reader) showsHostileTextAsText() {
	visible := strings.ReplaceAll(hostileText, "\u202e", `\u202e`)
	r.sees("one('#keys .title code').textContent", visible)
	r.typeIn("#keys input", "indexed")
	r.sees("one('#keys .found code').textContent", "indexed"+visible)
	r.sees(`[all('img').length, document.title.startsWith('Sync report'), document.body.innerText.includes('\u202e')]`,
		"0,true,false")

	// Even markup that did get into the page could load nothing.
	r.sees(`new Promise((resolve) => {
		document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
		document.body.appendChild(new Image()).src = '/leak';
	})`, "img-src")
	host := must(url.Parse(r.eval("location.href"))).Host
	isToOtherHost := func(request string) bool { return !strings.HasPrefix(request, host) }
	requests := slices.DeleteFunc(r.site.Requests(), isToOtherHost)
	if !slices.Equal(requests, []string{host + "/lost-edit", host + "/hostile"}) {
		r.Errorf("the browser asked for %q", requests)
	}
}

// timeToOpen returns the milliseconds from asking for a page until it has loaded and been painted.
func (r reader) timeToOpen(name string, page []byte) int {
	r.open(name, page)
	// The second frame begins once the first has been painted.
	return must(strconv.Atoi(r.eval(`new Promise((resolve) =>
		requestAnimationFrame(() => requestAnimationFrame(() => resolve(Math.round(performance.now())))))`)))
}

// opensALargePageQuickly allows 2 s. On a machine so busy that a small page takes over a tenth of that,
// it allows ten times what the small page takes.
func (r reader) opensALargePageQuickly(large, small []byte) {
	const tries, limitMillis, smallPages = 5, 2000, 10
	for try := 1; ; try++ {
		smallMillis := r.timeToOpen(fmt.Sprint("/small-", try), small)
		millis := r.timeToOpen(fmt.Sprint("/large-", try), large)
		r.Logf("a page of %d bytes opened in %d ms, and a small one in %d ms", len(large), millis, smallMillis)
		if millis < max(limitMillis, smallPages*smallMillis) {
			break
		}
		if try == tries {
			r.Fatal("the large page never opened in time")
		}
	}
	r.sees("one('#outbox [role=status]').textContent", "Showing 20 of 10,000")
	r.typeIn("#outbox input", "#5,000")
	r.sees("shown('#outbox .found li').length + ', ' + one('#outbox [role=status]').textContent", "1, 1 of 10,000 matches")
	r.typeIn("#keys .more", "\n")
	r.sees("shown('#keys details').length", "200")
}
