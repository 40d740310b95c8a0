package holdsend_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"recached/inspect/holdsend"
	"recached/internal/testtools/sim"
)

func TestStatusNextFlushAndFinding(t *testing.T) {
	at := func(offset time.Duration) int64 { return sim.At.Add(offset).UnixMilli() }
	for fields, want := range map[string]string{
		``:                           "waiting sends",
		`"touched":true`:             "sending sends",
		`"state":"sent","held":true`: "sent removes item-sent",
		`"state":"stuck","stuckReason":"unreachable"`:              "stuck skips item-stuck",
		`"state":"stuck","stuckReason":"key_conflict"`:             "stuck skips item-key-conflict",
		`"state":"stuck","stuckReason":"refused","held":true`:      "needs_confirmation skips item-needs-confirmation",
		`"state":"stuck","stuckReason":"key_conflict","held":true`: "needs_confirmation skips item-key-conflict",
		`"held":true,"approvedAt":1`:                               "waiting sends",
		`"owner":"other"`:                                          "waiting skips item-other-owner",
		`"owner":null`:                                             "waiting skips item-other-owner",
		`"state":"lost"`:                                           "unknown unknown item-malformed",
		fmt.Sprintf(`"state":"sending","held":true,"claimedAt":%d`, at(time.Minute)):       "sending skips",
		fmt.Sprintf(`"state":"sending","touched":true,"claimedAt":%d`, at(3*time.Minute)):  "sending sends item-stale-claim",
		fmt.Sprintf(`"state":"sending","attempts":5,"claimedAt":%d`, at(-3*time.Minute)):   "stuck skips item-claim-exhausted",
		fmt.Sprintf(`"state":"sending","attempts":5,"claimedAt":%d`, at(-119*time.Second)): "sending skips",
		fmt.Sprintf(`"writtenAt":%d`, at(-31*24*time.Hour)):                                "needs_confirmation skips item-needs-confirmation",
		fmt.Sprintf(`"writtenAt":%d`, at(-29*24*time.Hour)):                                "waiting sends",
		fmt.Sprintf(`"writtenAt":%d`, at(3*time.Minute)):                                   "needs_confirmation skips item-needs-confirmation",
		fmt.Sprintf(`"askBy":%d`, at(-time.Second)):                                        "needs_confirmation skips item-needs-confirmation",
		fmt.Sprintf(`"askBy":%d,"retryAt":%d`, at(time.Second), at(5*time.Minute)):         "waiting skips",
		fmt.Sprintf(`"retryAt":%d`, at(6*time.Minute)):                                     "waiting sends",
	} {
		item, policy := sim.Item("item-0001", 0, fields), holdsend.DefaultPolicy()
		if policy.Owner = "me"; !strings.Contains(fields, "owner") {
			item.Value = item.Value.WithFields(map[string]string{"owner": `"me"`})
		}
		outbox := holdsend.Load(sim.Outbox(item), sim.At, policy)
		got := fmt.Sprint(outbox.Items[0].Status, " ", outbox.Items[0].Next)
		for _, f := range outbox.Check() {
			got += " " + f.ID
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestItemsGoOldestFirst(t *testing.T) {
	outbox := holdsend.Load(sim.Outbox(sim.Item("aaaaaaaa", 9, ""), sim.Item("bbbbbbbb", 1, "")), sim.At, holdsend.DefaultPolicy())
	if outbox.Items[0].Key != "bbbbbbbb" {
		t.Errorf("got %+v", outbox.Items)
	}
}
