package holdsend_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/inspect"
	"recached/inspect/holdsend"
	"recached/internal/testtools/findingtest"
	"recached/internal/testtools/sim"
)

// itemCases maps an item's fields to its status, what the next flush does with it, and its findings.
func itemCases() map[string]string {
	const day = 24 * time.Hour
	// at returns a time field that lies some way from the time being checked.
	at := func(field string, offset time.Duration) string {
		return fmt.Sprintf(`%q:%d`, field, sim.At.Add(offset).UnixMilli())
	}
	const (
		stuck         = `"state":"stuck","stuckReason":`
		sending       = `"state":"sending",`
		needsApproval = "needs_confirmation skips item-needs-confirmation"
	)
	return map[string]string{
		``:                           "waiting sends",
		`"touched":true`:             "sending sends",
		`"state":"sent","held":true`: "sent removes item-sent",
		`"held":true,"approvedAt":1`: "waiting sends",
		`"owner":"other"`:            "waiting skips item-other-owner",
		`"owner":null`:               "waiting skips item-other-owner",
		`"state":"lost"`:             "unknown unknown item-malformed",

		stuck + `"unreachable"`:              "stuck skips item-stuck",
		stuck + `"key_conflict"`:             "stuck skips item-key-conflict",
		stuck + `"refused","held":true`:      needsApproval,
		stuck + `"key_conflict","held":true`: "needs_confirmation skips item-key-conflict",

		sending + `"held":true,` + at("claimedAt", time.Minute):       "sending skips",
		sending + `"touched":true,` + at("claimedAt", 3*time.Minute):  "sending sends item-stale-claim",
		sending + `"attempts":5,` + at("claimedAt", -3*time.Minute):   "stuck skips item-claim-exhausted",
		sending + `"attempts":5,` + at("claimedAt", -119*time.Second): "sending skips",

		at("writtenAt", -31*day):       needsApproval,
		at("writtenAt", -29*day):       "waiting sends",
		at("writtenAt", 3*time.Minute): needsApproval,
		at("askBy", -time.Second):      needsApproval,
		at("retryAt", 6*time.Minute):   "waiting sends",

		at("askBy", time.Second) + "," + at("retryAt", 5*time.Minute): "waiting skips",
	}
}

// loadItem returns an outbox of one item, for the signed-in user "me". The item is theirs unless it says otherwise.
func loadItem(fields string) *holdsend.Outbox {
	item := sim.Item("item-0001", 0, fields)
	if !strings.Contains(fields, "owner") {
		item.Value = item.Value.WithFields(map[string]string{"owner": `"me"`})
	}
	policy := holdsend.DefaultPolicy()
	policy.Owner = "me"
	return holdsend.Load(sim.Outbox(item), sim.At, policy)
}

// loadLease returns an empty outbox in a running browser, with a lease that runs for some time yet.
func loadLease(remaining time.Duration) *holdsend.Outbox {
	lease := fmt.Sprintf(`{"holder":"tab-1","until":%d}`, sim.At.Add(remaining).UnixMilli())
	db := sim.Outbox()
	db.Page = &idbdump.PageState{LocalStorage: map[string]string{"holdsend-sender.holder": lease}}
	return holdsend.Load(db, sim.At, holdsend.DefaultPolicy())
}

func TestEachItemsStatusNextFlushAndFindings(t *testing.T) {
	for fields, want := range itemCases() {
		outbox := loadItem(fields)
		got := fmt.Sprint(outbox.Items[0].Status, " ", outbox.Items[0].Next)
		for _, f := range outbox.Check() {
			got += " " + f.ID
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestEveryDefinitionIsCompleteAndHasACase(t *testing.T) {
	findings := loadLease(time.Hour).Check()
	for fields := range itemCases() {
		findings = append(findings, loadItem(fields).Check()...)
	}
	findingtest.CheckDefinitions(t, holdsend.Definitions(), findings)
}

func TestOnlyALeaseOfOverAMinuteIsAFinding(t *testing.T) {
	for _, c := range []struct {
		remaining time.Duration
		lock      string
		findings  int
	}{
		{-time.Second, "free", 0},
		{time.Minute, "lease", 0},
		{time.Minute + time.Second, "lease", 1},
	} {
		outbox := loadLease(c.remaining)
		if outbox.Sender().Lock != c.lock || len(outbox.Check()) != c.findings {
			t.Errorf("%s: the sender is %+v, and the findings are %+v", c.remaining, outbox.Sender(), outbox.Check())
		}
	}
}

func TestSeveralOwnersAreInfoWhenNobodyIsSignedIn(t *testing.T) {
	db := sim.Outbox(
		sim.Item("item-0001", 0, `"owner":"ada"`),
		sim.Item("item-0002", 1, `"owner":"ada"`),
		sim.Item("item-0003", 2, `"owner":"ben"`),
	)
	findings := holdsend.Load(db, sim.At, holdsend.DefaultPolicy()).Check()
	if len(findings) != 1 {
		t.Fatalf("got %+v", findings)
	}
	f := findings[0]
	if f.ID != "item-other-owner" || f.Severity != inspect.Info || f.Certain || len(f.Rows) != 2 {
		t.Errorf("got %+v", f)
	}
}

func TestItemsAreSentOldestFirst(t *testing.T) {
	db := sim.Outbox(sim.Item("aaaaaaaa", 9, ""), sim.Item("bbbbbbbb", 1, ""))
	outbox := holdsend.Load(db, sim.At, holdsend.DefaultPolicy())
	if outbox.Items[0].Key != "bbbbbbbb" {
		t.Errorf("got %+v", outbox.Items)
	}
}

func TestRedactionHidesContentAndKeepsEachItemsStatus(t *testing.T) {
	statuses := func(db *idbdump.Database) (all []holdsend.Status) {
		for _, item := range holdsend.Load(db, sim.At, holdsend.DefaultPolicy()).Items {
			all = append(all, item.Status)
		}
		return all
	}
	db := sim.HoldSend()
	redacted := holdsend.Redact(db, nil)
	if fmt.Sprint(statuses(redacted)) != fmt.Sprint(statuses(db)) {
		t.Errorf("the statuses %v became %v", statuses(db), statuses(redacted))
	}
	all := fmt.Sprintf("%+v", *redacted)
	for _, secret := range []string{"noon", "order", "comment", "draftOf", "example"} {
		if strings.Contains(all, secret) {
			t.Errorf("%q still shows in %s", secret, all)
		}
	}
}
