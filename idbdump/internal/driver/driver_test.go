package driver_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"recached/idbdump"
	"recached/idbdump/internal/driver"
)

// withRows returns a database whose object store "s" has the texts under the keys 0, 1, and so on.
func withRows(texts ...string) *idbdump.Database {
	var rows []idbdump.Row
	for i, text := range texts {
		value := idbdump.Value{Kind: idbdump.Text, Data: text}
		rows = append(rows, idbdump.Row{Key: idbdump.NumberKey(float64(i)), Value: value})
	}
	return (&idbdump.Database{Name: "d", Version: 1}).With("s", rows)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSplitStorageKey(t *testing.T) {
	for key, want := range map[string][2]string{
		"https://a.test/":                   {"https://a.test", ""},
		"http://a.test:81/^0https://b.test": {"http://a.test:81", "^0https://b.test"},
		"file:///":                          {"file://", ""},
	} {
		origin, partition := driver.SplitStorageKey(key)
		if [2]string{origin, partition} != want {
			t.Errorf("%s: got %q and %q", key, origin, partition)
		}
	}
}

func TestOpenTabsStopOnlyAnEditThatNeedsThemClosed(t *testing.T) {
	edit := idbdump.Edit{Origin: "https://a.test", Alone: "A tab would not see this."}
	err := driver.Status{OpenTabs: 2}.Allow(edit)
	const want = "2 tabs of https://a.test are open. A tab would not see this. Close the tabs first"
	if !errors.Is(err, idbdump.ErrBusy) || !errors.Is(err, driver.ErrTabsOpen) || err.Error() != want {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(driver.Status{}.Allow(edit), driver.Status{OpenTabs: 2}.Allow(idbdump.Edit{})); err != nil {
		t.Error(err)
	}
}

func TestCheckResultAcceptsOnlyThePlannedDatabase(t *testing.T) {
	want := withRows("a", "b")
	newer := withRows("a", "b")
	newer.Version++
	damaged := withRows("a", "b")
	damaged.Damage = []idbdump.Damage{{Problem: "cut short"}}
	for _, got := range []*idbdump.Database{withRows("a"), withRows("a", "x"), withRows("a", "b", "c"), newer, damaged} {
		if driver.CheckResult(got, want) == nil {
			t.Errorf("accepted %+v", got)
		}
	}
	if err := driver.CheckResult(withRows("a", "b"), want); err != nil {
		t.Error(err)
	}
}

func TestCheckSharedResultNeedsOneEditedRowToDiffer(t *testing.T) {
	before := withRows("a", "b")
	edit := idbdump.Diff(before, withRows("x", "y"))
	if err := driver.CheckSharedResult(withRows("a", "y", "from the app"), before, edit); err != nil {
		t.Error(err)
	}
	if driver.CheckSharedResult(withRows("a", "b", "from the app"), before, edit) == nil {
		t.Error("the app's own write was taken for the edit")
	}
}

func TestRepairNameFindsOneFlippedBitButNotTwo(t *testing.T) {
	matches := func(name []byte) bool { return string(name) == "mail" }
	for stored, want := range map[string]string{"maim": "mail", "Mail": "mail", "Maim": "", "": ""} {
		if got := driver.RepairName([]byte(stored), matches); string(got) != want {
			t.Errorf("%q: got %q", stored, got)
		}
	}
}

func TestAddStoreRenamesASecondOfTheSameName(t *testing.T) {
	db := withRows("a")
	name := driver.AddStore(db, idbdump.Store{Name: "s"}, "file")
	if name != "s (1)" || len(db.Rows("s")) != 1 || len(db.Damage) != 1 {
		t.Errorf("got %q in %+v", name, db)
	}
}

func TestDamageIsReadAgainOnlyWhileTheFilesChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	content := ""
	reads := 0
	_, err := driver.ReadUntilStable(t.Context(), []string{path}, func() (int, bool, error) {
		reads++
		if reads <= 2 {
			content += "x"
			write(t, path, content)
		}
		return reads, true, nil
	})
	if reads != 3 || err != nil {
		t.Errorf("read %d times, and got %v", reads, err)
	}
}

func TestABrowserThatNeverStopsWritingIsBusy(t *testing.T) {
	t.Parallel()
	_, err := driver.ReadUntilStable(t.Context(), nil, func() (int, bool, error) {
		return 0, false, driver.ErrConcurrentWrite
	})
	if !errors.Is(err, idbdump.ErrBusy) || !errors.Is(err, driver.ErrNeedsRunningBrowser) {
		t.Errorf("got %v", err)
	}
}

func TestAFileIsLoadedAgainOnlyAfterAChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	write(t, path, "one")
	loads := 0
	load := func(context.Context) (*idbdump.Database, error) {
		loads++
		return withRows(), nil
	}
	file, err := driver.OpenFile(t.Context(), driver.Info{}, []string{path, path + "-wal"}, load)
	if err != nil {
		t.Fatal(err)
	}
	for i, change := range []func(){func() {}, func() { write(t, path+"-wal", "two") }, file.Invalidate} {
		change()
		if _, err := file.Read(t.Context(), "d"); err != nil || loads != i+1 {
			t.Errorf("step %d: loaded %d times, and got %v", i, loads, err)
		}
	}
	if _, err := file.Read(t.Context(), "other"); !errors.Is(err, idbdump.ErrMissing) {
		t.Errorf("another name: got %v", err)
	}
}
