package inspect_test

import (
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// labels returns each finding as its id and severity, with a question mark if it is not certain.
func labels(db *idbdump.Database, options inspect.Options) (found []string) {
	for _, f := range inspect.Check(replay.Load(db, sim.At), options) {
		label := f.ID + " " + string(f.Severity)
		if !f.Certain {
			label += "?"
		}
		found = append(found, label)
	}
	return found
}

func TestEachHazardIsFoundAndItsNearMissIsNot(t *testing.T) {
	for _, hazard := range sim.Hazards() {
		found := labels(hazard.Has, inspect.Options{})
		if !slices.Contains(found, hazard.Finding) {
			t.Errorf("%s: found %q, want %q", hazard.Name, found, hazard.Finding)
		}
		id, _, _ := strings.Cut(hazard.Finding, " ")
		found = labels(hazard.NearMiss, inspect.Options{})
		if slices.ContainsFunc(found, func(label string) bool { return strings.HasPrefix(label, id+" ") }) {
			t.Errorf("%s: the near miss has %q", hazard.Name, found)
		}
	}
}

// A checkCase is a cache that needs options or is a mobile file, and so is not among sim.Hazards.
type checkCase struct {
	name    string
	db      *idbdump.Database
	options inspect.Options
	// want is the labels of all its findings, joined by commas.
	want string
}

func casesWithOptions() []checkCase {
	db := sim.Parse("wal 0,A,0 SET k mine\nwal 1,A,1 SET queued 1\nout A,1 A:1 SET queued 1")
	serverHas := func(value string) inspect.Options {
		server := replay.State{"k": {Type: "string", Text: value}, "only on the server": {Type: "string"}}
		return inspect.Options{Server: server}
	}
	covered := serverHas("theirs")
	covered.LiveQueries = []string{"?"}
	addsToOwnValue := sim.Parse("wal 0,A,0 SET k 100\nwal 1,A,1 INCRBY k 1\nout A,1 A:1 INCRBY k 1")
	lost := sim.Parse("wal 0,A,0 SET k mine")
	lostWrite := idbdump.Row{Value: sim.Envelope("A", 0, "SET", "k", "mine")}
	lost.Leftovers = []idbdump.Remnant{{Store: replay.Outbox, Row: lostWrite}}
	coveredAndEmpty := inspect.Options{Server: replay.State{}, LiveQueries: []string{"*"}}
	outOfScope := coveredAndEmpty
	outOfScope.UnreadKeys = map[string]bool{"k": true}
	reverted := sim.Parse("wal 0,A,0 SET k old\nwal 100,A,1 SET k mine\nwal 200,A,2 DEL k\nwal 200,A,3 SET k old")
	rescued := serverHas("mine")
	rescued.LiveQueries = []string{"*"}
	counter := sim.Parse("wal 0,A,0 INCRBY k 1\nwal 1,A,1 INCRBY k 20\nout A,0 A:0 INCRBY k 1")
	counter.Leftovers = []idbdump.Remnant{{Row: idbdump.Row{Value: sim.Envelope("A", 1, "INCRBY", "k", "20")}}}
	pastBoth := serverHas("1")
	pastBoth.LiveQueries = []string{"*"}
	pastBoth.Marks = map[string]replay.Mark{"A": {WireID: 1<<32 + 9}}
	const differs = "server-differs warning?"
	return []checkCase{
		{"a lost write, and no server", lost, inspect.Options{}, "write-lost info?"},
		{"a lost write that the server lacks", lost, coveredAndEmpty, "write-lost warning?"},
		{"a deleted write that the server has", lost, serverHas("mine"), ""},
		{"a deleted write, and a colleague's edit", lost, covered, ""},
		{"a deleted write to a key that was not read", lost, outOfScope, ""},
		{"a passed write ran, and a later one is lost", counter, pastBoth, "write-lost warning?"},
		{"a reverted edit that the server has by now", reverted, rescued, ""},
		{"at the cap", db, inspect.Options{OutboxCap: 1}, "outbox-full warning"},
		{"under the cap", db, inspect.Options{OutboxCap: 2}, ""},
		{"another value on the server", db, serverHas("theirs"), differs},
		{"an empty server", db, inspect.Options{Server: replay.State{}}, differs},
		{"a live query covers the key", db, covered, ""},
		{"the same value on the server", db, serverHas("mine"), ""},
		{"deleted only here", sim.Parse("wal 0,A,0 DEL k"), serverHas("1"), differs},
		{"the deletion is pending", sim.Parse("wal 0,A,0 DEL k\nout A,0 A:0 DEL k"), serverHas("1"), ""},
		{"expired only here", sim.Parse("wal 0,A,0 SET k 1 PXAT @5"), serverHas("1"), ""},
		{"a pending write does not close the gap", addsToOwnValue, serverHas("1"), differs},
	}
}

func TestFindingsThatNeedOptionsOrAMobileFile(t *testing.T) {
	for _, c := range slices.Concat(casesWithOptions(), mobileCases(), serverCases()) {
		found := strings.Join(labels(c.db, c.options), ",")
		if found != c.want {
			t.Errorf("%s: found %q, want %q", c.name, found, c.want)
		}
	}
}

func TestTabsThatNeverOverlapCauseNoProblem(t *testing.T) {
	for seed := range uint64(700) {
		findings := inspect.Check(sim.Play(seed, false).Cache(), inspect.Options{})
		if inspect.CountProblems(findings) > 0 {
			t.Fatalf("seed %d: %+v", seed, findings[0])
		}
	}
}

func TestIDOrderIsReportedExactlyWhenTheServerWouldSkipAWrite(t *testing.T) {
	reportedHistories := 0
	for seed := range uint64(700) {
		c := sim.Play(seed, true).Cache()
		forecast := c.Reconnect(nil)
		serverSkips := false
		for i, write := range c.Pending {
			if forecast.Fates[i] == replay.Duplicate && write.CopyOf < 0 {
				serverSkips = true
			}
		}
		findings := inspect.Check(c, inspect.Options{})
		reported := slices.ContainsFunc(findings, func(f inspect.Finding) bool { return f.ID == "outbox-id-order" })
		if reported != serverSkips {
			t.Fatalf("seed %d: the server skips a write: %v; the check says so: %v", seed, serverSkips, reported)
		}
		if reported {
			reportedHistories++
		}
	}
	if reportedHistories < 50 {
		t.Errorf("only %d histories had the fault", reportedHistories)
	}
}

func TestVerdictGivesTheGravestFindingAndCountsTheOthers(t *testing.T) {
	info := inspect.Finding{Severity: inspect.Info, Message: "A note."}
	warning := inspect.Finding{Severity: inspect.Warning, Message: "It is slow."}
	failure := inspect.Finding{Severity: inspect.Error, Message: "It is lost."}
	for want, findings := range map[string][]inspect.Finding{
		"No problems found; 2 writes wait.":             {info},
		"Warning: It is slow.":                          {info, warning},
		"Error: It is lost. There is 1 more problem.":   {warning, info, failure},
		"Error: It is lost. There are 2 more problems.": {warning, failure, warning},
	} {
		got := inspect.Verdict(inspect.Ranked(findings), "2 writes wait")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNextStepsAndTheDeprecatedRunAgree(t *testing.T) {
	wantRun := map[string]string{
		"outbox-duplicate":    "repair",
		"frame-refused":       "repair --fix frame-refused",
		"stale-write":         "repair --fix stale-write",
		"legacy-rows":         "migrate",
		"wal-over-threshold":  "compact",
		"row-unreadable":      "export -o readable.json",
		"reload-drops-writes": "",
		"outbox-id-clash":     "",
	}
	for _, hazard := range sim.Hazards() {
		for _, f := range inspect.Check(replay.Load(hazard.Has, sim.At), inspect.Options{}) {
			want, isListed := wantRun[f.ID]
			run := f.Run
			if isListed && strings.Join(run, " ") != want {
				t.Errorf("%s: Run is %q, want %q", f.ID, run, want)
			}
			if run != nil && string(f.Next[0]) != run[0] {
				t.Errorf("%s: Run is %q, but Next is %q", f.ID, run, f.Next)
			}
		}
	}
}
