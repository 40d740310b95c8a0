package cmd

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A fileMaker creates a file as soon as anything is printed to it.
type fileMaker struct{ path, content string }

func (m fileMaker) Write(text []byte) (int, error) {
	return len(text), os.WriteFile(m.path, []byte(m.content), 0o600)
}

func TestAnOutputFileThatAppearsAfterThePlanIsNotReplaced(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	other := fileMaker{path: filepath.Join(folder, "out.json"), content: "another program's file"}
	var stderr bytes.Buffer
	env := Environment{Stdout: other, Stderr: &stderr}
	code := Run(t.Context(), env, "clear", "../fixtures/lost-edit.json", "-o", other.path)
	if code != exitBusy || !strings.Contains(stderr.String(), "left as it is") {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
	content, _ := os.ReadFile(other.path)
	entries, _ := os.ReadDir(folder)
	if string(content) != other.content || len(entries) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, entries)
	}
}

func TestANewFileIsNotRenamedOverOneThatAppearsWhileItIsWritten(t *testing.T) {
	t.Parallel()
	other := fileMaker{path: filepath.Join(t.TempDir(), "out.json"), content: "another program's file"}
	err := writeNewFile(other.path, func(w io.Writer) error {
		_, err := io.WriteString(io.MultiWriter(w, other), "the result")
		return err
	})
	content, _ := os.ReadFile(other.path)
	if exitCode(err) != exitBusy || string(content) != other.content {
		t.Errorf("got %v, and the file holds %q", err, content)
	}
}
