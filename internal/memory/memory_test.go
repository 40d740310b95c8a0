package memory

import (
	"errors"
	"strings"
	"testing"
)

const mib = 1 << 20

// leaveRoom sets a limit that leaves about that many bytes usable, until the test ends.
func leaveRoom(t *testing.T, bytes int64) {
	t.Helper()
	guarded.Store(&limit{stated: 123 * mib, room: (measure().taken + bytes) / 7 * 10})
	t.Cleanup(func() { guarded.Store(nil) })
}

func resize(size int) (buffer []byte, err error) {
	defer Recover(&err)
	return Resize(nil, size), nil
}

func TestWhatWouldNotFitIsRefusedWithTheLimit(t *testing.T) {
	leaveRoom(t, 40*mib)
	if buffer, err := resize(4 * mib); err != nil || len(buffer) != 4*mib {
		t.Errorf("got %d bytes, %v", len(buffer), err)
	}
	if _, err := resize(500 * mib); !errors.Is(err, ErrShort) || !strings.Contains(err.Error(), "limit of 123 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestGarbageIsNoReasonToRefuse(t *testing.T) {
	leaveRoom(t, 40*mib)
	for i := range 40 {
		if _, err := resize(4 * mib); err != nil {
			t.Fatalf("buffer %d: %v", i, err)
		}
	}
}

func TestFreeMemoryCountsOnlyIfThereIsPlenty(t *testing.T) {
	l := limit{room: 1000 * mib}
	for now, want := range map[usage]bool{
		{taken: 400 * mib}:                  true,
		{taken: 600 * mib}:                  false,
		{taken: 900 * mib, free: 500 * mib}: false,
		{taken: 900 * mib, free: 600 * mib}: true,
	} {
		if got := l.fits(200*mib, now, l.usable()); got != want {
			t.Errorf("with %d MiB taken and %d free, got %t", now.taken/mib, now.free/mib, got)
		}
	}
}

func TestRecoverLetsOtherPanicsThrough(t *testing.T) {
	other := errors.New("a bug")
	defer func() {
		if cause, _ := recover().(error); !errors.Is(cause, other) {
			t.Errorf("got %v", cause)
		}
	}()
	defer Recover(new(error))
	panic(other)
}
