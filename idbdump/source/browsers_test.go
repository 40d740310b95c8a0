package source_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/testtools/rig"
)

const pageOrigin = "http://app.example.test"

// A browser starts on a profile with one page at pageOrigin. Calling kill ends it without warning.
type browser struct {
	name  string
	start func(t *testing.T, profile string) (page *rig.Page, kill func())
	// storage is the folder in a profile that holds IndexedDB.
	storage string
}

func eachBrowser(t *testing.T, test func(*testing.T, browser)) {
	for _, b := range []browser{
		{"LevelDB", chromium(rig.LevelDB), "Default/IndexedDB"},
		{"SQLite", chromium(rig.SQLite), "Default/IndexedDB"},
		{"Firefox", firefox, "storage/default/http+++app.example.test"},
	} {
		t.Run(b.name, func(t *testing.T) { test(t, b) })
	}
}

func chromium(format rig.Format) func(*testing.T, string) (*rig.Page, func()) {
	return func(t *testing.T, profile string) (*rig.Page, func()) {
		started, err := rig.StartChromium(t.Context(), newSite(t), profile, format)
		rig.Require(t, err)
		t.Cleanup(started.Kill)
		page, err := started.Open(t.Context(), pageOrigin, false)
		check(t, err)
		return page, started.Kill
	}
}

// firefox moves the rig's page to pageOrigin, since the site's own port differs after a restart.
func firefox(t *testing.T, profile string) (*rig.Page, func()) {
	site := newSite(t)
	page, _, err := rig.StartFirefox(site, profile, t.TempDir())
	rig.Require(t, err)
	kill := func() { check(t, page.Close(context.Background())) }
	t.Cleanup(kill)
	// The page leaves when it would ask for the next script, so that its answer to this one is not lost.
	eval(t, page, `{
  const send = fetch;
  const leave = () => new Promise(() => { location = "`+pageOrigin+`/#obey"; });
  fetch = (url, options) => url === "/next" ? leave() : send(url, options);
}`)
	deadline := time.Now().Add(time.Minute)
	for !slices.Contains(site.Requests(), "app.example.test/next") {
		time.Sleep(20 * time.Millisecond)
		if time.Now().After(deadline) {
			t.Fatal("Firefox did not load the page")
		}
	}
	return page, kill
}

func newSite(t *testing.T) *rig.Site {
	rig.SkipIfShort(t)
	site := rig.NewSite()
	t.Cleanup(site.Close)
	return site
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eval(t *testing.T, page *rig.Page, script string) string {
	t.Helper()
	value, err := page.Eval(t.Context(), script)
	check(t, err)
	return value
}

// readOne reads the one database that a query means.
func readOne(ctx context.Context, query source.Query) (*idbdump.Database, error) {
	found, err := source.Find(ctx, query)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	cache, err := found.One()
	if err != nil {
		return nil, err
	}
	return cache.Read(ctx)
}
