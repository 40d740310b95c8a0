package holdsend

import (
	"fmt"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
)

// A rule is a finding, and the items that it is about.
type rule struct {
	inspect.Finding
	one, several string
	applies      func(o *Outbox, item *Item) bool
}

const (
	neverSent = "the request is never sent again"
	retries   = "retries under the same key, so the server cannot take it twice"
)

var rules = []rule{
	{
		inspect.Finding{ID: "item-stuck", Severity: inspect.Error, Remedy: inspect.Automatic, Symptom: neverSent, Advice: retries + "; one that was refused will likely be refused again"},
		"is stuck", "are stuck",
		func(_ *Outbox, item *Item) bool {
			return item.Status == Stuck && item.State == "stuck" && !item.conflicts()
		},
	},
	{
		inspect.Finding{ID: "item-key-conflict", Severity: inspect.Error, Remedy: inspect.ByName, Symptom: neverSent, Advice: "retries under a new key, which may publish a second copy"},
		"is stuck, because the server has another request under its key", "are stuck, because the server has other requests under their keys",
		func(_ *Outbox, item *Item) bool {
			return item.conflicts()
		},
	},
	{
		inspect.Finding{ID: "item-claim-exhausted", Severity: inspect.Error, Remedy: inspect.Automatic, Symptom: neverSent, Advice: retries + "; it may already be there"},
		"has a stale claim and no attempts left", "have stale claims and no attempts left",
		func(_ *Outbox, item *Item) bool { return item.Status == Stuck && item.State == "sending" },
	},
	{
		inspect.Finding{ID: "item-needs-confirmation", Severity: inspect.Warning, Remedy: inspect.ByName, Symptom: "the request waits until its author approves it", Advice: "approves it in the author's place; --item chooses which"},
		"waits for a person", "wait for a person",
		func(_ *Outbox, item *Item) bool { return item.Status == NeedsConfirmation && !item.conflicts() },
	},
	{
		inspect.Finding{ID: "item-other-owner", Severity: inspect.Warning, Symptom: "a flush for this owner never sends it", Advice: "let its owner sign in; never reassign it"},
		"has another owner, or none", "have another owner, or none",
		func(o *Outbox, item *Item) bool {
			return item.Status != Sent && item.Malformed == "" && o.foreign(item)
		},
	},
	{
		inspect.Finding{ID: "item-malformed", Severity: inspect.Warning, Symptom: "the library may pass it over, or fail", Advice: "look at it with export, and remove it with repair --drop"},
		"is not as the library writes it", "are not as the library writes them",
		func(_ *Outbox, item *Item) bool {
			return item.Malformed != "" && item.Row.Value.Kind != idbdump.Unreadable
		},
	},
	{
		inspect.Finding{ID: "item-stale-claim", Severity: inspect.Info, Symptom: "nothing", Advice: "the next flush takes it over"},
		"has a stale claim, with attempts left", "have stale claims, with attempts left",
		func(o *Outbox, item *Item) bool {
			return item.State == "sending" && item.Status != Stuck && item.Status != NeedsConfirmation && !o.Policy.Claimed(item, o.At)
		},
	},
	{
		inspect.Finding{ID: "item-sent", Severity: inspect.Info, Remedy: inspect.Automatic, Symptom: "nothing", Advice: "deletes what was delivered"},
		"was delivered and is still stored", "were delivered and are still stored",
		func(_ *Outbox, item *Item) bool { return item.Status == Sent },
	},
}

// Check returns the findings on an outbox, gravest first. They are certain under its policy.
func (o *Outbox) Check() []inspect.Finding {
	findings := inspect.Unreadable(o.DB)
	for _, rule := range rules {
		f := rule.Finding
		for i := range o.Items {
			if rule.applies(o, &o.Items[i]) {
				f.Rows = append(f.Rows, inspect.Evidence{Store: Store, Key: o.Items[i].Row.Key})
			}
		}
		if len(f.Rows) > 0 {
			f.Certain, f.Message = true, words.Counted(len(f.Rows), "item", rule.one, rule.several)
			findings = append(findings, f)
		}
	}
	return inspect.Ranked(append(append(findings, o.severalOwners()...), o.longLease()...))
}

func (o *Outbox) severalOwners() []inspect.Finding {
	f := inspect.Finding{ID: "item-other-owner", Severity: inspect.Info, Symptom: "a flush for one owner never sends the others' items", Advice: "give --owner to see which are left behind"}
	owners := map[string]bool{}
	for _, item := range o.Items {
		if owner := orZero(item.Owner); item.Status != Sent && item.Malformed == "" && !owners[owner] {
			owners[owner], f.Rows = true, append(f.Rows, inspect.Evidence{Store: Store, Key: item.Row.Key})
		}
	}
	if o.Policy.Owner != "" || len(owners) < 2 {
		return nil
	}
	f.Message = "the items do not all have the same owner"
	return []inspect.Finding{f}
}

func (o *Outbox) longLease() []inspect.Finding {
	if o.DB.Page == nil {
		return nil
	}
	_, until, held := o.lease()
	if !held || until.Sub(o.At) <= 4*leaseTime {
		return nil
	}
	return []inspect.Finding{{
		ID: "lease-ahead", Severity: inspect.Warning, Certain: true, Remedy: inspect.Automatic,
		Message: fmt.Sprintf("the sender's lease runs for another %s, and should last 15s", words.Span(until.Sub(o.At))),
		Symptom: "where there are no Web Locks, no other tab sends until then", Advice: "deletes the lease, which is safe: claims guard each item",
	}}
}

// Definitions returns the kinds of finding that only [Outbox.Check] reports.
// It also reports unreadable rows, whose definition is among [inspect.Definitions].
func Definitions() []inspect.Definition { return nil }
