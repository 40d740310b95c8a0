package delivery_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"recached/internal/testtools/standin"
	"recached/replay/delivery"
)

var histories = flag.Uint64("histories", 600, "how many random incidents to rescue")

// A trial is one rescue of an incident.
type trial struct {
	*incident
	link *link
	// plan is that of the last run.
	plan *delivery.Plan
	// before is the server's keys before the rescue, and ranBefore counts the writes that it had run.
	before    map[string]string
	ranBefore int
	// forgot is set if the server lost its marks before the rescue.
	forgot bool
}

// rescue runs until the given frame is cut off, and then again to the end. A cut of 0 is none.
func rescue(t *testing.T, seed uint64, cutAt int, runsLast bool) *trial {
	t.Helper()
	i := newIncident(seed)
	r := &trial{incident: i, link: &link{Server: i.server, cutAt: cutAt, runsLast: runsLast}}
	db := i.cache()
	if i.IntN(4) == 0 { // somebody has tried a plain send first
		plain := must((&link{Server: i.server}).sendPending(t, db))
		for _, w := range plain.Writes {
			if w.Result == delivery.Ran && (w.Name == "SET" || w.Name == "DEL") {
				i.unseen[w.Keys[0]] = false
			}
		}
	}
	r.forgot = i.IntN(4) == 0
	if r.forgot {
		i.server.ForgetMarks()
	}
	r.before = i.server.Values()
	r.ranBefore = len(i.server.Ran())
	var err error
	r.plan, err = r.link.rescue(t, db, delivery.Options{})
	if errors.Is(err, delivery.ErrCut) {
		r.plan, err = r.link.rescue(t, db, delivery.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *trial) isReported(key string) bool {
	return slices.ContainsFunc(r.plan.Writes, func(w *delivery.Write) bool {
		return w.Keys[0] == key && w.Result == delivery.Held
	})
}

// countedTwice returns an increment that a counter includes more often than it was made.
func (r *trial) countedTwice() error {
	if r.addsOnlyOne {
		for key, value := range r.server.Values() {
			if key[0] == 'c' && must(strconv.Atoi(value)) > must(strconv.Atoi(r.ideal.Values()[key])) {
				return fmt.Errorf("%s is %s, which is too high", key, value)
			}
		}
		return nil
	}
	hasRun := map[string]bool{}
	for _, ran := range r.server.Ran() {
		command := strings.Join(ran.Command, " ")
		if hasRun[command] && ran.Command[0] == "INCRBY" {
			return fmt.Errorf("%s ran twice", command)
		}
		hasRun[command] = true
	}
	return nil
}

// overwroteAnEdit returns an error if the rescue wrote to a key that the colleague had changed unseen.
func (r *trial) overwroteAnEdit() error {
	for _, ran := range r.server.Ran()[r.ranBefore:] {
		if r.unseen[ran.Command[1]] {
			return fmt.Errorf("%q ran over the colleague's %q", ran.Command, r.before[ran.Command[1]])
		}
	}
	return nil
}

// lostSilently returns an error if a key that is not reported lacks a write of the device's.
func (r *trial) lostSilently() error {
	got, want := r.server.Values(), r.ideal.Values()
	for _, w := range r.made {
		key := w.command[1]
		if r.isReported(key) || got[key] == want[key] {
			continue
		}
		if !r.edited[key] {
			return fmt.Errorf("%s is %q, want %q", key, got[key], want[key])
		}
	}
	// Where the colleague has changed a key too, the device's last write to it must have run at some time.
	for key := range r.edited {
		var last *madeWrite
		for _, w := range r.made {
			if w.command[1] == key {
				last = w
			}
		}
		isLast := func(ran standin.Ran) bool { return slices.Equal(ran.Command, last.command) }
		if last != nil && last.command[0] != "DEL" && !r.isReported(key) && !slices.ContainsFunc(r.server.Ran(), isLast) {
			return fmt.Errorf("%q never ran", last.command)
		}
	}
	return nil
}

func (r *trial) check(t *testing.T) error {
	t.Helper()
	if err := errors.Join(r.countedTwice(), r.overwroteAnEdit(), r.lostSilently()); err != nil {
		return err
	}
	after := r.server.Values()
	must(r.link.rescue(t, r.cache(), delivery.Options{}))
	if !maps.Equal(r.server.Values(), after) {
		return fmt.Errorf("a second run changed %v to %v", after, r.server.Values())
	}
	if r.forgot {
		return nil // the device itself now repeats the writes whose answers it never got
	}
	r.reconnect()
	if err := r.countedTwice(); err != nil {
		return fmt.Errorf("after the device reconnected: %w", err)
	}
	return nil
}

func TestRandomIncidentsAreRescuedWithACutAtEveryFrame(t *testing.T) {
	counts := map[delivery.Result]int{}
	trials := 0
	for seed := range *histories {
		whole := rescue(t, seed, 0, false)
		for _, w := range whole.plan.Writes {
			counts[w.Result]++
		}
		for cut := range 2*len(whole.link.frames) + 1 {
			trials++
			if err := rescue(t, seed, (cut+1)/2, cut%2 == 0).check(t); err != nil {
				t.Fatalf("seed %d, cut %d: %v", seed, cut, err)
			}
		}
	}
	t.Logf("%d trials; without a cut, the results were %v", trials, counts)
	// Holding every key would pass all the checks above.
	delivered := counts[delivery.Ran] + counts[delivery.Resent]
	if counts[delivery.Resent] < int(*histories)/2 || counts[delivery.Held] > delivered {
		t.Errorf("too few writes were delivered: %v", counts)
	}
}
