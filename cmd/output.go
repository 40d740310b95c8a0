package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"

	"recached/cmd/internal/view"
	"recached/idbdump"
	"recached/internal/files"
)

func isStdout(path string) bool { return path == "" || path == "-" }

// write sends content to a file, whole or not at all, or else to standard output.
// A file that it replaces may be the only copy of something, and is kept under a numbered name.
func (a *app) write(path string, content func(io.Writer) error) error {
	if isStdout(path) {
		a.progress.Stop()
		return view.UnlessClosed(content(a.out))
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return view.UnlessClosed(errors.Join(content(stream), stream.Close()))
	}
	kept := ""
	for n := 1; err == nil && info.Size() > 0 && (kept == "" || files.Exists(kept)); n++ {
		kept = fmt.Sprintf("%s.~%d~", path, n)
	}
	err = files.Replace(path, content, func(string) error {
		if kept == "" {
			return nil
		}
		defer a.warn("%s existed, and is kept as %s", path, kept)
		return files.Copy(path, kept)
	})
	if err != nil {
		return fmt.Errorf("write %s: %w", path, files.Cause(err))
	}
	return nil
}

func (a *app) writeDump(path string, db *idbdump.Database) error {
	return a.write(path, func(w io.Writer) error { return idbdump.Write(w, db) })
}

// writeScript prints a script as it is, or with --json as the field "script".
func (a *app) writeScript(path, script string) error {
	if a.json && isStdout(path) {
		var failure error
		err := a.print(a.out, func(p *view.Printer) { failure = view.JSON(p, map[string]string{"script": script}) })
		return errors.Join(failure, err)
	}
	return a.write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, script)
		return err
	})
}
