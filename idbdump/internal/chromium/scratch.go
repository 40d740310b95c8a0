package chromium

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/internal/browsers"
	"recached/internal/chrome"
	"recached/internal/fault"
	"recached/internal/files"
)

// restartAbove is the size from which a LevelDB is worth one more start, which packs its log
// and drops what was deleted.
const restartAbove = 32 << 10

// A scratch is a throwaway profile that holds a copy of one store, as its origin's first-party store.
type scratch struct {
	original, store       *Store
	root, origin, program string
	options               driver.Options
	remove                func()
}

func errNoOrigin(s *Store) error {
	return fault.Errorf(idbdump.ErrUsage, "the origin of %s is not known from its path; name the whole profile instead", s.site.Path)
}

func newScratch(original *Store, origin string, options driver.Options) (*scratch, error) {
	if origin == "" {
		return nil, errNoOrigin(original)
	}
	if !devtools.BlankWorks(origin) {
		return nil, fault.Mark(fault.Errorf(idbdump.ErrUsage, "the storage of %s can be changed only while its own browser is running", origin), driver.ErrNeedsRunningBrowser)
	}
	program, install := options.Browser, browsers.Install{}
	if program == "" {
		if program, install = browsers.ProgramFor(options.Getenv, cmp.Or(original.Profile(), original.dir)); program == "" {
			return nil, fault.Errorf(driver.ErrNeedsOtherBrowser, "changing a closed profile needs Chromium, Chrome, Edge or Brave, and none was found. Install one")
		}
	}
	if policy := browsers.UserDataPolicy(options.Getenv, program); policy != "" {
		return nil, fault.Errorf(driver.ErrNeedsOtherBrowser, "%s sets the policy UserDataDir, under which %s could start on your own profile and not on a temporary copy", policy, filepath.Base(program))
	}
	root, remove, err := files.Scratch(install.TempDir)
	if err != nil {
		return nil, noRoom(cmp.Or(install.TempDir, os.TempDir()), err)
	}
	store := &Store{layout: layout{original.format, filepath.Join(root, "Default", storesFolder), original.format.partNames(identifier(origin))}}
	return &scratch{original, store, root, origin, program, options, remove}, nil
}

// change leaves the scratch store holding after, beside the origin's other databases.
func (w *scratch) change(ctx context.Context, before, after *idbdump.Database, edit idbdump.Edit, around invariants) error {
	// The browser never sees other databases' own files, since merely listing them can rewrite them.
	apart := w.store.format.otherDatabaseFiles(w.original, before.Name)
	shared, rebuild := len(around.others) > 0 && len(apart) == 0, worthRebuilding(before, after, edit)
	if shared && len(before.Damage) > 0 {
		return fault.Errorf(driver.ErrNeedsFreshStore, "the store is damaged and also holds other databases, which a browser could erase on opening it. Save the cache as a dump, and load that into another profile")
	}
	if shared || !rebuild {
		w.options.Report("Copying the store")
		if err := w.copyIn(func(name string) bool { return !slices.Contains(apart, name) }); err != nil {
			return err
		}
	}
	if rebuild {
		edit = idbdump.Diff(&idbdump.Database{Origin: w.origin, Name: before.Name}, after)
	}
	edit.Alone = ""
	w.options.Report("Changing the copy in " + filepath.Base(w.program))
	err := w.inBrowser(ctx, func(storage *devtools.Storage) error {
		if rebuild && shared {
			if err := storage.Erase(ctx, before.Name); err != nil {
				return err
			}
		}
		return storage.Apply(ctx, before, edit, w.options)
	})
	if err == nil && w.store.format == (levelFormat{}) && rebuild && (shared || files.StampOf(w.store.paths()...).Bytes > restartAbove) {
		err = w.inBrowser(ctx, func(storage *devtools.Storage) error {
			_, err := storage.Catalog(ctx)
			return err
		})
	}
	if err != nil || len(apart) == 0 {
		return err
	}
	return w.copyIn(func(name string) bool { return slices.Contains(apart, name) })
}

// worthRebuilding reports whether to write the database afresh, which alone can lower its version
// and give space back. Editing in place is quicker when most of many rows stay.
func worthRebuilding(before, after *idbdump.Database, edit idbdump.Edit) bool {
	const fewRows = 10_000
	if before.Version == 0 || edit.To < edit.From || len(before.Problems()) > 0 {
		return true
	}
	deleted := 0
	for _, store := range edit.Stores {
		if deleted += len(store.Delete); store.Create != nil || store.Drop {
			return true
		}
	}
	rows, _ := after.Size()
	return rows < fewRows || deleted > rows/10
}

// copyIn copies the entries of the original's parts that wanted accepts.
func (w *scratch) copyIn(wanted func(name string) bool) error {
	for i, from := range w.original.paths() {
		if !files.Exists(from) {
			continue
		}
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			if err == nil && wanted(entry.Name()) {
				err = files.Copy(filepath.Join(from, entry.Name()), filepath.Join(w.store.paths()[i], entry.Name()))
			}
		}
		if err != nil {
			return cmp.Or(w.checkRoom(browserNeeds), fmt.Errorf("copy the store to a scratch folder: %w", err))
		}
	}
	return nil
}

func (w *scratch) inBrowser(ctx context.Context, use func(*devtools.Storage) error) error {
	return w.whileRoom(ctx, func(ctx context.Context) error { return w.runBrowser(ctx, use) })
}

func (w *scratch) runBrowser(ctx context.Context, use func(*devtools.Storage) error) error {
	// The browser's temporary files outlast it, so that a folder that they filled is still full when it is checked.
	temp := filepath.Join(w.root, "temp")
	browser, err := chrome.Launch(ctx, w.program, w.root, temp,
		"--disable-extensions", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-features="+w.store.format.featureFlag())
	if err == nil {
		defer browser.Kill()
		storage := devtools.Single(browser.Conn).Blank(w.origin)
		if err = use(storage); err == nil {
			storage.Close()
			err = browser.Quit(ctx)
		}
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	// The kind of the error is dropped: whatever became of the copy, the profile is as it was.
	cause, _, _ := strings.Cut(err.Error(), "; ")
	return fault.Errorf(driver.ErrNeedsOtherBrowser, "the browser that was started to change a temporary copy failed: %s", cause)
}
