package migrate_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"recached/idbdump"
	"recached/internal/testtools/sim"
	"recached/migrate"
)

var atSimTime = migrate.Options{At: sim.At}

// planned returns a function that takes a planner's results, and fails the test if there is no plan.
func planned(t *testing.T) func(*migrate.Plan, error) *migrate.Plan {
	return func(plan *migrate.Plan, err error) *migrate.Plan {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return plan
	}
}

func mentions(sentences []string, text string) bool {
	return strings.Contains(strings.Join(sentences, "\n"), text)
}

func TestRestoreListsTheRowsOfAnObjectStoreThatTheAppAdded(t *testing.T) {
	withDraft := func(text string) *idbdump.Database {
		row := idbdump.Row{Key: idbdump.NumberKey(1), Value: idbdump.Value{Kind: idbdump.Text, Data: text}}
		return sim.Empty().With("drafts", []idbdump.Row{row})
	}
	for _, dump := range []*idbdump.Database{sim.Empty(), withDraft("old")} {
		if _, err := migrate.Restore(withDraft("new"), dump, atSimTime, false); !errors.Is(err, migrate.ErrNewerWrites) {
			t.Errorf("got %v", err)
		}
		plan := planned(t)(migrate.Restore(withDraft("new"), dump, atSimTime, true))
		if !mentions(plan.Losses, "row 1 of drafts") {
			t.Errorf("the losses are %q", plan.Losses)
		}
	}
	planned(t)(migrate.Restore(sim.Empty(), withDraft("old"), atSimTime, false))
}

func TestRestoreSaysThatItLeavesOutWhatTheDumpCannotShow(t *testing.T) {
	dump := sim.Parse("wal 0 SET k v")
	dump.Damage = []idbdump.Damage{{File: "000003.log", Problem: "its checksum is wrong"}}
	plan := planned(t)(migrate.Restore(sim.Empty(), dump, migrate.Options{At: sim.At, DropUnreadable: true}, false))
	if !mentions(plan.Losses, "1 part of the dump") {
		t.Errorf("the losses are %q", plan.Losses)
	}
}

func TestRestoreCautionsAboutIDsThatAnotherDeviceUses(t *testing.T) {
	const customers = "meta client_id A\nmeta epoch 2\nwal 0 SET k v"
	for target, wantsCaution := range map[string]bool{"": true, "meta client_id B": true, "meta client_id A": false} {
		plan := planned(t)(migrate.Restore(sim.Parse(target), sim.Parse(customers), atSimTime, false))
		if mentions(plan.Cautions, "the dump's client id") != wantsCaution {
			t.Errorf("%q: the cautions are %q", target, plan.Cautions)
		}
	}
}

func TestARedactedDumpIsStillRedactedWhereItIsRestored(t *testing.T) {
	dump := sim.Parse("out 0 A:0 SET x1 x2")
	dump.Redacted = true
	plan := planned(t)(migrate.Restore(sim.Empty(), dump, atSimTime, false))
	after, err := plan.Edit.Apply(sim.Empty())
	if err != nil || !after.Redacted || !mentions(plan.Cautions, "redacted") {
		t.Errorf("got %+v (%v), with the cautions %q", after, err, plan.Cautions)
	}
}

func TestRestoreTakesTheLeftoversOfTheDumpAndNotOfTheTarget(t *testing.T) {
	recovered := func(write string) *idbdump.Database {
		return migrate.Recover(sim.Empty(), rowsInFiles(write), sim.At).Dump
	}
	dump := recovered("out 0 A:0 SET k mine")
	after := applied(t)(migrate.Restore(recovered("out 0 B:0 SET k theirs"), dump, atSimTime, true))
	if !slices.Equal(after.Leftovers, dump.Leftovers) {
		t.Errorf("the leftovers are %v", after.Leftovers)
	}
}

func TestARecoveredWriteThatIsDroppedIsNoLeftoverEither(t *testing.T) {
	db := migrate.Recover(sim.Empty(), rowsInFiles("out 0 A:0 SET a 1\nout 1 A:1 SET b 2"), sim.At).Dump
	after := applied(t)(migrate.Repair(db, atSimTime, migrate.Choice{Drop: []string{"4294967296"}}))
	if len(db.Leftovers) != 2 || !slices.Equal(after.Leftovers, db.Leftovers[1:]) {
		t.Errorf("the leftovers %v became %v", db.Leftovers, after.Leftovers)
	}
}

func TestRestoreDiscardsOnlyTheWritesThatItAlsoTakesOutOfTheLog(t *testing.T) {
	const logged = "wal 0,A,0 INCRBY k 1\n"
	db := sim.Parse(logged + "out A,0 A:0 INCRBY k 1\nwal 1,B,0 INCRBY k 20\nout B,0 B:0 INCRBY k 20")
	plan := planned(t)(migrate.Restore(db, sim.Parse(logged), atSimTime, true))
	if !slices.Equal(plan.Discarded, []string{sim.Envelope("B", 0, "INCRBY", "k", "20").Data}) {
		t.Errorf("the discarded writes are %q", plan.Discarded)
	}
}
