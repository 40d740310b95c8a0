package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceLeavesALinkToAnOpenFileThatWasDeleted(t *testing.T) {
	folder := t.TempDir()
	captured, err := os.CreateTemp(folder, "")
	if err != nil {
		t.Fatal(err)
	}
	defer captured.Close()
	link := filepath.Join(folder, "stdout")
	target := fmt.Sprint("/proc/self/fd/", captured.Fd())
	if err := errors.Join(os.Remove(captured.Name()), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}

	err = Replace(link, func(io.Writer) error { return nil }, nil)

	if got, _ := os.Readlink(link); !errors.Is(err, errDeleted) || got != target {
		t.Errorf("got %v, and a link to %q", err, got)
	}
}
