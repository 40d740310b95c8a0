package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/klauspost/compress/zstd"

	"recached/internal/files"
	"recached/internal/words"
)

// A folder receives the files of one archive. It never gets a link, so no path in it can lead outside.
type folder struct {
	ctx    context.Context
	dir    string
	budget *Budget
	result Result
	// names holds those of the entries so far.
	names map[string]bool
}

func newFolder(ctx context.Context, dir string, budget *Budget) *folder {
	result := Result{Failures: map[string]string{}}
	return &folder{ctx: ctx, dir: dir, budget: budget, result: result, names: map[string]bool{}}
}

// An entry is a file in an archive.
type entry struct {
	name string
	// size is what the archive states, which may be too little.
	size int64
	open func() (io.ReadCloser, error)
}

// add unpacks an entry, or records why it could not.
func (f *folder) add(e entry) {
	if e.name == "" || IsMacMetadata(e.name) {
		return
	}
	file, err := f.create(e.name)
	if err != nil {
		f.failAll(fmt.Errorf("its file %s was left out: %w", words.Quote(e.name), files.Cause(err)))
		return
	}
	err = f.fill(file, e)
	if err = cmp.Or(err, file.Close()); err != nil {
		f.result.Failures[file.Name()] = describe(err)
	}
}

// create makes an empty file for an entry. A later entry of the same name replaces it, as in any unpacker.
func (f *folder) create(name string) (*os.File, error) {
	target, err := f.pathOf(name)
	if err != nil {
		return nil, err
	}
	if err := f.makeFolder(filepath.Dir(target)); err != nil {
		return nil, err
	}
	// Where capitals make no difference, two stores could be mixed in one folder.
	cleanName := cleaned(name)
	if files.Exists(target) && !f.names[cleanName] {
		return nil, errors.New("this system takes its name for that of another file")
	}
	f.names[cleanName] = true
	return os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// makeFolder is like [os.MkdirAll], but charges each folder that it makes to the budget.
func (f *folder) makeFolder(dir string) error {
	if dir == f.dir || files.Exists(dir) {
		return nil
	}
	if err := f.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if f.budget.folders == 0 {
		return errTooManyFolders
	}
	f.budget.folders--
	delete(f.result.Failures, dir) // it takes the place of any link of that name
	return os.Mkdir(dir, 0o700)
}

// leaveOutLink records a symbolic link, since a store that has one lacks the file that it points to.
func (f *folder) leaveOutLink(name string) {
	if target, err := f.pathOf(name); err == nil && target != f.dir {
		f.result.Failures[target] = "it is a symbolic link. Pack the file that it points to"
	}
}

func (f *folder) fill(file *os.File, e entry) error {
	if e.size > f.budget.writtenBytes {
		return errTooLarge
	}
	content, err := e.open()
	if err != nil {
		return err
	}
	defer content.Close()
	metered := &meteredReader{f.ctx, content, &f.budget.writtenBytes, errTooLarge}
	size, err := io.Copy(sparseWriter{file, f.budget}, metered)
	return cmp.Or(err, file.Truncate(size)) // the file may end in a hole
}

// failAll records a failure that may affect any file. The first one is kept.
func (f *folder) failAll(err error) {
	f.result.Failures[f.dir] = cmp.Or(f.result.Failures[f.dir], describe(err))
}

func describe(err error) string {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the archive is cut short. Have it sent again"
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Sprintf("it needs more than the limit of %d MiB of memory. Unpack it with zstd", maxZstdWindow>>20)
	}
	return files.Cause(err).Error()
}

// pathOf returns where an entry belongs. An archive that was made from "../Default" or "C:\Users" has names that
// point outside it. Each ".." becomes "_", so that such a name cannot collide with "Default".
func (f *folder) pathOf(name string) (string, error) {
	parts := strings.Split(cleaned(name), "/")
	if len(parts) > maxPathDepth {
		return "", errTooDeep
	}
	parts[0] = strings.TrimSuffix(parts[0], ":")
	for i, part := range parts {
		if part == ".." {
			parts[i] = "_"
		} else if runtime.GOOS == "windows" {
			parts[i] = forbiddenOnWindows.ReplaceAllString(part, "_")
		}
	}
	local := filepath.Join(parts...)
	if !filepath.IsLocal(local) {
		return "", errors.New("this system does not allow that name")
	}
	return filepath.Join(f.dir, local), nil
}

var forbiddenOnWindows = regexp.MustCompile(`[<>:"|?*\x00-\x1f]`)

func cleaned(name string) string { return path.Clean(strings.TrimLeft(withSlashes(name), "/")) }

// withSlashes replaces the backslashes that some Windows tools write.
func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// IsMacMetadata recognises the extra files that macOS adds to an archive. A folder's name must end in a slash.
func IsMacMetadata(name string) bool {
	name = withSlashes(name)
	return strings.Contains("/"+name, "/__MACOSX/") || strings.HasPrefix(path.Base(name), "._")
}
