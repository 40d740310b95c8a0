package page_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/idbdump/internal/page"
	"recached/internal/testtools/rig"
)

const origin = "https://app.example.test"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withText(text string) *idbdump.Database {
	row := idbdump.Row{Key: idbdump.NumberKey(1), Value: idbdump.Value{Kind: idbdump.Text, Data: text}}
	return (&idbdump.Database{Origin: origin, Name: "notes", Version: 1}).With("s", []idbdump.Row{row})
}

func TestScriptsHaveNoCommentsForTools(t *testing.T) {
	patch, err := page.PatchScript(idbdump.Edit{})
	check(t, err)
	for _, script := range []string{patch, page.ExportScript("d"), page.JobRunner()} {
		if start := strings.Index(script, "/*"); start >= 0 {
			t.Errorf("a script has %.60q", script[start:])
		}
	}
}

func TestTheExportScriptHasNoCodeThatWrites(t *testing.T) {
	for _, word := range []string{"readwrite", ".add(", ".put(", ".delete", "removeItem"} {
		if strings.Contains(page.ExportScript("d"), word) {
			t.Errorf("it has %s", word)
		}
	}
}

// awaitDump waits for the browser to finish a download, and reads it.
func awaitDump(t *testing.T, pattern string) *idbdump.Database {
	t.Helper()
	for range 1000 {
		paths, err := filepath.Glob(pattern)
		check(t, err)
		if len(paths) > 0 {
			text, err := os.ReadFile(paths[0])
			check(t, err)
			if db, err := idbdump.Read(strings.NewReader(string(text))); err == nil {
				return db
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("no dump was downloaded as", pattern)
	return nil
}

// openTab starts a browser, and returns a tab of the origin and the folder that it downloads to.
func openTab(t *testing.T) (tab *rig.Page, downloads string) {
	t.Helper()
	rig.RequireChromium(t)
	site := rig.NewSite()
	t.Cleanup(site.Close)
	downloads = t.TempDir()
	browser, err := rig.StartChromium(t.Context(), site, t.TempDir(), rig.LevelDB)
	check(t, err)
	t.Cleanup(browser.Kill)
	check(t, browser.Download(t.Context(), downloads))
	tab, err = browser.Open(t.Context(), origin, false)
	check(t, err)
	return tab, downloads
}

func TestAPatchThatHasWrittenItsRowsDoesNotSayThatNothingWasChanged(t *testing.T) {
	tab, _ := openTab(t)
	before, after := withText("old"), withText("new")
	check(t, tab.Load(t.Context(), before))
	_, err := tab.Eval(t.Context(), `localStorage.setItem("item", "value");
		Storage.prototype.removeItem = () => { throw new Error("blocked"); };
		console.error = (...parts) => { globalThis.printed = parts.join(" "); }; ""`)
	check(t, err)
	edit := idbdump.Diff(before, after)
	edit.RemoveItems = map[string]string{"item": "value"}
	patch, err := page.PatchScript(edit)
	check(t, err)

	if _, err := tab.Eval(t.Context(), patch); err == nil {
		t.Fatal("the patch did not fail")
	}
	printed, err := tab.Eval(t.Context(), "printed")
	check(t, err)
	if !strings.HasPrefix(printed, "recached: the rows were written") {
		t.Errorf("the console shows %q", printed)
	}
}

func TestAPatchSavesABackupWritesTextAsTextAndRunsOnlyOnce(t *testing.T) {
	tab, downloads := openTab(t)
	before, after := withText("old"), withText("`${1 + 1}` \\ é")
	check(t, tab.Load(t.Context(), before))

	patch, err := page.PatchScript(idbdump.Diff(before, after))
	check(t, err)
	_, err = tab.Eval(t.Context(), patch)
	check(t, err)
	if backup := awaitDump(t, filepath.Join(downloads, "notes-*-backup-*.json")); backup.Digest() != before.Digest() {
		t.Errorf("the backup holds %v", backup.Stores)
	}
	_, err = tab.Eval(t.Context(), patch)
	if err == nil || !strings.Contains(err.Error(), "s row 1 is no longer the same") {
		t.Errorf("the second run: got %v", err)
	}
	got, err := tab.Rows(t.Context(), "notes")
	check(t, err)
	if got.Digest() != after.Digest() {
		t.Errorf("the page reads %v", got.Stores)
	}
}
