package unpack

import (
	"context"
	"path/filepath"
	"strings"
)

// IsFlatName reports whether a file's name is a whole Windows path, such as `Default\IndexedDB\x`. Some programs
// make such files when they unpack a zip from Windows.
func IsFlatName(name string) bool { return strings.Contains(name, `\`) }

// FlatFiles copies files that have flat names into the folders that those names describe, under dir.
func FlatFiles(ctx context.Context, paths []string, dir string, budget *Budget) (Result, error) {
	defer budget.allowUsual(maxWrittenBytes)() // the files are only copied
	into := newFolder(ctx, dir, budget)
	for _, path := range paths {
		if strings.HasSuffix(path, `\`) { // the entry of a folder
			continue
		}
		if err := addFile(into, filepath.Base(path), path, notCompressed); err != nil {
			into.failAll(err)
		}
	}
	return into.result, ctx.Err()
}
