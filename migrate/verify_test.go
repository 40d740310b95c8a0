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

func TestVerificationRefusesAnotherOrderOfOneKeysWrites(t *testing.T) {
	cases := []struct {
		name, before, after string
		isRefused           bool
	}{
		{"one key", "out 0 A:0 SET k 1;out 1 B:0 SET k 2", "out 0 B:0 SET k 2;out 1 A:0 SET k 1", true},
		{"two keys", "out 0 A:0 SET k 1;out 1 B:0 SET j 2", "out 0 B:0 SET j 2;out 1 A:0 SET k 1", false},
		{"the copy behind a newer write stays", "out 0 A:0 SET k 1;out 1 B:0 SET k 2;out 2 A:0 SET k 1",
			"out 1 B:0 SET k 2;out 2 A:0 SET k 1", true},
		{"the other copies of both stay", "out 0 B:0 SET k 2;out 1 A:0 SET k 1;out 2 A:0 SET k 1;out 3 B:0 SET k 2",
			"out 2 A:0 SET k 1;out 3 B:0 SET k 2", false},
	}
	lines := strings.NewReplacer(";", "\n")
	for _, c := range cases {
		err := finishAs(t, lines.Replace(c.before), lines.Replace(c.after), Options{At: sim.At})
		if c.isRefused != (err != nil) || err != nil && !strings.Contains(err.Error(), "another order") {
			t.Errorf("%s: got %v", c.name, err)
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
