package source_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"recached/idbdump/source"
)

func liveBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAFolderOfDumpsIsNotHeldInMemory(t *testing.T) {
	const dumps, size = 24, 2 << 20
	const form = `{"format": "idbdump/1", "origin": "https://a.test", "database": "d", "version": 1,
		"stores": {"s": [{"key": 1, "value": {"text": "%s"}}]}}`
	folder := t.TempDir()
	for i := range dumps {
		dump := fmt.Appendf(nil, form, strings.Repeat("v", size))
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".json")), dump, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	before := liveBytes()
	found, err := source.Find(t.Context(), source.Query{Path: folder, Name: "d"})
	if err != nil || len(found.Caches) != dumps {
		t.Fatalf("got %v, %v", found, err)
	}
	defer found.Close()
	for _, cache := range found.Caches {
		db, err := cache.Read(t.Context())
		if err != nil || len(db.Rows("s")) != 1 || len(db.Rows("s")[0].Value.Data) != size {
			t.Fatalf("%s is not read whole: %v", cache.Path, err)
		}
	}
	if held := liveBytes() - before; held > dumps*size/2 {
		t.Errorf("%d bytes are held", held)
	}
}
