package devtools

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
	"recached/internal/testtools/rig"
)

const origin = "https://app.example.test"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAJobsEndBecomesTheRightError(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for kind, want := range map[string]struct{ normally, afterCancel error }{
		"done":    {nil, nil},
		"partial": {idbdump.ErrUnconfirmed, idbdump.ErrUnconfirmed},
		"missing": {idbdump.ErrMissing, context.Canceled},
		"busy":    {idbdump.ErrBusy, context.Canceled},
	} {
		end := jobEnd{Kind: kind}
		if err := end.toError(t.Context()); !errors.Is(err, want.normally) {
			t.Errorf("%s: got %v", kind, err)
		}
		if err := end.toError(cancelled); !errors.Is(err, want.afterCancel) {
			t.Errorf("%s after Ctrl-C: got %v", kind, err)
		}
	}
}

func TestWhichOriginsHaveStorageAndCanGetABlankPage(t *testing.T) {
	for origin, want := range map[string]struct{ storage, blank bool }{
		"http://localhost:5173":  {storage: true, blank: true},
		"chrome-extension://abc": {storage: true},
		"chrome://settings":      {},
		"://":                    {},
		"null":                   {},
	} {
		if hasStorage(origin) != want.storage || CanOpenBlank(origin) != want.blank {
			t.Errorf("%s: want %+v", origin, want)
		}
	}
}

// notes returns a database with bytes under array keys, which travel as packs.
func notes(texts ...string) *idbdump.Database {
	var rows []idbdump.Row
	for i, text := range texts {
		key := idbdump.ArrayKey(idbdump.StringKey("tab"), idbdump.NumberKey(float64(i)))
		rows = append(rows, idbdump.Row{Key: key, Value: idbdump.Value{Kind: idbdump.Bytes, Data: text}})
	}
	return (&idbdump.Database{Origin: origin, Name: "notes", Version: 1}).With("s", rows)
}

func TestInARunningBrowser(t *testing.T) {
	rig.RequireChromium(t)
	ctx := t.Context()
	site := rig.NewSite()
	t.Cleanup(site.Close)
	started, err := rig.StartChromium(ctx, site, t.TempDir(), rig.LevelDB)
	check(t, err)
	t.Cleanup(started.Kill)
	tab, err := started.Open(ctx, origin, false)
	check(t, err)
	before := notes("one", "", "\xff")
	check(t, tab.Load(ctx, before))
	browser, err := Connect(ctx, started.Conn)
	check(t, err)
	browser.LocalStorageSuffixes = []string{".lock"}
	open, err := browser.OpenStorage(ctx)
	if err != nil || len(open) != 1 || open[0].Info().Label() != origin {
		t.Fatalf("got %v, %v", open, err)
	}
	storage := open[0]
	tabHolds := func(t *testing.T, want *idbdump.Database) {
		t.Helper()
		got, err := tab.Rows(ctx, "notes")
		check(t, err)
		if got.Digest() != want.Digest() {
			t.Errorf("the page reads %v", got.Stores)
		}
	}

	t.Run("a read gives the rows and only the items asked for", func(t *testing.T) {
		_, err := tab.Eval(ctx, `Object.assign(localStorage, { "a.lock": "1", token: "secret" })`)
		check(t, err)
		got, err := storage.Read(ctx, "notes")
		check(t, err)
		if got.Digest() != before.Digest() || !maps.Equal(got.Page.LocalStorage, map[string]string{"a.lock": "1"}) {
			t.Errorf("got %v and %v", got.Stores, got.Page.LocalStorage)
		}
	})
	t.Run("a read creates no database", func(t *testing.T) {
		if _, err := storage.Read(ctx, "other"); !errors.Is(err, idbdump.ErrMissing) {
			t.Errorf("got %v", err)
		}
		if listed, err := storage.Catalog(ctx); err != nil || len(listed) != 1 {
			t.Errorf("got %v, %v", listed, err)
		}
	})
	t.Run("an edit of other rows than are there changes nothing", func(t *testing.T) {
		for _, read := range []*idbdump.Database{notes("one", "", "x"), notes("one", "", "\xff", "gone")} {
			err := storage.Apply(ctx, read, idbdump.Diff(read, notes("new")), driver.Options{})
			if !errors.Is(err, idbdump.ErrBusy) {
				t.Errorf("got %v", err)
			}
		}
		tabHolds(t, before)
	})
	t.Run("an open tab stops an edit that needs it closed", func(t *testing.T) {
		edit := idbdump.Diff(before, notes())
		edit.Alone = "A tab would not see this."
		if err := storage.Apply(ctx, before, edit, driver.Options{}); !errors.Is(err, driver.ErrTabsOpen) {
			t.Errorf("got %v", err)
		}
		tabHolds(t, before)
	})
	t.Run("an edit keeps a row that was added meanwhile", func(t *testing.T) {
		read := notes("one", "")
		check(t, storage.Apply(ctx, read, idbdump.Diff(read, notes("1", "2")), driver.Options{}))
		tabHolds(t, notes("1", "2", "\xff"))
	})
	t.Run("with no tab, the storage is reached without a request to the app", func(t *testing.T) {
		check(t, tab.Close(ctx))
		site.Requests()
		blank := browser.StorageOf(origin)
		defer blank.Close()
		got, err := blank.Read(ctx, "notes")
		check(t, err)
		requests := strings.Join(site.Requests(), " ")
		if len(got.Rows("s")) != 3 || strings.Contains(requests, "app.example.test") {
			t.Errorf("got %v after the requests %s", got.Stores, requests)
		}
	})
}
