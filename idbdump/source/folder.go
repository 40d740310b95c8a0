package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump"
	"recached/idbdump/internal/chromium"
	"recached/idbdump/internal/devtools"
	"recached/idbdump/internal/driver"
	"recached/idbdump/internal/firefox"
	"recached/idbdump/internal/mobile"
	"recached/internal/browsers"
	"recached/internal/fault"
	"recached/internal/files"
)

// barren are the large folders of a profile that hold no IndexedDB.
var barren = []string{"Cache", "Code Cache", "GPUCache", "Service Worker", "File System", "Extensions", "cache2"}

// A search walks folders, and visits each once however many links lead to it.
type search struct {
	*Found
	visited  map[string]bool
	profiles []string
}

func (f *Found) searchInstalled(ctx context.Context) {
	s := search{Found: f, visited: map[string]bool{}}
	for _, install := range browsers.Known(f.query.Getenv) {
		if files.Exists(install.Data) {
			s.walk(ctx, install.Data)
		}
	}
	s.followLinks()
}

func (f *Found) searchFolder(ctx context.Context, root string) {
	if stem, isBlobs := strings.CutSuffix(filepath.Clean(root), "indexeddb.blob"); isBlobs {
		root = stem + "indexeddb.leveldb"
	}
	s := search{Found: f, visited: map[string]bool{}}
	s.walk(ctx, root)
	s.followLinks()
	f.create = func(ctx context.Context, origin string) (driver.Store, error) { return s.newStore(ctx, root, origin) }
}

// followLinks tells each store of the profiles that link to it, since the walk may have reached it by another way first.
func (s *search) followLinks() {
	for _, profile := range s.profiles {
		if _, err := os.Readlink(filepath.Join(profile, "IndexedDB")); err != nil {
			continue
		}
		for _, p := range s.places {
			if store, ok := p.(*chromium.Store); ok {
				store.NoteProfile(profile)
			}
		}
	}
}

func (s *search) walk(ctx context.Context, dir string) {
	resolved := files.Resolve(dir)
	if s.visited[resolved] || ctx.Err() != nil {
		return
	}
	s.visited[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.Problems = append(s.Problems, fmt.Errorf("%w; a cache may lie there", err))
		return
	}
	if store := chromium.Recognise(ctx, dir, entries); store != nil {
		s.places = append(s.places, store)
		return
	}
	if store := firefox.Recognise(dir, entries); store != nil {
		s.places = append(s.places, store)
		return
	}
	if !chromium.IsWorkFolder(dir) {
		s.descend(ctx, dir, entries)
	}
}

func (s *search) descend(ctx context.Context, dir string, entries []fs.DirEntry) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	isProfile := has("Preferences") || has("IndexedDB")
	if isProfile && filepath.Base(filepath.Dir(dir)) != "WebStorage" {
		s.profiles = append(s.profiles, dir)
	}
	for _, entry := range entries {
		path, isDir := filepath.Join(dir, entry.Name()), entry.IsDir()
		if store, isLock := files.Guarded(path); isLock && has(filepath.Base(chromium.SwapFolder(store))) && files.Held(store) {
			s.changing = store
		}
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(path)
			isDir = err == nil && info.IsDir()
		}
		switch {
		case (isProfile || has("prefs.js")) && slices.Contains(barren, entry.Name()), strings.HasSuffix(path, keptSuffix), files.IsUnfinished(path):
		case isDir:
			s.walk(ctx, path)
		case filepath.Ext(path) == ".db" && !isProfile && mobile.Is(path):
			if err := s.openSQLite(ctx, path); err != nil {
				s.Problems = append(s.Problems, err)
			}
		}
	}
}

// newStore finds the one profile under root, and returns its store for an origin.
func (s *search) newStore(ctx context.Context, root, origin string) (driver.Store, error) {
	var existing []*chromium.Store
	for _, p := range s.places {
		store, isStore := p.(*chromium.Store)
		if !isStore {
			continue
		}
		existing = append(existing, store)
		site := store.Info()
		isNamedItself := len(s.profiles) == 0 && site.Origin == origin
		if isNamedItself || len(s.profiles) <= 1 && site.Origin+site.Partition == origin {
			return store, nil
		}
	}
	if !devtools.BlankWorks(origin) || strings.Contains(origin, "^") {
		return nil, usageError(ErrNeedsOrigin, "a new store needs a whole http or https origin, not %q", origin)
	}
	if entries, err := os.ReadDir(root); err == nil && len(entries) == 0 {
		s.profiles = []string{filepath.Join(root, "Default")} // an empty folder becomes a user-data directory
	}
	switch len(s.profiles) {
	case 0:
		return nil, fault.Errorf(idbdump.ErrMissing, "%s holds no Chromium profile; name one, or an empty folder to make one in", root)
	case 1:
		return chromium.NewStore(ctx, s.profiles[0], origin, existing), nil
	}
	return nil, fault.WithList(fault.Errorf(idbdump.ErrUsage, "there are %d profiles; name one of them:", len(s.profiles)), s.profiles)
}
