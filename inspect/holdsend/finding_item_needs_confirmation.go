package holdsend

import "recached/inspect"

var itemNeedsConfirmation = &entry{
	Definition: inspect.Definition{
		ID:       "item-needs-confirmation",
		Severity: inspect.Warning,
		Remedy:   inspect.ByName,
		Title:    "An item waits for its author's approval",
		Explanation: `HoldSend does not send a request that its author may no longer want. It waits for approval
if the app has put the item on hold, if the item is too old or is dated in the future, or if its askBy
time has passed. If the app never asks its user, the request waits for ever.

The app's settings are not stored. Unless you give them, the check assumes the library's defaults:
an item is too old after 30 days, and may be dated up to 2 minutes ahead.`,
		Example: `A user writes comment-0009 on a tablet that is offline, and leaves it in a drawer for six
weeks. When it is back online, HoldSend holds the comment until the user confirms it.`,
		Repair: `The repair approves the item in its author's place, and resets it as a retry does. It keeps
its key, and the next flush sends it.

That is the author's decision, so ask first. The repair runs only when you name it, and you can limit
it to chosen items. To cancel an item instead, remove it.`,
	},
	check: func(o *Outbox) []inspect.Finding {
		waits := func(item *Item) bool { return item.Status == NeedsConfirmation && !item.hasKeyConflict() }
		return o.reportItems(waits, itemReport{
			ofOne:     "waits for a person to approve it.",
			ofSeveral: "wait for a person to approve them.",
			symptom:   "The request will not be sent until its author approves it.",
			advice:    "The repair approves it in the author's place.",
			next:      []inspect.Action{inspect.ActionChooseItems},
		})
	},
	repair: retryUnderSameKey,
}
