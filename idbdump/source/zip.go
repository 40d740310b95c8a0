package source

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"recached/internal/files"
)

// Limits on what a zip may unpack to.
const (
	maxUnpacked = 4 << 30
	maxEntries  = 500_000
)

func (f *Found) openZip(ctx context.Context, name string) error {
	if f.unzipped {
		return fmt.Errorf("%s: %w", name, errUnknownFile)
	}
	f.unzipped = true
	archive, err := zip.OpenReader(name)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s: %w; it may be cut short, so have it sent again", name, err)
	}
	defer archive.Close()
	scratch, err := f.scratch()
	if err != nil {
		return err
	}
	loose, err := f.unpack(ctx, archive.File, scratch)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f.standIn(scratch, name, "a zip is never changed. To change its files, unpack it and name the folder")
	f.searchFolder(ctx, scratch)
	if f.create = nil; len(f.places) > 0 {
		return nil
	}
	for _, file := range loose {
		if err := f.openFile(ctx, file); err != nil && !errors.Is(err, errUnknownFile) {
			f.Problems = append(f.Problems, errors.New(f.shown(err.Error())))
		}
	}
	return nil
}

// unpack writes the regular files under dir, and returns those that are JSON.
func (f *Found) unpack(ctx context.Context, entries []*zip.File, dir string) (loose []string, _ error) {
	// The reader fails an entry that is longer than it claims, so the claims bound the total.
	var total uint64
	for _, entry := range entries {
		if total += min(entry.UncompressedSize64, maxUnpacked+1); total > maxUnpacked || len(entries) > maxEntries {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d GiB or %d files; zip only the IndexedDB folder", maxUnpacked>>30, maxEntries)
		}
	}
	for _, entry := range entries {
		name := strings.TrimLeft(strings.ReplaceAll(entry.Name, `\`, "/"), "/")
		switch {
		case !entry.Mode().IsRegular(), name == "", strings.HasSuffix(name, "/"),
			strings.Contains("/"+name, "/__MACOSX/"), strings.HasPrefix(path.Base(name), "._"):
		case !filepath.IsLocal(name):
			f.skipped = append(f.skipped, fmt.Sprintf("the zip entry %q points outside the zip, and was passed over", entry.Name))
		case entry.Flags&1 != 0:
			return nil, errors.New("it is encrypted; unpack it, and name the folder")
		default:
			if err := errors.Join(ctx.Err(), extract(entry, filepath.Join(dir, name))); err != nil {
				return nil, fmt.Errorf("unpack %s: %w", name, files.Cause(err))
			}
			if path.Ext(name) == ".json" && len(entries) < 100 {
				loose = append(loose, filepath.Join(dir, name))
			}
		}
	}
	return loose, nil
}

func extract(entry *zip.File, to string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
