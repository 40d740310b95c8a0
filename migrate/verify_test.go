package migrate

import (
	"strings"
	"testing"

	"recached/internal/testtools/sim"
)

func TestVerificationRefusesAFaultyPlan(t *testing.T) {
	const rows = "wal 0 SET k 1\nout 0 A:0 SET k 1\nout 1 A:1 SET k 2"
	for faulty, want := range map[string]string{
		strings.Replace(rows, "wal 0 SET k 1", "wal 0 SET k 1 PX 5", 1): "would change",
		strings.Replace(rows, "out 0", "out 2", 1):                      "would no longer run",
		strings.Replace(rows, "\nout 1 A:1 SET k 2", "", 1):             "would no longer run",
		rows + "\nout 2 - SET k 3":                                      "would gain or lose",
	} {
		d, err := beginOnCache(sim.Parse(rows), Options{At: sim.At})
		if err != nil {
			t.Fatal(err)
		}
		d.After = sim.Parse(faulty)
		if _, err := d.finish(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", faulty, err, want)
		}
	}
}
