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
	if err := a.replaceFile(path, write); err != nil {
		return fmt.Errorf("write %s: %w", path, files.Cause(err))
	}
	return nil
}

func (a *app) replaceFile(path string, write func(io.Writer) error) error {
	lock, err := files.AcquireIfPossible(path)
	if errors.Is(err, files.ErrHeld) {
		return fault.Errorf(idbdump.ErrBusy, "%w; wait until that process has ended", err)
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return files.Replace(path, write, func(string) error { return a.keepOldFile(path) })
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
func (a *app) writeChangedDump(ctx context.Context, path string, target *input, changed *idbdump.Database) error {
	err := a.writeOutput(path, func(w io.Writer) error {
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
