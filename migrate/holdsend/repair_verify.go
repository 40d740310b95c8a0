package holdsend

import (
	"fmt"

	"recached/inspect/holdsend"
	"recached/internal/words"
	"recached/migrate"
)

// verify fails unless the result still has every undelivered request that the user has not asked to remove.
func (r *repairRun) verify(result *holdsend.Outbox) error {
	removals := changingFields()
	// What is left of an item identifies its request both before and after a repair.
	requestOf := func(item *holdsend.Item) string { return item.Row.Value.WithFields(removals).Data }
	remaining := make(map[string]int, len(result.Items))
	for i := range result.Items {
		remaining[requestOf(&result.Items[i])]++
	}
	for i := range r.original.Items {
		item := &r.original.Items[i]
		if item.Status == holdsend.Sent || r.isDropped[item.Key] {
			continue
		}
		request := requestOf(item)
		if remaining[request] == 0 {
			return fmt.Errorf("%w: the request %s would be lost", migrate.ErrUnverified, words.Quote(item.Key))
		}
		remaining[request]--
	}
	r.Verified = fmt.Sprintf("%s would be left to send (%s before the change), each with its payload unchanged.",
		words.Count(result.Unsent(), "item"), words.Number(r.original.Unsent()))
	return nil
}

// changingFields returns the changes that remove an item's key, and the fields that a repair may change.
func changingFields() map[string]string {
	removals := map[string]string{"key": ""}
	for _, name := range holdsend.RepairedFields() {
		removals[name] = ""
	}
	return removals
}
