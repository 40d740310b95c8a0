package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/internal/fault"
	"recached/internal/files"
)

func isStdout(path string) bool { return path == "" || path == "-" }

// isStream reports whether a path exists and is not a regular file, as with a named pipe or /dev/null.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// writeOutput sends what write produces to the path of an -o flag. A regular file is written whole or not at all.
func (a *app) writeOutput(path string, write func(io.Writer) error) error {
	if isStdout(path) {
		a.progress.Stop()
		return view.IgnoreClosedPipe(write(a.out))
	}
	if isStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return view.IgnoreClosedPipe(errors.Join(write(stream), stream.Close()))
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	return writeFile(path, write, func() error { return a.keepOldFile(path) })
}

// checkReplaceable fails if an -o flag names a SQLite database, such as a mobile cache. Keeping a copy of that file is
// not enough, since its newest writes may be in its -wal file, and an app may have it open.
func checkReplaceable(path string) error {
	const sqliteHeader = "SQLite format 3\x00"
	if isStdout(path) || isStream(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil // usually there is no file yet, and the write reports any other failure
	}
	defer file.Close()
	if header, _ := io.ReadAll(io.LimitReader(file, int64(len(sqliteHeader)))); string(header) == sqliteHeader {
		return usageError("%s is a SQLite database, which -o never replaces. Give -o another name.", path)
	}
	return nil
}

// writeNewFile writes a file that the user has not agreed to replace, and fails if one has appeared at the path.
func writeNewFile(path string, write func(io.Writer) error) error {
	return writeFile(path, write, func() error {
		if files.Exists(path) {
			return fault.Errorf(idbdump.ErrBusy, "another program has just created it, so it was left as it is")
		}
		return nil
	})
}

// writeFile writes a file whole or not at all. It calls beforeRename last of all, which can still stop it.
func writeFile(path string, write func(io.Writer) error, beforeRename func() error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, files.Cause(err))
		}
	}()
	lock, err := files.AcquireIfPossible(path)
	if errors.Is(err, files.ErrHeld) {
		return fault.Errorf(idbdump.ErrBusy, "%w; wait until that process has ended", err)
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return files.Replace(path, write, func(string) error { return beforeRename() })
}

// keepOldFile copies a file that is about to be replaced to a numbered name, since it may be someone's only copy.
func (a *app) keepOldFile(path string) error {
	if files.StampOf(path).Bytes == 0 {
		return nil
	}
	kept := path + ".~1~"
	for n := 2; files.Exists(kept); n++ {
		kept = fmt.Sprintf("%s.~%d~", path, n)
	}
	if err := files.CreateWith(kept, func(temp string) error { return files.Copy(path, temp) }); err != nil {
		return err
	}
	a.warn("%s existed, and is kept as %s", path, kept)
	return nil
}

// writeDump writes the dump that a reading command has made.
func (a *app) writeDump(path string, db *idbdump.Database) error {
	if isStdout(path) {
		a.exitOnInterrupt() // there is no half-written file to remove
	}
	return a.writeOutput(path, func(w io.Writer) error { return idbdump.Write(w, db) })
}

// writeChangedDump writes the result of a change as a dump. If that is a file, it reads the file back to be sure.
func (a *app) writeChangedDump(ctx context.Context, c *change, target *input, changed *idbdump.Database) error {
	path := c.output
	save := a.writeOutput
	if c.outputIsNew {
		save = writeNewFile
	}
	err := save(path, func(w io.Writer) error {
		// If -o names the target itself, another process may have changed it since it was read.
		// The check is made here because this function runs while the file is locked.
		if !isStdout(path) && files.Resolve(path) == files.Resolve(target.cache.Path) {
			current, err := target.cache.Read(ctx)
			if err != nil || current.Digest() != target.db.Digest() {
				return fault.Errorf(idbdump.ErrBusy, "it changed after it was read; run the command again")
			}
		}
		return idbdump.Write(w, target.cache.Captured(changed))
	})
	if err != nil || isStdout(path) || isStream(path) {
		return err
	}
	return verifyDump(path, changed)
}

func verifyDump(path string, want *idbdump.Database) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the result back: %w", err)
	}
	defer file.Close()
	got, err := idbdump.Read(file)
	if err != nil {
		return fmt.Errorf("read %s back: %w", path, err)
	}
	if !idbdump.Diff(got, want).Empty() {
		return fmt.Errorf("%s does not hold the rows that were written to it", path)
	}
	return nil
}
