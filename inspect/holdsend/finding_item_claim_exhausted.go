package holdsend

import "recached/inspect"

var itemClaimExhausted = &entry{
	Definition: inspect.Definition{
		ID:       "item-claim-exhausted",
		Severity: inspect.Error,
		Remedy:   inspect.Automatic,
		Title:    "An item's last attempt was interrupted",
		Explanation: `A tab claims an item while it sends it, and renews the claim until the answer comes. This
item's claim has not been renewed, so the tab was closed or crashed. That was the item's last attempt,
and HoldSend will not send it again, although its stored state still says "sending".

The request may or may not have reached the server, and the app's user never learns which.

The app's settings are not stored. Unless you give them, the check assumes the library's defaults:
5 attempts, and claims that last 2 minutes.`,
		Example: `The upload photo-0113 fails four times on a weak connection. During the fifth attempt the
phone ends the browser to free memory. The item stays in the outbox and is never tried again.`,
		Repair: `The repair is automatic and does what the library's own retry does. It removes the claim and
the last error, and sets the item to waiting with no attempts used. The item keeps its idempotency
key, so a server that already has the request and remembers the key does not act on it twice.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		isExhausted := func(item *Item) bool { return item.Status == Stuck && item.State == "sending" }
		return o.reportItems(isExhausted, itemReport{
			ofOne:     "was interrupted while it was being sent, and has no attempts left.",
			ofSeveral: "were interrupted while they were being sent, and have no attempts left.",
			symptom:   "The request will never be sent again.",
			advice:    "The repair retries it under the same key. The server may already have it, and can then spot the repeat.",
		})
	},
	repair: retryUnderSameKey,
}
