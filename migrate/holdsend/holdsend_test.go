package holdsend_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	outbox "recached/inspect/holdsend"
	"recached/internal/testtools/sim"
	"recached/migrate"
	"recached/migrate/holdsend"
)

const stuckFields = `"state":"stuck","stuckReason":"refused","attempts":3,"touched":true`

func plan(db *idbdump.Database, choice holdsend.Choice) (*migrate.Plan, error) {
	return holdsend.Repair(db, migrate.Options{At: sim.At}, outbox.DefaultPolicy(), choice)
}

func mustPlan(t *testing.T, db *idbdump.Database, choice holdsend.Choice) *migrate.Plan {
	t.Helper()
	p, err := plan(db, choice)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func fix(ids ...string) holdsend.Choice { return holdsend.Choice{Choice: migrate.Choice{Fix: ids}} }

func drop(keys ...string) holdsend.Choice { return holdsend.Choice{Choice: migrate.Choice{Drop: keys}} }

func fieldsOf(db *idbdump.Database, key string) map[string]string {
	value, _ := db.Get(outbox.Store, idbdump.StringKey(key))
	return value.Fields()
}

// states lists each item's key and stored state, in key order.
func states(db *idbdump.Database) string {
	var items []string
	for _, row := range db.Rows(outbox.Store) {
		key, _ := row.Key.Text()
		items = append(items, key+" "+strings.Trim(row.Value.Fields()["state"], `"`))
	}
	return strings.Join(items, ", ")
}

func TestARetryResetsAnItemAsTheLibraryDoes(t *testing.T) {
	const failed = `"claimedAt":1,"claimToken":"t","retryAt":2,"failures":3,"noAnswerSince":4,"timeouts":5,` +
		`"lastError":{"message":"503"},"lastAttempt":"refused"`
	db := sim.Outbox(sim.Item("order-0042", 0, stuckFields+`,"draftOf":7,`+failed))
	got := fieldsOf(mustPlan(t, db, holdsend.Choice{}).After, "order-0042")
	want := sim.Item("order-0042", 0, `"state":"waiting","attempts":0,"touched":true,"draftOf":7`).Value.Fields()
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThePlainRepairLeavesWhatNeedsADecision(t *testing.T) {
	p := mustPlan(t, sim.HoldSend(), holdsend.Choice{})
	const want = "comment-0008 stuck, comment-0009 waiting, comment-0010 waiting, order-0042 waiting"
	if states(p.After) != want {
		t.Errorf("got %s", states(p.After))
	}
	var left []string
	for _, note := range p.Advice {
		left = append(left, note.Finding)
	}
	if !slices.Equal(left, []string{"item-key-conflict", "item-needs-confirmation"}) {
		t.Errorf("the advice is %+v", p.Advice)
	}
	again := mustPlan(t, p.After, holdsend.Choice{})
	if !again.Empty() {
		t.Errorf("a second repair would %q", again.Steps)
	}
}

func TestAKeyConflictGetsANewValidKeyAndKeepsItsPayload(t *testing.T) {
	db := sim.Outbox(sim.Item("comment-0008", 0, `"state":"stuck","stuckReason":"key_conflict"`))
	p := mustPlan(t, db, fix("item-key-conflict"))
	rows := p.After.Rows(outbox.Store)
	newKey, _ := rows[0].Key.Text()
	if len(rows) != 1 || newKey == "comment-0008" || len(newKey) < 8 || len(p.Cautions) != 1 {
		t.Fatalf("the items are %s, and the cautions %q", states(p.After), p.Cautions)
	}
	got, want := rows[0].Value.Fields(), sim.Item(newKey, 0, "").Value.Fields()
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestApprovalCanBeLimitedToChosenItems(t *testing.T) {
	db := sim.Outbox(sim.Item("chosen-1", 0, `"held":true`), sim.Item("other-22", 0, `"held":true`))
	choice := fix("item-needs-confirmation")
	choice.Items = []string{"chosen-1"}
	after := mustPlan(t, db, choice).After
	if fieldsOf(after, "chosen-1")["approvedAt"] != fmt.Sprint(sim.At.UnixMilli()) {
		t.Errorf("the chosen item is %v", fieldsOf(after, "chosen-1"))
	}
	if !maps.Equal(fieldsOf(after, "other-22"), fieldsOf(db, "other-22")) {
		t.Errorf("the other item is %v", fieldsOf(after, "other-22"))
	}
}

func TestDroppingWarnsOnlyIfTheServerMayHaveTheItem(t *testing.T) {
	db := sim.Outbox(sim.Item("touched1", 0, `"touched":true`), sim.Item("unsent-2", 0, ""))
	for _, c := range []struct {
		key, left string
		cautions  int
	}{{"touched1", "unsent-2 waiting", 1}, {"unsent-2", "touched1 waiting", 0}} {
		p := mustPlan(t, db, drop(c.key))
		if states(p.After) != c.left || len(p.Cautions) != c.cautions || len(p.Losses) != 1 {
			t.Errorf("%s: left %s, with the cautions %q and losses %q", c.key, states(p.After), p.Cautions, p.Losses)
		}
	}
}

func TestADroppedItemIsNotBroughtBackByARepair(t *testing.T) {
	db := sim.Outbox(sim.Item("dropped1", 0, stuckFields), sim.Item("retried2", 0, stuckFields))
	choice := fix("item-stuck")
	choice.Drop = []string{"dropped1"}
	got := states(mustPlan(t, db, choice).After)
	if got != "retried2 waiting" {
		t.Errorf("got %s", got)
	}
}

func TestRefusals(t *testing.T) {
	claimedAt := func(when time.Time) *idbdump.Database {
		fields := fmt.Sprintf(`"state":"sending","attempts":5,"claimedAt":%d`, when.UnixMilli())
		return sim.Outbox(sim.Item("order-0042", 0, fields))
	}
	earlier := sim.At.Add(-30 * time.Minute)
	for name, c := range map[string]struct {
		db     *idbdump.Database
		choice holdsend.Choice
		want   error
	}{
		"an unknown key":            {sim.HoldSend(), drop("nothing1"), migrate.ErrNoSuchWrite},
		"a finding with no repair":  {sim.HoldSend(), fix("item-malformed"), idbdump.ErrUsage},
		"a live claim":              {claimedAt(sim.At), drop("order-0042"), idbdump.ErrBusy},
		"a claim that is live now":  {claimedAt(earlier), holdsend.Choice{Now: earlier}, idbdump.ErrBusy},
		"a claim that is stale now": {claimedAt(earlier), holdsend.Choice{Now: sim.At}, nil},
	} {
		if _, err := plan(c.db, c.choice); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestTheEditStillAppliesAfterATabHasChangedAnotherItem(t *testing.T) {
	stuck := sim.Item("order-0042", 0, stuckFields)
	p := mustPlan(t, sim.Outbox(stuck, sim.Item("other-22", 0, "")), holdsend.Choice{})
	after, err := p.Edit.Apply(sim.Outbox(stuck, sim.Item("other-22", 0, `"state":"sent"`)))
	if err != nil {
		t.Fatal(err)
	}
	if states(after) != "order-0042 waiting, other-22 sent" {
		t.Errorf("got %s", states(after))
	}
}

func TestALongLeaseIsRemovedOnlyIfItStillHasItsValue(t *testing.T) {
	lease := fmt.Sprintf(`{"holder":"tab-1","until":%d}`, sim.At.Add(time.Hour).UnixMilli())
	localStorage := map[string]string{"holdsend-sender.holder": lease}
	db := sim.Outbox(sim.Item("order-0042", 0, ""))
	db.Page = &idbdump.PageState{LocalStorage: localStorage}
	p := mustPlan(t, db, holdsend.Choice{})
	if !maps.Equal(p.Edit.RemoveItems, localStorage) || len(p.Edit.Stores) > 0 || len(p.Cautions) > 0 {
		t.Errorf("the edit is %+v, and the cautions are %q", p.Edit, p.Cautions)
	}
}

func TestRestoreNeedsConsentToLoseANewerItem(t *testing.T) {
	old := sim.Item("order-0042", 0, "")
	db, dump := sim.Outbox(old, sim.Item("newer-22", 1, "")), sim.Outbox(old)
	dump.Store(outbox.Store).KeyPath = idbdump.KeyPath{}
	options := migrate.Options{At: sim.At}
	if _, err := holdsend.Restore(db, dump, options, false); !errors.Is(err, migrate.ErrNewerWrites) {
		t.Errorf("got %v", err)
	}
	p, err := holdsend.Restore(db, dump, options, true)
	if err != nil {
		t.Fatal(err)
	}
	keyPath := p.After.Store(outbox.Store).KeyPath.Paths
	if states(p.After) != "order-0042 waiting" || len(p.Losses) != 1 || !slices.Equal(keyPath, []string{"key"}) {
		t.Errorf("left %s, with the losses %q and the key path %q", states(p.After), p.Losses, keyPath)
	}
}

func TestRecoverBringsBackTheLastVersionOfEachUndeliveredItem(t *testing.T) {
	var found []idbdump.Remnant
	for _, row := range []idbdump.Row{
		sim.Item("deleted1", 0, ""), sim.Item("deleted1", 0, stuckFields),
		sim.Item("sent-222", 0, ""), sim.Item("sent-222", 0, `"state":"sent"`),
		sim.Item("stored-3", 0, stuckFields),
	} {
		found = append(found, idbdump.Remnant{Store: outbox.Store, Row: row})
	}
	found = append(found, idbdump.Remnant{Store: "meta", Row: sim.Item("probe", 0, "")})
	r := holdsend.Recover(sim.Outbox(sim.Item("stored-3", 0, "")), found)
	if states(r.Dump) != "deleted1 stuck, stored-3 waiting" || len(r.Rows) != 1 || len(r.Cautions) != 1 {
		t.Errorf("got %s, with the rows %+v", states(r.Dump), r.Rows)
	}
}
