package inflate

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"recached/idbdump/internal/arena"
)

// unsized compresses text as a stream, whose header does not give its size.
func unsized(t *testing.T, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	stream, err := zstd.NewWriter(&packed)
	if err != nil {
		t.Fatal(err)
	}
	_, err = stream.Write([]byte(text))
	if err := errors.Join(err, stream.Flush(), stream.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestZstdNeedsNoStatedSize(t *testing.T) {
	long := strings.Repeat("some words, ", 50_000)
	for want, data := range map[string][]byte{
		"short":        unsized(t, "short"),
		long:           unsized(t, long),
		"zzzzz" + long: slices.Concat([]byte(zstdFrame), unsized(t, long)),
	} {
		for _, room := range []int{0, 1000, len(want) - 1, len(want)} {
			got, err := Zstd(new(make([]byte, room)), data, new(arena.Budget))
			if err != nil || string(got) != want {
				t.Errorf("with room for %d of %d bytes: got %d bytes, %v", room, len(want), len(got), err)
			}
		}
	}
}

func TestZstdPastTheLimitIsFoundOutWithoutHoldingIt(t *testing.T) {
	// This has a window of 128 KiB and no size. Each block repeats one byte to fill the window, and none is the last.
	endless := "\x28\xb5\x2f\xfd\x00\x38" + strings.Repeat("\x02\x00\x10z", 3000)
	var buffer []byte
	var budget arena.Budget
	budget.Waste(arena.MaxTotal - arena.MaxValue)
	_, err := Zstd(&buffer, []byte(endless), &budget)
	if !errors.Is(err, arena.ErrValueTooLarge) || cap(buffer) > 1<<20 {
		t.Errorf("got %v, and a buffer of %d bytes", err, cap(buffer))
	}
	if _, err := Zstd(&buffer, []byte(zstdFrame), &budget); !errors.Is(err, arena.ErrTooLarge) {
		t.Errorf("once the budget is spent, got %v", err)
	}
}
