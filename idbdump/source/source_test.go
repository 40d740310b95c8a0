package source_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/idbdump/source"
	"recached/internal/files"
)

const (
	recorded     = "../../fixtures/recorded/"
	twoTabs      = recorded + "profiles/two-tabs"
	twoTabsDump  = twoTabs + ".dump.json"
	mobileFile   = recorded + "mobile/recached.db"
	recordedSite = "https://app.example.test"
)

func find(t *testing.T, query source.Query) *source.Found {
	t.Helper()
	query.Name = "recached"
	found, err := source.Find(t.Context(), query)
	check(t, err)
	t.Cleanup(found.Close)
	return found
}

func findOne(t *testing.T, query source.Query) *source.Cache {
	t.Helper()
	cache, err := find(t, query).One()
	check(t, err)
	return cache
}

func copyOf(t *testing.T, path string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), filepath.Base(path))
	check(t, files.Copy(path, copied))
	return copied
}

// zipOf returns a zip that holds a copy of a file or a folder.
func zipOf(t *testing.T, path string) string {
	t.Helper()
	var content bytes.Buffer
	writer := zip.NewWriter(&content)
	check(t, writer.AddFS(os.DirFS(filepath.Dir(copyOf(t, path)))))
	check(t, writer.Close())
	archive := filepath.Join(t.TempDir(), "sent.zip")
	check(t, os.WriteFile(archive, content.Bytes(), 0o600))
	return archive
}

// environment returns a Getenv that knows only the given names and values.
func environment(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

func TestEachFormatIsFoundAsItIsAndInAZip(t *testing.T) {
	for path, format := range map[string]string{
		twoTabs:                         "Chromium SQLite",
		recorded + "profiles/sdk-0.2.1": "Chromium LevelDB",
		recorded + "firefox-large":      "Firefox",
		mobileFile:                      "mobile SQLite",
		twoTabsDump:                     "dump file",
		recorded + "playwright-storage-state.json": "Playwright storage state",
	} {
		direct := find(t, source.Query{Path: path}).Caches
		archive := zipOf(t, path)
		zipped := find(t, source.Query{Path: archive}).Caches
		if len(direct) == 0 || len(zipped) != len(direct) {
			t.Fatalf("%s: found %d caches, and %d in a zip", path, len(direct), len(zipped))
		}
		if direct[0].Format != format || zipped[0].Format != format {
			t.Errorf("%s is taken for %s, and in a zip for %s", path, direct[0].Format, zipped[0].Format)
		}
		if zipped[0].Writable || !strings.HasPrefix(zipped[0].Path, archive) {
			t.Errorf("%s in a zip: got %+v", path, zipped[0])
		}
	}
}

func TestADumpFromAStreamCanBeReadAfterClose(t *testing.T) {
	dump, err := os.ReadFile(twoTabsDump)
	check(t, err)
	found := find(t, source.Query{Path: "-", Stdin: bytes.NewReader(dump)})
	found.Close()
	db, err := found.Caches[0].Read(t.Context())
	check(t, err)
	if len(db.Rows("outbox")) != 5 || found.Caches[0].Path != "standard input" {
		t.Errorf("got %d pending writes from %s", len(db.Rows("outbox")), found.Caches[0].Path)
	}
}

func TestAnOriginMayBeTypedInSeveralWays(t *testing.T) {
	for _, typed := range []string{"https://App.Example.test:443/inbox", "APP.example.test/", " " + recordedSite} {
		cache := findOne(t, source.Query{Path: recorded + "profiles/sqlite-mixed", Origin: typed})
		if cache.Origin != recordedSite {
			t.Errorf("%q chose %s", typed, cache.Origin)
		}
	}
}

func TestSeveralCachesOrNoneGiveTheFacts(t *testing.T) {
	_, err := find(t, source.Query{Path: recorded + "profiles/sqlite-mixed"}).One()
	several, ok := errors.AsType[*source.AmbiguousError](err)
	if !ok || len(several.Caches) != 2 || !errors.Is(err, idbdump.ErrUsage) {
		t.Errorf("two caches: got %v", err)
	}
	_, err = find(t, source.Query{Path: twoTabs, Origin: "https://other.test"}).One()
	none, ok := errors.AsType[*source.NotFoundError](err)
	if !ok || strings.Join(none.OtherOrigins, " ") != recordedSite || !errors.Is(err, idbdump.ErrMissing) {
		t.Errorf("another origin: got %v", err)
	}
}

func TestErrorsSayByTheirTypeWhatToDoAndNameNoFlag(t *testing.T) {
	ctx := t.Context()
	findError := func(query source.Query) error {
		_, err := source.Find(ctx, query)
		return err
	}
	changeError := func(path string, options source.Options) error {
		cache := findOne(t, source.Query{Path: path, Getenv: environment("ProgramFiles", t.TempDir())})
		change, err := cache.Begin(ctx, options)
		if err != nil {
			return err
		}
		return change.Apply(ctx, idbdump.Diff(change.Before, change.Before.With("outbox", nil)))
	}
	_, noFiles := findOne(t, source.Query{Path: twoTabsDump}).Remnants(ctx, nil)
	_, bareHost := find(t, source.Query{Path: t.TempDir()}).OneOrNew(ctx, "app.example.test")
	noBrowser := source.Options{Browser: filepath.Join(t.TempDir(), "missing")}
	for _, c := range []struct{ got, want error }{
		{findError(source.Query{Path: "no/such/path"}), source.ErrBadPath},
		{findError(source.Query{CDP: "nonsense"}), source.ErrNoConnection},
		{findError(source.Query{Path: twoTabs, LocalStorageSuffixes: []string{""}}), idbdump.ErrUsage},
		{noFiles, source.ErrNeedsKeptFolder},
		{bareHost, source.ErrNeedsOrigin},
		{changeError(zipOf(t, twoTabs), source.Options{}), source.ErrReadOnly},
		{changeError(recorded+"firefox-large", source.Options{}), source.ErrReadOnly},
		{changeError(copyOf(t, twoTabsDump), source.Options{Backup: twoTabsDump}), source.ErrNeedsOtherBackup},
		{changeError(copyOf(t, twoTabs), noBrowser), source.ErrNeedsOtherBrowser},
	} {
		if !errors.Is(c.got, c.want) || strings.Contains(c.got.Error(), " --") {
			t.Errorf("got %v, want %q", c.got, c.want)
		}
	}
}

func TestTheQueryGivesTheTimeAndTheStateFolder(t *testing.T) {
	state := t.TempDir()
	now := time.Date(2031, 2, 3, 4, 5, 6, 0, time.UTC)
	query := source.Query{Now: func() time.Time { return now }, Getenv: environment("XDG_STATE_HOME", state)}
	query.Path = twoTabs
	cache := findOne(t, query)
	backup, err := source.DefaultBackup(cache, "repair")
	check(t, err)
	want := filepath.Join(state, "recached", "backups", "20310203T040506Z-app.example.test-repair-")
	if !strings.HasPrefix(backup, want) {
		t.Errorf("the backup is %s", backup)
	}
	if got := cache.Captured(&idbdump.Database{}).CapturedAt; !got.Equal(now) {
		t.Errorf("a profile's rows are dated %v", got)
	}

	query.Path = twoTabsDump
	query.Getenv = environment()
	dump := findOne(t, query)
	if got := dump.Captured(&idbdump.Database{}).CapturedAt; !got.IsZero() {
		t.Errorf("a dump's rows got the new date %v", got)
	}
	if _, err := source.DefaultBackup(dump, "repair"); !errors.Is(err, source.ErrNeedsOtherBackup) {
		t.Errorf("without a home folder: got %v", err)
	}
}

func TestAChangeSavesABackupUnlessTheCacheChangedMeanwhile(t *testing.T) {
	path := copyOf(t, twoTabsDump)
	begin := func(backup string) *source.Change {
		cache := findOne(t, source.Query{Path: path, Getenv: environment("XDG_STATE_HOME", t.TempDir())})
		change, err := cache.Begin(t.Context(), source.Options{Backup: backup})
		check(t, err)
		return change
	}
	first, late := begin(path+".first"), begin(path+".late")
	check(t, first.Apply(t.Context(), idbdump.Diff(first.Before, first.Before.With("outbox", nil))))
	err := late.Apply(t.Context(), idbdump.Diff(late.Before, late.Before.With("wal", nil)))
	if !errors.Is(err, idbdump.ErrBusy) || files.Exists(path+".late") {
		t.Errorf("the late change: got %v, or it left a backup", err)
	}
	for file, pending := range map[string]int{path: 0, path + ".first": 5} {
		db, err := readOne(t.Context(), source.Query{Path: file, Name: "recached"})
		check(t, err)
		if len(db.Rows("outbox")) != pending || len(db.Rows("wal")) != 22 {
			t.Errorf("%s has %d pending writes and %d log rows", file, len(db.Rows("outbox")), len(db.Rows("wal")))
		}
	}
}
