package holdsend

import "recached/inspect"

var itemStaleClaim = &entry{
	Definition: inspect.Definition{
		ID:       "item-stale-claim",
		Severity: inspect.Info,
		Remedy:   inspect.NoRemedy,
		Title:    "An attempt was interrupted, and will be repeated",
		Explanation: `A tab claims an item while it sends it, and renews the claim until the answer comes. This
item's claim has not been renewed, so the tab was closed or crashed. The item has attempts left, and
any tab may take it over. The app's user notices at most a delay.

The app's settings are not stored. Unless you give them, the check assumes the library's defaults:
5 attempts, and claims that last 2 minutes.`,
		Example: `A user posts comment-0010 and closes the tab before the answer arrives. Next morning the item
still says "sending". The app is opened, and sends it again.`,
		Repair: `No repair is needed. The next flush sends the item again under the same idempotency key, so a
server that already has it can spot the repeat.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		willBeTakenOver := func(item *Item) bool {
			hasStaleClaim := item.State == "sending" && !o.Policy.Claimed(item, o.At)
			return hasStaleClaim && item.Status != Stuck && item.Status != NeedsConfirmation
		}
		return o.reportItems(willBeTakenOver, itemReport{
			ofOne:     "was interrupted while it was being sent, and has attempts left.",
			ofSeveral: "were interrupted while they were being sent, and have attempts left.",
			symptom:   "At most a delay.",
			advice:    "Nothing needs doing. The next flush will send the request again.",
		})
	},
}
