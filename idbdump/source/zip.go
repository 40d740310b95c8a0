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

	"recached/idbdump/internal/driver"
	"recached/internal/files"
)

// zipEncryptedFlag is set in the flags of an entry that needs a password.
const zipEncryptedFlag = 1

func isZip(file driver.Candidate) bool { return strings.HasPrefix(file.Head, "PK") }

func unpackZip(ctx context.Context, file driver.Candidate, dir string) (unpacked, error) {
	reader, err := zip.NewReader(file.Content, file.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // unsafe paths are left out one by one below
		return unpacked{}, fmt.Errorf("%w. It may be cut short, so have it sent again", err)
	}
	if err := checkZipSize(reader.File); err != nil {
		return unpacked{}, err
	}
	content := unpacked{entries: len(reader.File)}
	for _, entry := range reader.File {
		// Some Windows tools write backslashes.
		name := strings.TrimLeft(strings.ReplaceAll(entry.Name, `\`, "/"), "/")
		isFile := entry.Mode().IsRegular() && name != "" && !strings.HasSuffix(name, "/")
		switch {
		case !isFile, isMacMetadata(name):
		case !filepath.IsLocal(name):
			warning := fmt.Sprintf("the zip entry %q points outside the zip, and was left out", entry.Name)
			content.warnings = append(content.warnings, warning)
		case entry.Flags&zipEncryptedFlag != 0:
			return unpacked{}, errors.New("it is encrypted. Unpack it, and name the folder")
		default:
			target := filepath.Join(dir, name)
			if err := errors.Join(ctx.Err(), extractZipEntry(entry, target)); err != nil {
				return unpacked{}, fmt.Errorf("unpack %s: %w", name, files.Cause(err))
			}
			content.files = append(content.files, target)
		}
	}
	return content, nil
}

// checkZipSize adds up the sizes that the entries state. Package zip fails an entry that turns out longer.
func checkZipSize(entries []*zip.File) error {
	var total uint64
	for _, entry := range entries {
		total += min(entry.UncompressedSize64, maxUnpackedBytes+1) // so that the sum cannot overflow
		if total > maxUnpackedBytes || len(entries) > maxArchiveEntries {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB or %d files. Zip only the IndexedDB folder",
				maxUnpackedBytes>>30, maxArchiveEntries)
		}
	}
	return nil
}

// isMacMetadata recognises the extra files that macOS adds to an archive.
func isMacMetadata(name string) bool {
	return strings.Contains("/"+name, "/__MACOSX/") || strings.HasPrefix(path.Base(name), "._")
}

func extractZipEntry(entry *zip.File, target string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
