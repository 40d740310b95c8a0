package holdsend

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"recached/idbdump"
	"recached/inspect"
	"recached/internal/words"
)

var itemKeyConflict = &entry{
	Definition: inspect.Definition{
		ID:       "item-key-conflict",
		Severity: inspect.Error,
		Remedy:   inspect.ByName,
		Title:    "An item's key was already used for a different request",
		Explanation: `HoldSend sends each item with an idempotency key, by which the server spots repeats. The
server has answered 409 key_conflict: it has already seen this key with a different request. The item
is stuck, and no retry under that key can succeed. What the app's user wrote never arrives.

The outbox cannot show what the other request was. It may be an earlier version of this one.`,
		Example: `An app uses a draft's id, comment-0008, as the key. The user posts the comment, corrects a
word, and posts it again under the same key. The server keeps the first text, and refuses the second.`,
		Repair: `The repair gives the item a new random key, and sets it to waiting. If the item also waits for
confirmation, it is approved.

The server will take it for a new request, and so may act on it a second time. Look at what the server
has first. The repair runs only when you name it, and you can limit it to chosen items.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		return o.reportItems((*Item).hasKeyConflict, itemReport{
			ofOne:     "is stuck, because the server has already seen its key with a different request.",
			ofSeveral: "are stuck, because the server has already seen their keys with different requests.",
			symptom:   "The request will never be sent again.",
			advice:    "The repair retries it under a new key. The server may then act on the same request twice.",
		})
	},
	repair: retryUnderNewKey,
}

func (item *Item) hasKeyConflict() bool {
	return item.State == "stuck" && orZero(item.StuckReason) == "key_conflict"
}

func retryUnderNewKey(r *repairer, f inspect.Finding) {
	for _, item := range r.itemsOf(f) {
		newKey := strings.ToLower(rand.Text())
		value := r.resetForRetry(item).WithFields(map[string]string{"key": strconv.Quote(newKey)})
		delete(r.values, item.Row.Key)
		r.values[idbdump.StringKey(newKey)] = value
		r.step("Retry %s under the new key %q.", words.Quote(item.Key), newKey)
		r.Cautions = append(r.Cautions,
			fmt.Sprintf("The server will take %s for a new request, and so may act on it a second time.", words.Quote(item.Key)))
	}
}
