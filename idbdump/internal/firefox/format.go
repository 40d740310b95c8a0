package firefox

import (
	"context"
	"path/filepath"
	"strings"

	"recached/idbdump/internal/btree"
	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// Format recognises Firefox's folder for an origin, and one database file from it.
var Format = driver.Format{Description: "a Firefox database", OpenFile: openNamedFile, MatchFolder: matchFolder}

// skippedFolders are the large folders of a profile that hold no IndexedDB data.
var skippedFolders = []string{"Cache", "cache2"}

func openNamedFile(_ context.Context, file driver.Candidate) ([]driver.Store, error) {
	if !file.IsSQLite() {
		return nil, driver.ErrOtherFormat
	}
	resolved := files.Resolve(file.Path)
	if !btree.HasTable(resolved, Table) {
		return nil, driver.ErrUnknownSQLite
	}
	return []driver.Store{Open(file.Path, resolved)}, nil
}

func matchFolder(_ context.Context, folder driver.Folder) driver.FolderMatch {
	if store := Recognise(folder.Path, folder.Entries); store != nil {
		return driver.FolderMatch{Store: store}
	}
	if folder.Has("prefs.js") {
		return driver.FolderMatch{SkipFolders: skippedFolders, BelongsToBrowser: true}
	}
	return driver.FolderMatch{BelongsToBrowser: folder.Has("profiles.ini")}
}

// profileOf returns the profile that a store lies in, going by the names in its path, or "".
func profileOf(path string) string {
	profile, _, found := strings.Cut(path, filepath.FromSlash("/storage/default/"))
	if !found {
		return ""
	}
	return files.Resolve(profile)
}
