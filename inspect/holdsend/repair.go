package holdsend

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
)

// ProposeRepair returns the change that would repair the items of a finding, which [Outbox.Check] must have
// reported. The proposal changes nothing if the finding has no repair. It does not look at who has claimed an item.
func (o *Outbox) ProposeRepair(f inspect.Finding) inspect.Proposal {
	r := &repairer{Outbox: o, Proposal: inspect.Proposal{After: o.DB}, values: map[idbdump.Key]idbdump.Value{}}
	for _, row := range o.DB.Rows(Store) {
		r.values[row.Key] = row.Value
	}
	for _, e := range entries {
		if e.ID == f.ID && e.repair != nil {
			e.repair(r, f)
		}
	}
	if len(r.Steps) > 0 {
		var rows []idbdump.Row
		for key, value := range r.values {
			rows = append(rows, idbdump.Row{Key: key, Value: value})
		}
		r.After = o.DB.With(Store, rows)
	}
	return r.Proposal
}

// RepairedFields returns the fields that a repair may change in an item that keeps its key.
func RepairedFields() []string { return append(slices.Sorted(maps.Keys(retryChanges())), "approvedAt") }

// retryChanges returns the JSON that the library's own retry gives each field. An empty one removes the field.
func retryChanges() map[string]string {
	return map[string]string{
		"state":         `"waiting"`,
		"attempts":      "0",
		"claimedAt":     "",
		"claimToken":    "",
		"stuckReason":   "",
		"retryAt":       "",
		"failures":      "",
		"noAnswerSince": "",
		"timeouts":      "",
		"lastError":     "",
		"lastAttempt":   "",
	}
}

// A repairer is what a repair works with: the outbox as it is, and the proposal to fill in.
type repairer struct {
	*Outbox
	inspect.Proposal
	// values holds every item's value by its row's key. A repair changes it, and names each change in a step.
	values map[idbdump.Key]idbdump.Value
}

func (r *repairer) step(format string, args ...any) {
	r.Steps = append(r.Steps, fmt.Sprintf(format, args...))
}

// itemsOf returns the items that a finding names, in send order.
func (r *repairer) itemsOf(f inspect.Finding) (items []*Item) {
	isNamed := map[idbdump.Key]bool{}
	for _, row := range f.Rows {
		isNamed[row.Key] = true
	}
	for i := range r.Items {
		if isNamed[r.Items[i].Row.Key] {
			items = append(items, &r.Items[i])
		}
	}
	return items
}

// resetForRetry returns an item's value as the library's own retry would leave it.
// An item that waits for a person is approved too, or it would still not be sent.
func (r *repairer) resetForRetry(item *Item) idbdump.Value {
	changes := retryChanges()
	if item.Status == NeedsConfirmation {
		changes["approvedAt"] = strconv.FormatInt(r.At.UnixMilli(), 10)
		r.step("Approve %s.", words.Quote(item.Key))
	}
	return item.Row.Value.WithFields(changes)
}

func retryUnderSameKey(r *repairer, f inspect.Finding) {
	for _, item := range r.itemsOf(f) {
		r.values[item.Row.Key] = r.resetForRetry(item)
		r.step("Retry %s under the same key.", words.Quote(item.Key))
	}
}
