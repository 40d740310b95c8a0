package migrate_test

import (
	"testing"

	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/replay"
)

func TestRecoverPutsBackTheRowsThatACompactionWroteAgainUnchanged(t *testing.T) {
	const first = "wal 0 SET a 1\nwal 1 SET n 0\nwal 2 SET b 1\nwal 3 INCRBY n 1\nwal 4 INCRBY n 1"
	const compacted = "wal 0 SET a 1\nwal 1 SET n 2\nwal 2 SET b 1"
	for name, versions := range map[string][]string{
		"one store":             {first, compacted},
		"a kept copy before it": {first, compacted, first, compacted},
		"a copy of the old log": {first, compacted, first},
	} {
		r := migrate.Recover(sim.Empty(), rowsInFiles(versions...), sim.At)
		if r.Dump.Digest() != sim.Parse(compacted).Digest() {
			t.Errorf("%s: the log is %q", name, frames(r.Dump, replay.WAL))
		}
	}
}
