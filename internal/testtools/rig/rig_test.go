package rig

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
)

// sampleDump has each kind of value, and an object store with a key path.
const sampleDump = `{"format": "idbdump/1", "origin": "https://app.example.test", "database": "sample", "version": 2,
	"schemas": {"items": {"key_path": "id"}},
	"stores": {
		"empty": [],
		"items": [{"key": 7, "value": {"json": {"id":7}}}],
		"rows": [
			{"key": 1, "value": {"base64": "AP8="}},
			{"key": "a", "value": {"text": "歯"}},
			{"key": [1, "b"], "value": {"text": ""}}]}}`

func sample(t *testing.T) *idbdump.Database {
	t.Helper()
	db, err := idbdump.Read(strings.NewReader(sampleDump))
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestSplitRowsKeepsEveryRowOnce(t *testing.T) {
	db := sample(t)
	for limit, wantParts := range map[int]int{1: 3, 2: 2, 3: 1, 4: 1} {
		parts := splitRows(db, limit)
		if len(parts) != wantParts {
			t.Errorf("with the limit %d, there are %d parts, want %d", limit, len(parts), wantParts)
		}
		for _, store := range db.Stores {
			var joined []idbdump.Row
			for _, part := range parts {
				joined = append(joined, part.Rows(store.Name)...)
			}
			if !slices.Equal(joined, store.Rows) {
				t.Errorf("with the limit %d, the parts of %s hold %v", limit, store.Name, joined)
			}
		}
	}
	if len(splitRows(&idbdump.Database{}, 1)) != 1 {
		t.Error("a database without rows has no part, so it would never be created")
	}
}

func TestTheSiteServesAnyHostAndRecordsEachRequestOnce(t *testing.T) {
	site := NewSite()
	defer site.Close()
	site.setPayload([]byte("rows"))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, site.https.URL+"/payload", nil)
	request.Host = "app.example.test"
	response, err := site.https.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || string(body) != "rows" {
		t.Errorf("got %q and the error %v", body, err)
	}
	first := site.Requests()
	second := site.Requests()
	if !slices.Equal(first, []string{"app.example.test/payload"}) || len(second) > 0 {
		t.Errorf("the requests are %q, and then %q", first, second)
	}
}

// checkPage checks that a page reads back the rows that it was given, and that it reports a script's error.
func checkPage(t *testing.T, page *Page) {
	t.Helper()
	want := sample(t)
	Require(t, page.Load(t.Context(), want))
	got, err := page.Rows(t.Context(), want.Name)
	Require(t, err)
	if got.Digest() != want.Digest() {
		t.Errorf("the page reads %+v, want %+v", got, want)
	}
	_, err = page.Eval(t.Context(), `Promise.reject(new Error("no luck"))`)
	if err == nil || err.Error() != "Error: no luck" {
		t.Errorf("a script that fails gave %v", err)
	}
}

func TestChromiumWritesTheFormatThatItIsGiven(t *testing.T) {
	RequireChromium(t)
	folders := map[Format]string{
		LevelDB: "https_app.example.test_0.indexeddb.leveldb",
		SQLite:  "https_app.example.test_0",
	}
	for format, folder := range folders {
		t.Run(string(format), func(t *testing.T) {
			site := NewSite()
			defer site.Close()
			userData := t.TempDir()
			browser, err := StartChromium(t.Context(), site, userData, format)
			Require(t, err)
			defer browser.Kill()
			page, err := browser.Open(t.Context(), "https://app.example.test", false)
			Require(t, err)
			checkPage(t, page)
			written, _ := filepath.Glob(filepath.Join(userData, "Default", "IndexedDB", "*"))
			if len(written) != 1 || filepath.Base(written[0]) != folder {
				t.Errorf("the browser wrote %v, want %s", written, folder)
			}
		})
	}
}

func TestFirefoxRunsThePage(t *testing.T) {
	SkipIfShort(t)
	site := NewSite()
	defer site.Close()
	page, _, err := StartFirefox(site, t.TempDir(), t.TempDir())
	Require(t, err)
	defer func() { Require(t, page.Close(t.Context())) }()
	checkPage(t, page)
}
