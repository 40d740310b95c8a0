// Package unpack writes the files of an archive into a folder, and nothing outside it.
//
// An entry that cannot be unpacked never stops the others. It is listed in [Result.Failures], so that the
// caller can tell whether a store needed it.
package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"recached/idbdump/internal/driver"
)

// A Kind says how one kind of archive is recognised and unpacked.
type Kind struct {
	// extensions are how the name of such a file usually ends. An archive is recognised whatever its name.
	extensions []string
	matches    func(head string) bool
	// unpack fails only if nothing at all can be unpacked.
	unpack func(into *folder, file driver.Candidate) error
	// decompress is set for a kind that only compresses one file.
	decompress decompressor
}

var kinds = []Kind{
	{extensions: []string{".tar"}, matches: isTar, unpack: unpackPlainTar},
	{extensions: []string{".zip"}, matches: isZip, unpack: unpackZip},
	compressedKind(openGzip, startsWith("\x1f\x8b\x08"), ".gz", ".tgz"),
	compressedKind(openZstd, isZstd, ".zst", ".tzst"),
	compressedKind(openBzip2, isBzip2, ".bz2"),
	{extensions: []string{".ab"}, matches: startsWith(backupMagic), unpack: unpackAndroidBackup},
	{extensions: []string{".7z"}, matches: startsWith("7z\xbc\xaf"), unpack: refuse("7-Zip")},
	{extensions: []string{".rar"}, matches: startsWith("Rar!\x1a"), unpack: refuse("RAR")},
	{extensions: []string{".xz"}, matches: startsWith("\xfd7zXZ"), unpack: refuse("xz")},
}

func startsWith(magic string) func(string) bool {
	return func(head string) bool { return strings.HasPrefix(head, magic) }
}

// refuse is for an archive that is recognised only so that the message can name it.
func refuse(name string) func(*folder, driver.Candidate) error {
	return func(*folder, driver.Candidate) error {
		return fmt.Errorf("it was packed with %s, which recached cannot unpack. Unpack it, and name the result", name)
	}
}

// KindOf returns the kind of an archive. It returns false for any other file.
func KindOf(file driver.Candidate) (Kind, bool) {
	i := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.matches(file.Head) })
	if i < 0 {
		return Kind{}, false
	}
	return kinds[i], true
}

// HasArchiveName reports whether a file's name ends as that of an archive usually does, as in ".zip".
func HasArchiveName(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return slices.Contains(kind.extensions, extension) })
}

// A Result says what came out of an archive.
type Result struct {
	// File is the path of the one file that came out of a compressed file that holds no archive, such as dump.json.gz.
	File string
	// Failures says, by its path, why a file is empty, cut short or damaged after unpacking. If any file at all may be
	// affected or missing, the path is that of the folder that the archive was unpacked into.
	Failures map[string]string
}

// Unpack writes an archive's regular files under dir, and charges them to budget.
func (k Kind) Unpack(ctx context.Context, file driver.Candidate, dir string, budget *Budget) (Result, error) {
	if budget.archives == 0 {
		return Result{}, errTooManyArchives
	}
	budget.archives--
	defer budget.allowUsual(file.Size)()
	into := newFolder(ctx, dir, budget)
	if err := k.unpack(into, file); err != nil {
		return Result{}, cmp.Or(ctx.Err(), errors.New(describe(err)))
	}
	return into.result, ctx.Err()
}
