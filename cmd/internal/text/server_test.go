package text

import (
	"testing"

	"recached/cmd/internal/report"
	"recached/inspect"
	"recached/replay"
)

func TestATerminalShowsBothFatesOfAWriteThatWouldOtherwiseJustRun(t *testing.T) {
	write := pendingWrite(1, replay.Runs)
	write.Otherwise = []replay.OtherFate{{Servers: "before 0.5", Fate: replay.Rejected}}
	r := &report.Inspect{
		Header:  report.Header{At: checkedAt()},
		Summary: inspect.Summary{OutboxRows: 1},
		Pending: []inspect.Pending{write},
	}
	wantLines(t, rendered(t, onATerminal, r),
		`1  3f9c2a71  101      SET      draft  a\nb EX 60  1m 30s  would run or refuse`)
}
