package holdsend

import "recached/inspect"

var itemStuck = &entry{
	Definition: inspect.Definition{
		ID:       "item-stuck",
		Severity: inspect.Error,
		Remedy:   inspect.Automatic,
		Title:    "HoldSend has given up on a request",
		Explanation: `HoldSend has marked an item as stuck, and will not send it again by itself. The item says
why: it has used all its attempts, the server gave no answer for too long (a day by default), or the
server refused it with a 4xx status.

The request is still stored on the device. Unless the app shows stuck items, its user does not learn
that it never went through.

The outbox cannot show whether one of the attempts reached the server after all.`,
		Example: `A customer places order-0042 while the shop's server is being upgraded. All five attempts
are answered with 503, and the item is marked attempts_exhausted. The server is back a few minutes
later, and the order is never sent.`,
		Repair: `The repair is automatic and does what the library's own retry does. It sets the item to
waiting with no attempts used, and discards its last error. The item keeps its idempotency key, so a
server that remembers the key does not act on it twice.

A request that was refused will probably be refused again, unless the cause has been put right.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		isStuck := func(item *Item) bool { return item.Status == Stuck && item.State == "stuck" && !item.hasKeyConflict() }
		return o.reportItems(isStuck, itemReport{
			ofOne:     "is stuck, and can be retried under the same key.",
			ofSeveral: "are stuck, and can be retried under the same keys.",
			symptom:   "The request will never be sent again.",
			advice: "The repair retries it under the same key, so the server can spot a repeat. " +
				"A request that was refused will probably be refused again.",
		})
	},
	repair: retryUnderSameKey,
}
