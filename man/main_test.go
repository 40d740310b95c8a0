package main

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func pages(t *testing.T, dir string) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.1"))
	found := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found[filepath.Base(path)] = string(text)
	}
	return found
}

func TestPagesAreCurrent(t *testing.T) {
	fresh := t.TempDir()
	if err := generate(fresh); err != nil {
		t.Fatal(err)
	}
	if want := pages(t, fresh); len(want) == 0 || !maps.Equal(pages(t, "."), want) {
		t.Error("the man pages are stale; run `go run ./man`")
	}
}
