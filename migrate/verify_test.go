package migrate

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/sim"
)

// finishAs verifies a plan that turns some rows into others, and declares nothing.
func finishAs(t *testing.T, before, after string, options Options) error {
	t.Helper()
	d, err := beginOnCache(sim.Parse(before), options)
	if err != nil {
		t.Fatal(err)
	}
	d.After = sim.Parse(after)
	_, err = d.finish()
	return err
}

func TestVerificationRefusesAFaultyPlan(t *testing.T) {
	const rows = "wal 0 SET k 1\nout 0 A:0 SET k 1\nout 1 A:1 SET k 2"
	for faulty, want := range map[string]string{
		strings.Replace(rows, "wal 0 SET k 1", "wal 0 SET k 1 PX 5", 1): "would change",
		strings.Replace(rows, "out 0", "out 2", 1):                      "would no longer run",
		strings.Replace(rows, "\nout 1 A:1 SET k 2", "", 1):             "would no longer run",
		rows + "\nout 2 - SET k 3":                                      "would gain or lose",
	} {
		err := finishAs(t, rows, faulty, Options{At: sim.At})
		if !errors.Is(err, ErrUnverified) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", faulty, err, want)
		}
	}
}

func TestVerificationRefusesToDiscardAKeyThatIsLiveNow(t *testing.T) {
	now := time.UnixMilli(sim.Start)
	err := finishAs(t, "wal 0 SET k 1 PXAT @60000", "", Options{At: sim.At, Now: now})
	live, ok := errors.AsType[*LiveKeysError](err)
	if !ok || !errors.Is(err, idbdump.ErrUsage) || !slices.Equal(live.Keys, []string{"k"}) || !live.Now.Equal(now) {
		t.Errorf("got %v", err)
	}
}
