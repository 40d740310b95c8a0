package source

import (
	"testing"

	"recached/internal/testtools/sim"
)

func TestACacheFollowsAnotherUnlessTheirClientsShowThatItDoesNot(t *testing.T) {
	for _, c := range []struct {
		earlier, later string
		mayFollow      bool
	}{
		{"wal 0,A,0 SET k 1", "wal 0,A,0 SET k 1\nwal 1,B,0 SET k 2", true},
		{"wal 0,A,0 SET k 1", "wal 1,B,0 SET k 1", false},
		{"wal 0,A,0 SET k 1", "wal 0,!snapshot,0 SET k 1\nwal 1,B,0 SET k 2", true},
		{"wal 0,A,0 SET k 1", "", true},
		{"meta client_id A\nwal 0 SET k 1", "meta client_id A", true},
		{"meta client_id A\nwal 0 SET k 1", "meta client_id B\nwal 0 SET k 1", false},
	} {
		if lineageOf(sim.Parse(c.later)).mayFollow(lineageOf(sim.Parse(c.earlier))) != c.mayFollow {
			t.Errorf("%q after %q: want %v", c.later, c.earlier, c.mayFollow)
		}
	}
}
