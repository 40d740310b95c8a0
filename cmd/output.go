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

// write sends content to a file, whole or not at all, or else to standard output.
func (a *app) write(path string, content func(io.Writer) error) error {
	if isStdout(path) {
		a.progress.Stop()
		return view.IgnoreClosedPipe(content(a.out))
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return view.IgnoreClosedPipe(errors.Join(content(stream), stream.Close()))
	}
	if err := a.replaceFile(path, content); err != nil {
		return fmt.Errorf("write %s: %w", path, files.Cause(err))
	}
	return nil
}

// replaceFile keeps a file that it replaces under a numbered name, since that may be the only copy of something.
func (a *app) replaceFile(path string, content func(io.Writer) error) error {
	lock, err := files.AcquireIfPossible(path)
	if errors.Is(err, files.ErrHeld) {
		return fault.Errorf(idbdump.ErrBusy, "%w; wait until that has ended", err)
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	return files.Replace(path, content, func(string) error {
		if files.StampOf(path).Bytes == 0 {
			return nil
		}
		kept := path + ".~1~"
		for n := 2; files.Exists(kept); n++ {
			kept = fmt.Sprintf("%s.~%d~", path, n)
		}
		if err := files.Publish(kept, func(temp string) error { return files.Copy(path, temp) }); err != nil {
			return err
		}
		a.warn("%s existed, and is kept as %s", path, kept)
		return nil
	})
}

func (a *app) writeDump(path string, db *idbdump.Database) error {
	return a.write(path, func(w io.Writer) error { return idbdump.Write(w, db) })
}

// writeResult is writeDump for the result of a change, which is read back from a file before it is called done.
func (a *app) writeResult(ctx context.Context, path string, target *subject, db *idbdump.Database) error {
	err := a.write(path, func(w io.Writer) error {
		// This runs under the lock on path, which may be the target itself.
		if files.Resolve(path) == files.Resolve(target.cache.Path) && !isStdout(path) {
			if current, err := target.cache.Read(ctx); err != nil || current.Digest() != target.db.Digest() {
				return fault.Errorf(idbdump.ErrBusy, "it changed after it was read; run the command again")
			}
		}
		return idbdump.Write(w, target.cache.Captured(db))
	})
	if err != nil || isStdout(path) {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil // a pipe cannot be read back
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the result back: %w", err)
	}
	defer file.Close()
	got, err := idbdump.Read(file)
	if err != nil {
		return fmt.Errorf("read %s back: %w", path, err)
	}
	if !idbdump.Diff(got, db).Empty() {
		return fmt.Errorf("%s does not hold the rows that were written to it", path)
	}
	return nil
}
