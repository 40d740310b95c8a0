package delivery_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/replay"
	"recached/replay/delivery"
)

func (l *link) sendPending(t *testing.T, db *idbdump.Database) (*delivery.Plan, error) {
	t.Helper()
	plan := delivery.Pending(replay.Load(db, sim.At), delivery.Options{})
	return plan, plan.Deliver(t.Context(), l, nil)
}

func TestEachPendingWriteGetsItsResult(t *testing.T) {
	for name, c := range map[string]struct{ cache, server, want string }{
		"reversed":     {"out 0 A:1 SET k b; out 1 A:0 SET k a", "", "ran ran"},
		"already run":  {"out 0 A:0 SET k a; out 1 A:1 SET k b", "A:0 SET k a", "duplicate ran"},
		"a copy":       {"out 0 A:0 SET k a; out 1 A:0 SET k a", "", "ran not-sent"},
		"one id twice": {"out 0 A:0 SET k a; out 1 A:0 SET k b", "", "ran held"},
		"refused": {
			"out 0 A:0 INCRBY k 1; out 1 A:1 SET j v EX 0; out 2 A:2 DEL k", "SET k text", "refused refused ran",
		},
		"no wire id":        {"out 0 - SET k a; out 1 - PUBLISH news hello", "", "held held"},
		"after a subscribe": {"out 0 - SUBSCRIBE news; out 1 A:1 SET k a", "", "not-sent ran"},
		"a broken envelope": {"out 0 - DEDUP A x SET k a", "", "refused"},
	} {
		if plan := must(serverAfter(c.server).sendPending(t, parse(c.cache))); results(plan) != c.want {
			t.Errorf("%s: got %q, want %q", name, results(plan), c.want)
		}
	}
}

func TestTheQueueOfOverlappingTabsRunsOnceAndInTheOrderOfItsMaking(t *testing.T) {
	for seed := range uint64(300) {
		world := sim.Play(seed, true)
		l := serverAfter("")
		plan := must(l.sendPending(t, world.DB()))
		if plan.Count(delivery.Duplicate) > 0 {
			t.Fatalf("seed %d: the server skipped a write: %s", seed, results(plan))
		}
		byMaking := func(a, b string) int { return slices.Index(world.Made, a) - slices.Index(world.Made, b) }
		orderIsKnown := !slices.ContainsFunc(plan.Writes, func(w *delivery.Write) bool { return w.Twin < 0 || w.TwinUnsure })
		if orderIsKnown && !slices.IsSortedFunc(l.frames, byMaking) {
			t.Fatalf("seed %d: the writes went in the order %q", seed, l.frames)
		}
	}
}

// increments returns a cache with so many pending increments of 1.
func increments(count int) *idbdump.Database {
	tab := sim.NewWorld(1).Load()
	for range count {
		tab.Write("INCRBY", "n", "1")
	}
	return tab.DB()
}

// deferOnce makes the server say that it is loading, to the third frame only.
func (l *link) deferOnce() {
	l.before = func(string) string {
		if len(l.frames) == 3 {
			return "-LOADING not yet"
		}
		return ""
	}
}

func TestSendingStopsAtADeferralAndGoesOnLater(t *testing.T) {
	db := increments(5)
	l := serverAfter("")
	l.deferOnce()
	plan := must(l.sendPending(t, db))
	if results(plan) != "ran ran deferred not-sent not-sent" || plan.Overtaken || !plan.NeedsAttention() {
		t.Errorf("got %s", results(plan))
	}
	plan = must(l.sendPending(t, db))
	if results(plan) != "duplicate duplicate ran ran ran" || l.Values()["n"] != "5" {
		t.Errorf("got %s, and the server has %v", results(plan), l.Values())
	}
}

func TestADeferredWriteThatALongQueueOvertakesIsReportedAndCanBeRescued(t *testing.T) {
	const count = 2000
	db := increments(count)
	l := serverAfter("")
	l.deferOnce()
	if plan := must(l.sendPending(t, db)); !plan.Overtaken || plan.Count(delivery.NotSent) == 0 {
		t.Errorf("Overtaken is %v, and %d were not sent", plan.Overtaken, plan.Count(delivery.NotSent))
	}
	must(l.rescue(t, db, delivery.Options{}))
	if got := l.Values()["n"]; got != strconv.Itoa(count) {
		t.Errorf("the counter is %s", got)
	}
}

func TestACutLeavesOneWriteUnknownAndASecondRunIsSafe(t *testing.T) {
	db := increments(3)
	for cut := range 6 {
		l := serverAfter("")
		l.cutAt, l.runsLast = cut/2+1, cut%2 == 1
		plan, err := l.sendPending(t, db)
		want := fmt.Sprint(strings.Repeat("ran ", cut/2), "unknown", strings.Repeat(" not-sent", 2-cut/2))
		if !errors.Is(err, delivery.ErrCut) || results(plan) != want {
			t.Errorf("cut %d: got %s and %v", cut, results(plan), err)
		}
		must(l.sendPending(t, db))
		if got := l.Values()["n"]; got != "3" {
			t.Errorf("cut %d: the counter is %s", cut, got)
		}
	}
}
