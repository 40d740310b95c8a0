package unpack

import (
	"compress/gzip"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// fillerAndStore has a small file, and then a number of files of 1 MiB that shrink about a thousand times.
func fillerAndStore(count int) tree {
	content := tree{"a store": "rows"}
	for i := range count {
		content[fmt.Sprint("filler", i)] = strings.Repeat("a", 1<<20)
	}
	return content
}

func smallBudget() *Budget {
	budget := NewBudget()
	budget.writtenBytes = 8 << 20
	budget.surplusWritten = 1 << 20
	return budget
}

func TestAnArchiveThatShrinksTooMuchIsRefusedEarly(t *testing.T) {
	dump := []byte("{" + strings.Repeat(" ", 10<<20))
	for name, packed := range map[string][]byte{
		"zip":     packers["zip"](fillerAndStore(10)),
		"tar.gz":  packers["tar.gz"](fillerAndStore(10)),
		"json.gz": compress(dump, gzip.NewWriter),
	} {
		budget := smallBudget()
		got, failures, err := unpackBytes(t, packed, budget)
		if written := 8<<20 - budget.writtenBytes; err != nil || written > 3<<20 {
			t.Errorf("%s: wrote %d bytes, %v", name, written, err)
		}
		if !strings.Contains(fmt.Sprint(failures), errUnpacksTooMuch.Error()) {
			t.Errorf("%s: got the failures %q", name, failures)
		}
		if name != "json.gz" && got["a store"] != "rows" {
			t.Errorf("%s: the small file was not unpacked", name)
		}
	}
}

func TestAZipWithinTheLimitMayShrinkAsMuchAsItLikes(t *testing.T) {
	budget := smallBudget()
	got, failures, err := unpackBytes(t, packers["zip"](fillerAndStore(7)), budget)
	if len(got) != 8 || len(failures) > 0 || err != nil {
		t.Errorf("got %d files, the failures %q and %v", len(got), failures, err)
	}
	if budget.surplusWritten != 1<<20 {
		t.Errorf("it leaves %d bytes for the next archive", budget.surplusWritten)
	}
}

func TestATarThatShrinksTooMuchIsNotReadToItsEnd(t *testing.T) {
	budget := smallBudget()
	budget.surplusStream = 2 << 20
	got, failures, _ := unpackBytes(t, packers["tar.gz"](fillerAndStore(10)), budget)
	if got["a store"] != "rows" || failures["."] != errStreamsTooMuch.Error() {
		t.Errorf("got %d files, and the failures %q", len(got), failures)
	}
}

func TestAnArchiveOfWideRowsIsUnpackedWhole(t *testing.T) {
	zeros := strings.Repeat("\x00", 1<<20)
	content := tree{"zeros": zeros, "zeros last": "a row" + zeros, "zeros first": zeros + "a row"}
	content["many rows"] = strings.Repeat("a row"+zeros, 4)
	got, failures, err := unpackBytes(t, packers["tar.gz"](content), smallBudget())
	if !maps.Equal(got, content) || len(failures) > 0 || err != nil {
		t.Errorf("got %d files, the failures %q and %v", len(got), failures, err)
	}
}
